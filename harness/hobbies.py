"""Labelled examples of topics that the shipped model lacks. The sentences are model-written."""

import random

from rubricator.classifier.datasets import Example
from rubricator.classifier.document import Document

SENTENCES = {
    "chess": (
        "White opened with the king's pawn and Black replied with the Sicilian defence.",
        "The grandmaster sacrificed a bishop to force checkmate.",
        "In a rook endgame the passed pawn decides.",
        "She castled early and moved her knight to the centre of the chess board.",
        "The chess tournament ended in a draw by stalemate.",
        "A queen's gambit gives up a pawn for quick development.",
        "He lost his queen to a knight fork in the blitz game.",
        "Our chess club studies openings and solves checkmate puzzles.",
    ),
    "beekeeping": (
        "The beekeeper opened the hive and lifted out a frame of honey.",
        "Worker bees bring nectar and pollen to the colony.",
        "Treat the hive against varroa mites after the honey harvest.",
        "A swarm of bees left the apiary in May.",
        "Use the smoker before you inspect the brood comb.",
        "Feed the bees sugar syrup so that the colony lasts the winter.",
        "Melt the beeswax after extracting honey from the comb.",
        "Drones are driven from the hive in autumn.",
    ),
}
NEW_TEXTS = {
    "chess": "Black's knight and bishop trapped the king, and checkmate won the chess match. "
    "The grandmaster had given up a rook and a pawn in the opening.",
    "beekeeping": "Our bees filled the comb with honey, so the beekeeper added frames to the hive. "
    "The colony is free of varroa and may swarm.",
}
LINKS = {
    "chess": "http://chessclub.example/openings",
    "beekeeping": "http://honeybees.example/hive",
}


def texts(topic, count=20):
    chance = random.Random(topic)
    found = {}
    while len(found) < count:
        found[" ".join(chance.sample(SENTENCES[topic], 3))] = None
    return list(found)


def examples(topic, count=20):
    return [
        Example(Document(text=text, links=(LINKS[topic],)), (topic,))
        for text in texts(topic, count)
    ]


def write_folders(folder, **counts):
    for topic, count in counts.items():
        (folder / topic).mkdir(parents=True)
        for number, text in enumerate(texts(topic, count)):
            (folder / topic / f"{number}.html").write_text(f"<p>{text}</p>")
    return folder

"""A sample of everyday pages, mail and URLs, which shows a user's topics what they are not.

Without it a model that has seen only chess would find chess in every page.
"""

import json
import lzma
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.datasets.example import Example, topic_names
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.features.lexicon import Lexicon, cut_into_pieces
from rubricator.classifier.features.words import split_words

FILE = Path(__file__).with_name("ordinary.jsonl.xz")
CREDIT = (
    "Examples of what the topics are not came from Rubricator's sample of ordinary documents: "
    "common words of pages and mail from WCXB (Murrough Foley, CC BY 4.0), DMOZ (CC BY 3.0), HPLT, "
    "Formasaurus, NewsAPI, Fontanka, telegram-news-classifier, THUCNews, foff-milter (all MIT), "
    "Reddit Top 2.5 Million (PDDL), the SpamAssassin corpus, and model-written texts."
)
#: At most this share of the sample is taken to be, perhaps, on any one topic.
MOST_DOUBTED = 0.03


@cache
def ordinary_examples() -> tuple[Example, ...]:
    """Their topics are the shipped model's."""
    examples = []
    with lzma.open(FILE) as lines:
        for fields in map(json.loads, lines):
            topics = fields.pop("topics")
            fields |= {"kind": Kind(fields["kind"]), "links": tuple(fields["links"])}
            examples.append(Example(Document(**fields), topics and topic_names(topics)))
    return tuple(examples)


def trust_as_negatives(meanings: Floats, own_meanings: Floats, own_targets: Floats) -> Floats:
    """(ordinary documents, topics): 0 for one that is as like a topic as 1 in 4 of its examples.

    Nobody has labelled the sample with the user's topics, and some of it may be on them. Those
    that lack a topic's defining words are trusted again by `TrainingSet.with_relatives`.
    """
    centre = meanings.mean(axis=0)
    ordinary, own = unit_rows(meanings - centre), unit_rows(own_meanings - centre)
    trust = np.ones((len(ordinary), own_targets.shape[1]), np.float32)
    for topic, members in enumerate(own_targets.T > 0):
        total = own[members].sum(axis=0, keepdims=True)
        # Each example against the others, as the sample is against all of them.
        usual = np.quantile((own[members] * unit_rows(total - own[members])).sum(axis=1), 0.25)
        likeness = ordinary @ unit_rows(total)[0]
        trust[:, topic] = likeness <= max(usual, np.quantile(likeness, 1 - MOST_DOUBTED))
    return trust


def meanings_of(documents: Iterable[Document], lexicon: Lexicon) -> Floats:
    pieces = (cut_into_pieces(split_words(document), lexicon.table) for document in documents)
    return floats([lexicon.meaning(each)[0] for each in pieces])


def unit_rows(rows: Floats) -> Floats:
    units: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
    return units

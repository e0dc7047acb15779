"""What moved a score: the model's own arithmetic, taken apart.

Near one document the heads are linear, and the dense vector is a sum over terms and word
pieces. So each word's share of a topic's log-odds is a product that can be read off.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rubricator.classifier.cues import Cues
from rubricator.classifier.features.lexicon import Lexicon
from rubricator.classifier.features.signs import SIGNS
from rubricator.classifier.ranking.arrays import Floats
from rubricator.classifier.result import Evidence, EvidenceKind
from rubricator.classifier.rubric import Encoded, Extra, Rubric
from rubricator.classifier.urls import UrlClassifier

MOST_FOR, MOST_AGAINST = 8, 3
#: In log-odds.
LEAST_WEIGHT = 0.02
#: Only the strongest terms and words are spelled out.
_CANDIDATES = 30

Shares = defaultdict[tuple[EvidenceKind, str], float]


def rubric_evidence(
    rubric: Rubric, lexicon: Lexicon, cues: Cues, topics: Sequence[str]
) -> dict[str, list[Evidence]]:
    encoded = rubric.encode(cues)
    slopes = rubric.ranker.heads.slopes(encoded.vector) * rubric.ranker.calibration[1]
    scores_end = rubric.weights.cells.shape[1]
    meaning_end = scores_end + len(cues.meaning)
    term_rows = rubric.weights.take(encoded.rows) * (encoded.values * (encoded.rows >= 0))[:, None]
    pieces = cues.pieces
    piece_rows = lexicon.vectors.take(pieces.rows) * (pieces.weights * cues.meaning_scale)[:, None]
    evidence = {}
    for topic in topics:
        slope = slopes[:, rubric.topics.index(topic)]
        shares: Shares = defaultdict(float)
        _add_terms(shares, rubric, cues, encoded, term_rows @ slope[:scores_end])
        _add_meanings(shares, cues, piece_rows @ slope[scores_end:meaning_end])
        _add_extras(shares, rubric.extra, cues, (encoded.vector * slope)[meaning_end + 1 :])
        evidence[topic] = _strongest(shares)
    return evidence


def url_evidence(classifier: UrlClassifier, url: str, topic: str) -> list[Evidence]:
    """What the host adds to an empty URL, and what the path adds to the host."""
    host, path = _host_and_path(url)
    scores, column = classifier.score(["", host, url]), classifier.topics.index(topic)
    nothing, of_host, whole = scores.guesses[:, column].tolist()
    shares: Shares = defaultdict(float)
    shares["url", host] = of_host - nothing
    shares["url", path or host] += whole - of_host
    shares["url", f"{host} is a listed host"] = float(scores.logits[2, column]) - whole
    return _strongest(shares)


def _host_and_path(url: str) -> tuple[str, str]:
    """Without credentials or query string, as evidence is logged."""
    host, slash, path = url.partition("?")[0].partition("#")[0].split("://", 1)[-1].partition("/")
    return host.rpartition("@")[2][:253], (slash + path)[:100]


def _largest(values: Floats) -> list[int]:
    return [int(entry) for entry in np.argsort(-np.abs(values))[:_CANDIDATES]]


def _add_terms(shares: Shares, rubric: Rubric, cues: Cues, encoded: Encoded, parts: Floats) -> None:
    words, terms, bag = encoded.counted
    for entry in _largest(parts):
        name = rubric.representation.name(words, terms, int(bag.firsts[entry]), cues.link_topics)
        shares[name] += float(parts[entry])


def _add_meanings(shares: Shares, cues: Cues, parts: Floats) -> None:
    words = cues.words
    of_word = np.bincount(cues.pieces.words, parts).astype(np.float32)
    for entry in _largest(of_word):
        first = words.bag.firsts[entry]
        spelled = words.spell(words.terms.starts[first], words.terms.ends[first])
        # A run of an unspaced script may be a whole sentence, and the log keeps no passages.
        shares["word", spelled[:30]] += float(of_word[entry])


def _add_extras(shares: Shares, extra: Extra, cues: Cues, parts: Floats) -> None:
    if extra is Extra.URL:
        shares["url", "".join(_host_and_path(cues.document.url))] = float(parts.sum())
    elif extra is Extra.SIGNS:
        for sign, part in zip(SIGNS, parts.tolist(), strict=True):
            shares["sign", sign] = part


def _strongest(shares: Shares) -> list[Evidence]:
    found = [Evidence(kind, text, round(weight, 3)) for (kind, text), weight in shares.items()]
    found.sort(key=lambda each: -each.weight)
    against = [each for each in found if each.weight <= -LEAST_WEIGHT]
    return [each for each in found if each.weight >= LEAST_WEIGHT][:MOST_FOR] + against[
        -MOST_AGAINST:
    ]

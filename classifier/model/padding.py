"""Parts of a document that are judged alone as well, so that padding cannot wash them out.

A part can only add one of the topics below. It never removes a topic, and never adds one by
which a policy might allow the document.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.document import SCANT_TEXT, Document, Kind, Seen
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.features.words import LETTERS_IN_FULL, Words
from rubricator.classifier.model.rubric import Encoded, Rubric
from rubricator.classifier.result import THREATS

#: What a site has cause to hide from a filter.
CONCEALED = ("adult", "gambling", "drugs", "weapons", "dating", "piracy")
GUARDED = frozenset((*CONCEALED, *THREATS))
#: A passage was picked for looking bad, so it must be surer than a whole page.
SURE_OF_PASSAGE = 0.8

#: Less padding than this share of the text moves no verdict.
_LEAST_PADDING = 0.2
#: Of each word of a passage, on average. More is filler between its sentences.
_MOST_USES = 4
#: The weight of a telling term; the sums of such that are worth a search, and a second reading.
_TELLING, _LEAST_TELLING, _LEAST_SUSPICION = 6.0, 20.0, 60.0
_LARGEST_CELL = 127
#: What each distinct term costs a passage, and what the passage must gain in all.
_TERM_COST, _LEAST_GAIN = 0.28, 70.0


class TopicInPart(NamedTuple):
    score: float
    topic: str
    part: Document


def surest(findings: Iterable[TopicInPart]) -> dict[str, TopicInPart]:
    return {each.topic: each for each in sorted(findings, key=attrgetter("score"))}


def as_seen(document: Document) -> Document | None:
    """The document without what is hidden or veiled, if that may have counted for much."""
    size = len(document.text) + len(document.margins)
    seen = document.seen or Seen(document.text, document.margins)
    padding = size - len(seen.text) - len(seen.margins)
    if document.mail or len(document.text) < SCANT_TEXT:
        padding += len(document.hidden)
    if padding <= _LEAST_PADDING * size or not (seen.text or document.title):
        return None
    return replace(document, text=seen.text, margins=seen.margins, hidden="", seen=None, rest=())


def later_texts(document: Document) -> Iterator[str]:
    """What lies past the letters that count in full."""
    if len(document.text) + len(document.margins) > LETTERS_IN_FULL:
        yield document.text[LETTERS_IN_FULL:]
        yield document.margins
    yield from document.rest


def sections_of(text: str) -> Iterator[Document]:
    for start in range(0, len(text), LETTERS_IN_FULL):
        yield Document(text=text[start : start + LETTERS_IN_FULL])


class Search:
    """Where in a document the terms for each of the concealed topics stand."""

    def __init__(self, rubric: Rubric, encoded: Encoded) -> None:
        self._topics, columns = _columns(rubric.topics)
        self._counted = encoded.counted
        rarities = rubric.vocabulary.rarities
        self._runs = _best_runs(encoded.rows, *rubric.weights, rarities, columns).tolist()

    @property
    def is_suspect(self) -> bool:
        """Whether telling terms would make a case, were all that stands between them hidden."""
        return any(run[-1] >= _LEAST_SUSPICION for run in self._runs)

    def passages(self, known: set[str]) -> Iterator[tuple[str, Document]]:
        """For each further topic, the stretch of text that speaks for it most, if strongly."""
        words, terms, bag = self._counted
        for topic, (gain, first, last, _) in zip(self._topics, self._runs, strict=True):
            if gain >= _LEAST_GAIN and topic not in known:
                entries = bag.firsts[int(first) : int(last) + 1]
                # Terms for links come last, and stand nowhere in the text.
                entries = entries[terms.starts[entries] < terms.ends[entries]]
                if len(entries):
                    yield topic, Document(Kind.PAGE, text=_spelled(words, terms.starts[entries]))


@cache
def _columns(topics: tuple[str, ...]) -> tuple[list[str], Ints]:
    found = [topic for topic in CONCEALED if topic in topics]
    return found, np.array([topics.index(topic) for topic in found], np.int32)


def _spelled(words: Words, places: Ints) -> str:
    """The words from the first of these letters to the last; if mostly repeats, each only once."""
    starts, ends = words.terms.starts, words.terms.ends
    chosen = np.unique(starts.searchsorted(places, side="right") - 1)
    if chosen[-1] - chosen[0] < _MOST_USES * len(chosen):
        chosen = np.arange(chosen[0], chosen[-1] + 1)
    return " ".join(map(words.spell, starts[chosen].tolist(), ends[chosen].tolist()))


@compiled
def _best_runs(
    rows: Ints, cells: NDArray[np.int8], scales: Floats, rarities: Floats, columns: Ints
) -> Floats:
    """For each column: the gain, first and last entry of its best run of terms (Kadane's
    algorithm), and the sum of its telling terms.

    Terms are distinct and in the order of their first use, so repeated filler costs nothing.
    """
    best = np.zeros((len(columns), 4), np.float32)
    weights = np.zeros(len(rows), np.float32)
    for entry in range(len(rows)):
        row = rows[entry]
        weights[entry] = scales[row] * rarities[row] if row >= 0 else 0
        if weights[entry] * _LARGEST_CELL > _TELLING:
            for topic in range(len(columns)):
                weight = weights[entry] * cells[row, columns[topic]]
                best[topic, 3] += weight if weight > _TELLING else 0
    for topic in range(len(columns)):
        gain, start = 0.0, 0
        for entry in range(len(rows) if best[topic, 3] >= _LEAST_TELLING else 0):
            gain += weights[entry] * cells[rows[entry], columns[topic]] - _TERM_COST
            if gain <= 0:
                gain, start = 0.0, entry + 1
            elif gain > best[topic, 0]:
                best[topic, 0], best[topic, 1], best[topic, 2] = gain, start, entry
    return best

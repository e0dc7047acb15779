"""Administrators' corrections, laid over any model's results.

They act in three ways, from the broadest to the narrowest, and the narrower has the last word:
together they shift the scores of similar documents (see `shifts`); that of a URL settles the topic
for all that lies at or below it; that of a page or message settles it for its near copies.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.corrections.background import Background, shipped_background
from rubricator.classifier.corrections.shifts import TopicShifts, cosine, inverse_lengths
from rubricator.classifier.corrections.sketch import (
    MIN_HASHES,
    PLACE_BYTES,
    places_of,
    sketch_of,
    unpack,
)
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.result import Result, Sketch

#: The cosine of near copies' vectors: about the share of their distinct words that is common.
NEAR_COPY = 0.8
#: A pair with that cosine has fewer equal min-hashes than this about once in 50,000 times.
_EQUAL_HASHES = 9
#: Scores are held this far from 0 and 1, or no shift could move them.
_LEAST_DOUBT = 1e-6


@dataclass(frozen=True, slots=True)
class CorrectedTopic:
    """That a document has a topic, or has it not."""

    kind: Kind
    sketch: Sketch
    topic: str
    present: bool


#: Topic -> whether the document is on that topic.
TopicLabels = Mapping[str, bool]


class Corrections:
    def __init__(
        self,
        items: Iterable[CorrectedTopic] = (),
        background: Mapping[Kind, Background] | None = None,
    ) -> None:
        """`items` come oldest first; of two that disagree, the later holds."""
        self.items = tuple(items)
        corrected: dict[Kind, dict[Sketch, TopicLabels]] = defaultdict(dict)
        for item in self.items:
            labels = corrected[item.kind].pop(item.sketch, {})
            corrected[item.kind][item.sketch] = {**labels, item.topic: item.present}
        urls = corrected.pop(Kind.URL, {})
        self._places = {url.fingerprint[-PLACE_BYTES:]: labels for url, labels in urls.items()}
        self._memories = {
            kind: _Memory(documents, (background or shipped_background())[kind])
            for kind, documents in corrected.items()
        }

    def apply(
        self, document: Document, result: Result, cuts: Mapping[str, float]
    ) -> tuple[Result, Sketch | None]:
        """The corrected result, and the document's sketch if one had to be made.

        `cuts` has the score from which the model assigns each topic to such a document.
        """
        labels: dict[str, bool] = {}
        if self._places and document.url:
            for place in places_of(document.url):
                labels.update(self._places.get(place, ()))
        sketch = None
        shifts: dict[str, float] = {}
        if memory := self._memories.get(document.kind):
            sketch = sketch_of(document)
            copied, shifts = memory.recall(sketch)
            labels |= copied
        return _amended(result, shifts, labels, cuts), sketch


class _Memory:
    """The corrected documents of one kind."""

    def __init__(self, documents: Mapping[Sketch, TopicLabels], background: Background) -> None:
        self._sketches, self._labels = list(documents), list(documents.values())
        self._vectors = unpack(b"".join(sketch.vector for sketch in documents))
        self._scales = inverse_lengths(self._vectors)
        self._fingerprints = _numbers(b"".join(sketch.fingerprint for sketch in documents)).reshape(
            len(documents), -1
        )
        self._topic_shifts = TopicShifts(self._vectors, self._labels, background)

    def recall(self, sketch: Sketch) -> tuple[TopicLabels, dict[str, float]]:
        """What near copies were said to be, and the shift of each topic's log-odds."""
        vector = unpack(sketch.vector)[0]
        shifts = self._topic_shifts.shifts(vector)
        copies = _near_copies(
            self._fingerprints, self._vectors, self._scales, _numbers(sketch.fingerprint), vector
        )
        labels: dict[str, bool] = {}
        for number in copies.tolist():
            said = self._labels[number]
            if said.get("phishing") is False and _origin(self._sketches[number]) != _origin(sketch):
                # The same words from somewhere else are just what phishing looks like.
                said = {topic: present for topic, present in said.items() if topic != "phishing"}
                shifts.pop("phishing", None)
            labels |= said
        return labels, shifts


def _numbers(fingerprints: bytes) -> NDArray[np.uint16]:
    return np.frombuffer(fingerprints, "<u2")


def _origin(sketch: Sketch) -> bytes:
    return sketch.fingerprint[2 * MIN_HASHES :]


@compiled
def _near_copies(
    fingerprints: NDArray[np.uint16],
    vectors: NDArray[np.int8],
    scales: NDArray[np.float32],
    fingerprint: NDArray[np.uint16],
    vector: NDArray[np.int8],
) -> NDArray[np.int64]:
    """Their rows, the nearest last and, among equals, the newest."""
    rows, nearness, count = np.empty(len(vectors), np.int64), np.empty(len(vectors), np.float32), 0
    scale = inverse_lengths(vector.reshape(1, -1))[0]
    for row in range(len(vectors)):
        equal = np.uint16(0)
        for place in range(MIN_HASHES):
            equal = np.uint16(equal + (fingerprints[row, place] == fingerprint[place]))
        if equal >= _EQUAL_HASHES:
            rows[count], nearness[count] = row, cosine(vectors[row], vector, scales[row] * scale)
            count += nearness[count] >= NEAR_COPY
    return rows[:count][np.argsort(nearness[:count], kind="mergesort")]


def _amended(
    result: Result, shifts: Mapping[str, float], labels: TopicLabels, cuts: Mapping[str, float]
) -> Result:
    """Topics that the model does not know are passed over."""
    if not shifts and not labels:
        return result
    scores, assigned = dict(result.scores), set(result.topics)
    for topic, shift in shifts.items():
        if topic in scores:
            score = min(max(scores[topic], _LEAST_DOUBT), 1 - _LEAST_DOUBT)
            odds = score / (1 - score) * math.exp(min(shift, 50.0))
            scores[topic] = odds / (1 + odds)
            if (shift > 0) == (scores[topic] >= cuts[topic]):
                (assigned.add if shift > 0 else assigned.discard)(topic)
    for topic, present in labels.items():
        if topic in scores:
            scores[topic] = float(present)
            (assigned.add if present else assigned.discard)(topic)
    topics = tuple(sorted(assigned, key=lambda topic: (-scores[topic], topic)))
    return Result(scores, topics, result.link_topics, result.link_count, result.partial)

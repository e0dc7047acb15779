"""Users' corrections, laid over any model's results.

They act from the broadest to the narrowest, and the narrower has the last word: many together
shift the scores of similar documents (see `shifts`); one settles its topic for a site, a section
or a sender; for near copies that it reaches (see `reach`); for a page; and for one recipient.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.corrections.background import Background, shipped_background
from rubricator.classifier.corrections.correction import Arrival, CorrectedTopic, CorrectionScope
from rubricator.classifier.corrections.reach import Candidate, voice_of
from rubricator.classifier.corrections.shifts import TopicShifts, cosine, inverse_lengths
from rubricator.classifier.corrections.sketch import (
    DOMAIN,
    MIN_HASHES,
    places_of,
    sketch_of,
    unpack,
)
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.result import Amendment, Result, Sketch

#: The cosine of near copies' vectors: about the share of their distinct words that is common.
NEAR_COPY = 0.8
#: A pair with that cosine has fewer equal min-hashes than this about once in 50,000 times.
_EQUAL_HASHES = 9
#: Scores are held this far from 0 and 1, or no shift could move them.
_LEAST_DOUBT = 1e-6

_UNKNOWN = Arrival()

#: The correction that has the last word on each topic.
Settled = dict[str, CorrectedTopic]


class Corrections:
    def __init__(
        self,
        items: Iterable[CorrectedTopic] = (),
        background: Mapping[Kind, Background] | None = None,
    ) -> None:
        """`items` come oldest first; of two that disagree, the later holds."""
        self.items = tuple(items)
        self._pages: dict[bytes, Settled] = defaultdict(dict)
        self._sections: dict[bytes, Settled] = defaultdict(dict)
        documents: dict[tuple[Kind, str], list[CorrectedTopic]] = defaultdict(list)
        for item in self.items:
            for place in item.places:
                places = self._pages if item.scope is CorrectionScope.PAGE else self._sections
                places[place][item.topic] = item
            if item.kind is not Kind.URL:
                documents[item.kind, item.recipient].append(item)
        self._shared: dict[Kind, _Memory] = {}
        #: By recipient.
        self.personal: dict[str, _Memory] = {}
        for (kind, recipient), some in documents.items():
            if recipient:
                self.personal[recipient] = _Memory(some, None)
            else:
                self._shared[kind] = _Memory(some, (background or shipped_background())[kind])

    def apply(
        self,
        document: Document,
        result: Result,
        cuts: Mapping[str, float],
        arrival: Arrival = _UNKNOWN,
    ) -> tuple[Result, Sketch | None]:
        """The corrected result, and the document's sketch if one had to be made.

        `cuts` has the score from which the model assigns each topic to such a document.
        """
        settled: Settled = {}
        of_page: Settled = {}
        if document.url and (self._pages or self._sections):
            settled, of_page = self._at(document.url)
        sketch = None
        shifts: dict[str, float] = {}
        memory = self._shared.get(document.kind)
        if memory or (arrival.recipients and document.mail):
            sketch = sketch_of(document)
            candidate = Candidate(document, sketch, arrival)
            if memory:
                recalled, shifts = memory.recall(sketch, candidate)
                settled |= recalled
            if arrival.recipients and document.mail:
                settled |= self._common_to(arrival.recipients, sketch, candidate)
        return _amended(result, shifts, settled | of_page, cuts), sketch

    def _at(self, url: str) -> tuple[Settled, Settled]:
        """What holds for the sections that a URL lies in, and for that very page."""
        places = places_of(url)
        steps: Iterable[bytes] = places
        if "xn--" in url.lower() or not url.isascii():
            steps = chain.from_iterable(zip(places_of(url, punycode=True), places, strict=True))
        above: Settled = {}
        for place in steps:
            above.update(self._sections.get(place, ()))
        return above, self._pages.get(places[-1], {})

    def _common_to(
        self, recipients: Sequence[Sequence[str]], sketch: Sketch, candidate: Candidate
    ) -> Settled:
        """One verdict may serve several recipients. Then only what all of them said counts."""
        common: Settled | None = None
        for names in recipients:
            own: Settled = {}
            for name in filter(self.personal.__contains__, names):
                own |= self.personal[name].recall(sketch, candidate)[0]
            common = {
                topic: item
                for topic, item in (own if common is None else common).items()
                if topic in own and own[topic].present == item.present
            }
            if not common:
                break
        return common or {}


class _Memory:
    """Corrected documents of one kind. Without a background they shift no scores."""

    def __init__(self, items: Iterable[CorrectedTopic], background: Background | None) -> None:
        documents: dict[tuple[str, Sketch], Settled] = {}
        self._senders: dict[str, Settled] = defaultdict(dict)
        for item in items:
            key = item.origin, item.sketch
            documents[key] = {**documents.pop(key, {}), item.topic: item}
            if item.scope is CorrectionScope.SENDER:
                self._senders[item.origin][item.topic] = item
        self._said = list(documents.values())
        self._vectors = unpack(b"".join(sketch.vector for _, sketch in documents))
        self._scales = inverse_lengths(self._vectors)
        hashes = b"".join(sketch.fingerprint[: DOMAIN.stop] for _, sketch in documents)
        self._fingerprints = _numbers(hashes).reshape(len(documents), -1)
        self._topic_shifts = background and TopicShifts(
            self._vectors,
            [{topic: item.present for topic, item in said.items()} for said in self._said],
            [voice_of(next(iter(said.values()))) for said in self._said],
            background,
        )

    def recall(self, sketch: Sketch, candidate: Candidate) -> tuple[Settled, dict[str, float]]:
        """The corrections that reach a document, and the shift of each topic's log-odds."""
        vector = unpack(sketch.vector)[0]
        shifts = self._topic_shifts.shifts(vector) if self._topic_shifts else {}
        hashes = _numbers(sketch.fingerprint[: DOMAIN.stop])
        copies = _near_copies(self._fingerprints, self._vectors, self._scales, hashes, vector)
        nearest_first = [self._said[number] for number in copies.tolist()[::-1]]
        if self._senders:
            nearest_first.append(self._senders.get(candidate.origin, {}))
        settled: Settled = {}
        for said in nearest_first:
            for topic, item in said.items():
                if topic in settled:
                    continue
                if candidate.is_reached_by(item):
                    settled[topic] = item
                elif not item.present and shifts.get(topic, 0) < 0:
                    # An imitation of what was cleared must not gain by the likeness.
                    del shifts[topic]
        return settled, shifts


def _numbers(fingerprints: bytes) -> NDArray[np.uint16]:
    return np.frombuffer(fingerprints, "<u2")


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
    result: Result, shifts: Mapping[str, float], settled: Settled, cuts: Mapping[str, float]
) -> Result:
    """Topics that the model does not know are passed over."""
    if not shifts and not settled:
        return result
    scores, assigned = dict(result.scores), set(result.topics)
    amendments: dict[str, Amendment] = {}
    for topic, shift in shifts.items():
        if topic in scores:
            score = min(max(scores[topic], _LEAST_DOUBT), 1 - _LEAST_DOUBT)
            odds = score / (1 - score) * math.exp(min(shift, 50.0))
            scores[topic] = odds / (1 + odds)
            if (shift > 0) == (scores[topic] >= cuts[topic]) != (topic in assigned):
                amendments[topic] = Amendment(topic, shift > 0)
    for topic, item in settled.items():
        if topic in scores:
            scores[topic] = float(item.present)
            amendments[topic] = Amendment(topic, item.present, item.number)
    for topic, present, _ in amendments.values():
        (assigned.add if present else assigned.discard)(topic)
    topics = tuple(sorted(assigned, key=lambda topic: (-scores[topic], topic)))
    links = result.link_topics, result.link_count
    return Result(scores, topics, *links, result.partial, tuple(amendments.values()))

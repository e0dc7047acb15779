"""Administrators' corrections, laid over any model's results."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rubricator.classifier.document import Kind
from rubricator.classifier.result import Result, Sketch

NEAR_COPY = 0.6


@dataclass(frozen=True, slots=True)
class Lesson:
    """That a document has a topic, or has it not."""

    kind: Kind
    sketch: Sketch
    topic: str
    present: bool


class Corrections:
    def __init__(self, lessons: Iterable[Lesson] = ()) -> None:
        self._lessons = list(lessons)
        self._kinds = {lesson.kind for lesson in self._lessons}

    def concern(self, kind: Kind) -> bool:
        return kind in self._kinds

    def apply(self, kind: Kind, sketch: Sketch, result: Result) -> Result:
        own = np.frombuffer(sketch.fingerprint, np.uint16)
        scores, topics = dict(result.scores), set(result.topics)
        for lesson in self._lessons:
            overlap = np.mean(np.frombuffer(lesson.sketch.fingerprint, np.uint16) == own)
            if lesson.kind is kind and lesson.topic in scores and overlap >= NEAR_COPY:
                scores[lesson.topic] = float(lesson.present)
                (topics.add if lesson.present else topics.discard)(lesson.topic)
        return replace(
            result, scores=scores, topics=tuple(sorted(topics, key=lambda t: -scores[t]))
        )

"""How well a user's topics were learnt, by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np

from rubricator.classifier.arrays import Mask
from rubricator.classifier.model.model import Model
from rubricator.classifier.training.measures import Counts
from rubricator.classifier.training.training_set import TrainingSet

#: With fewer examples a topic is named as needing more.
ENOUGH_EXAMPLES = 20
#: What a new fit needs to take a topic over: more F1, and this share of the old one's finds.
LEAST_GAIN, LEAST_BREADTH = 0.05, 0.95


@dataclass(frozen=True, slots=True)
class Quality:
    topic: str
    examples: int
    #: Of the examples, against false alarms on them, on the sample and on near relatives.
    precision: float
    recall: float
    f1: float
    #: The share of the ordinary sample that was given the topic. None without the sample.
    false_alarms: float | None
    #: The base model knew the topic and still decides it.
    kept: bool = False

    @property
    def too_few(self) -> bool:
        return self.examples < ENOUGH_EXAMPLES


def measure_topics(training_set: TrainingSet, assigned: Mask) -> list[Quality]:
    truth, known = training_set.labels.targets > 0, training_set.labels.weights > 0
    own = training_set.own[:, None]
    negatives = known & ~truth
    counts = Counts.of(truth & own, assigned & ((known & own) | negatives))
    ordinary = negatives & ~own & ~training_set.relatives[:, None]
    alarms = (assigned & ordinary).sum(axis=0) / ordinary.sum(axis=0).clip(1)
    columns = (counts.true, counts.precision, counts.recall, counts.f1, alarms)
    rows = zip(training_set.topics, *(column.tolist() for column in columns), strict=True)
    qualities = [Quality(*row) for row in rows]
    return [replace(each, false_alarms=None) for each in qualities] if own.all() else qualities


def topics_to_keep(training_set: TrainingSet, assigned: Mask, model: Model) -> list[Quality]:
    """The model's own figures, for those of its topics that the new fit should not take over.

    Twenty examples cover little of a topic. So a fit must do clearly better on them, and also
    still find most of what the model finds in the ordinary sample.
    """
    truth = training_set.labels.targets > 0
    asked = training_set.own | truth.any(axis=1)
    theirs = np.zeros_like(assigned)
    for row in np.flatnonzero(asked):
        found = model.classify(training_set.documents[row]).topics
        theirs[row] = [topic in found for topic in training_set.topics]
    elsewhere = truth & ~training_set.own[:, None]
    narrower = (assigned & elsewhere).sum(axis=0) < LEAST_BREADTH * (theirs & elsewhere).sum(axis=0)
    on_examples = assigned & training_set.own[:, None]
    pairs = zip(
        measure_topics(training_set, theirs & training_set.own[:, None]),
        measure_topics(training_set, on_examples),
        strict=True,
    )
    return [
        replace(old, kept=True, false_alarms=None)
        for (old, new), narrow in zip(pairs, narrower, strict=True)
        if old.topic in model.topics and (narrow or new.f1 < old.f1 + LEAST_GAIN)
    ]

"""A user's examples, the ordinary sample and near relatives, as the rows of one training set."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rubricator.classifier.arrays import Mask
from rubricator.classifier.datasets.example import Example, groups_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.features.lexicon import Lexicon
from rubricator.classifier.result import THREATS
from rubricator.classifier.training.ordinary import meanings_of, trust_as_negatives
from rubricator.classifier.training.relatives import Passages, Relative, words_of
from rubricator.classifier.training.solvers.labels import Labels

#: Of a document of the sample, beside 1 for an example. More gives fewer false alarms and finds.
ORDINARY_WEIGHT = 0.2
#: More topics than the first number share as many relatives. More than the second need none,
#: being counter-examples enough to each other.
_TOPICS_WITH_ALL_RELATIVES, _MOST_WITH_RELATIVES = 8, 30
#: A topic's defining words and relatives come from this many of its examples.
_EXAMPLES_READ = 40


@dataclass(frozen=True, slots=True, eq=False)
class TrainingSet:
    documents: list[Document]
    topics: tuple[str, ...]
    labels: Labels
    #: The rows that are the user's own.
    own: Mask
    #: The rows that are near relatives. The rest are the ordinary sample.
    relatives: Mask

    @classmethod
    def of(
        cls,
        examples: Sequence[Example],
        ordinary: Sequence[Example],
        topics: tuple[str, ...],
        shared: Sequence[str],
        lexicon: Lexicon,
    ) -> Self:
        """Only the `shared` topics are taken to mean the same as their namesakes in the sample."""
        rows = [*examples, *ordinary]
        documents, own = [row.document for row in rows], np.arange(len(rows)) < len(examples)
        columns = {topic: column for column, topic in enumerate(topics)}
        targets = np.zeros((len(rows), len(topics)), np.float32)
        for number, row in enumerate(rows):
            targets[number, [columns[name] for name in row.topics or () if name in columns]] = 1
        weights = np.ones_like(targets)
        if ordinary:
            meanings = meanings_of(documents, lexicon)
            read = ~own & ~_of_kind(documents, Kind.URL)
            weights[read] = trust_as_negatives(meanings[read], meanings[own], targets[own])
            is_shared = np.isin(topics, shared)
            weights[~own] = np.where(targets[~own], is_shared, weights[~own])
            weights[np.ix_(~own & _of_kind(documents, Kind.MAIL), np.isin(topics, THREATS))] = 1
        # Phishing is unwanted too, and some spam is phishing.
        threats = np.array([bool(set(row.topics or ()) & set(THREATS)) for row in rows])
        unsure = np.outer(threats & ~own, np.isin(topics, THREATS))
        unsure |= np.outer(threats, np.isin(topics, "spam"))
        weights[unsure & (targets == 0)] = 0
        weights[~own] *= ORDINARY_WEIGHT
        groups = [*groups_of(examples), *(f"ordinary {row}" for row in range(len(ordinary)))]
        return cls(documents, topics, Labels.of(targets, weights, groups), own, np.zeros_like(own))

    def with_relatives(self, lexicon: Lexicon) -> "TrainingSet":
        """Each relative counts against one topic. Spam and phishing get none."""
        read = ~self.of_kind(Kind.URL)
        subjects = [t for t in self.topics if t not in THREATS and read[self.examples_of(t)].any()]
        if self.own.all() or not 0 < len(subjects) <= _MOST_WITH_RELATIVES:
            return self
        passages = Passages({row: self.documents[row] for row in _rows(read & ~self.own)}, lexicon)
        targets, weights = self.labels.targets, self.labels.weights.copy()
        share = min(1, _TOPICS_WITH_ALL_RELATIVES / len(subjects))
        relatives: list[Relative] = []
        columns: list[int] = []
        for topic in subjects:
            column, rows = self.topics.index(topic), _rows(read & self.examples_of(topic))
            rows = random.Random(0).sample(rows, min(len(rows), _EXAMPLES_READ))
            examples = {row: words_of(self.documents[row]) for row in rows}
            if defining := passages.defining_words(list(examples.values())):
                off_topic = np.zeros_like(read)
                off_topic[passages.rows_without(defining)] = True
                off_topic &= targets[:, column] == 0
                # However like the examples they look: those are the ones to learn from.
                weights[off_topic, column] = ORDINARY_WEIGHT
                relatives += passages.relatives(examples, defining, off_topic, share)
                columns += [column] * (len(relatives) - len(columns))
        added = np.zeros((len(relatives), len(self.topics)), np.float32)
        added[range(len(relatives)), columns] = [each.weight for each in relatives]
        labels = Labels(
            np.vstack((targets, np.zeros_like(added))),
            np.vstack((weights, added)),
            np.append(self.labels.groups, self.labels.groups[[each.source for each in relatives]]),
        )
        documents = [*self.documents, *(each.document for each in relatives)]
        is_new = np.arange(len(documents)) >= len(self.documents)
        own = np.pad(self.own, (0, len(relatives)))
        return TrainingSet(documents, self.topics, labels, own, is_new)

    def part(self, rows: Mask, topics: Sequence[str]) -> "TrainingSet":
        columns = np.array([self.topics.index(topic) for topic in topics], np.intp)
        documents = [self.documents[row] for row in np.flatnonzero(rows)]
        labels = self.labels.take(rows).topics(columns)
        return TrainingSet(documents, tuple(topics), labels, self.own[rows], self.relatives[rows])

    def of_kind(self, kind: Kind) -> Mask:
        return _of_kind(self.documents, kind)

    def examples_of(self, topic: str) -> Mask:
        return self.own & (self.labels.targets[:, self.topics.index(topic)] > 0)


def _rows(mask: Mask) -> list[int]:
    return list(map(int, np.flatnonzero(mask)))


def _of_kind(documents: Sequence[Document], kind: Kind) -> Mask:
    return np.array([document.kind is kind for document in documents])

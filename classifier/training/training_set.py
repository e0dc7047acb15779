"""A user's examples and the ordinary sample, as the rows of one training set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rubricator.classifier.arrays import Floats, Mask, floats
from rubricator.classifier.datasets.example import Example, groups_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.features.lexicon import Lexicon, cut_into_pieces
from rubricator.classifier.features.words import split_words
from rubricator.classifier.result import THREATS
from rubricator.classifier.training.ordinary import trust_as_negatives
from rubricator.classifier.training.solvers.labels import Labels

#: Of a document of the sample, beside 1 for an example. More gives fewer false alarms and finds.
ORDINARY_WEIGHT = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class TrainingSet:
    documents: list[Document]
    topics: tuple[str, ...]
    labels: Labels
    #: The rows that are the user's own.
    own: Mask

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
            meanings = floats([_meaning(document, lexicon) for document in documents])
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
        return cls(documents, topics, Labels.of(targets, weights, groups), own)

    def part(self, rows: Mask, topics: Sequence[str]) -> "TrainingSet":
        columns = np.array([self.topics.index(topic) for topic in topics], np.intp)
        documents = [self.documents[row] for row in np.flatnonzero(rows)]
        labels = self.labels.take(rows).topics(columns)
        return TrainingSet(documents, tuple(topics), labels, self.own[rows])

    def of_kind(self, kind: Kind) -> Mask:
        return _of_kind(self.documents, kind)

    def examples_of(self, topic: str) -> Mask:
        return self.own & (self.labels.targets[:, self.topics.index(topic)] > 0)


def _of_kind(documents: Sequence[Document], kind: Kind) -> Mask:
    return np.array([document.kind is kind for document in documents])


def _meaning(document: Document, lexicon: Lexicon) -> Floats:
    return lexicon.meaning(cut_into_pieces(split_words(document), lexicon.table))[0]

"""Measures of multi-label quality. They equal scikit-learn's, but keep each row's own value.

A tie in the scores counts against the true topic. A row without topics has nothing to misplace.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from rubricator.classifier.arrays import Mask

Values = NDArray[np.float64]


class Counts(NamedTuple):
    """One value for each topic."""

    hits: NDArray[Any]
    assigned: NDArray[Any]
    true: NDArray[Any]

    @classmethod
    def of(cls, truth: Mask, assigned: Mask) -> Self:
        return cls((truth & assigned).sum(axis=0), assigned.sum(axis=0), truth.sum(axis=0))

    @property
    def precision(self) -> Values:
        return ratio(self.hits, self.assigned)

    @property
    def recall(self) -> Values:
        return ratio(self.hits, self.true)

    @property
    def f1(self) -> Values:
        return ratio(2 * self.hits, self.assigned + self.true)

    @property
    def micro_f1(self) -> float:
        return float(ratio(2 * self.hits.sum(), self.assigned.sum() + self.true.sum()))

    @property
    def macro_f1(self) -> float:
        """The mean over the topics that some row has or was given."""
        return float(ratio(self.f1.sum(), np.count_nonzero(self.assigned + self.true)))


def ranking_losses(truth: Mask, scores: NDArray[Any]) -> Values:
    """For each row, the share of (true, false) pairs of topics that are in the wrong order."""
    places, true_places = topic_places(truth, scores)
    pairs = truth.sum(axis=1) * (~truth).sum(axis=1)
    return ratio((truth * (places - true_places)).sum(axis=1), pairs)


def topic_places(truth: Mask, scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each topic's place, from 1, among all topics and among the true ones."""
    among_true = np.where(truth, -scores, np.inf)
    places, true_places = rankdata([-scores, among_true], "max", axis=2).astype(np.float64)
    return places, true_places


def ratio(part: Any, whole: Any) -> Values:
    return np.asarray(part / np.maximum(whole, 1), np.float64)

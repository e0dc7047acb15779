"""Measures of multi-label quality. They equal scikit-learn's, but keep each row's own value.

A tie in the scores counts against the true topic. A row without topics has nothing to misplace.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Truth = NDArray[np.bool_]
Values = NDArray[np.float64]

#: The four by which the paper compares methods, and whether more is better.
PAPER_MEASURES = {
    "coverage": False,
    "ranking_loss": False,
    "hamming_loss": False,
    "average_precision": True,
}


class Counts(NamedTuple):
    """One value for each topic."""

    hits: NDArray[Any]
    assigned: NDArray[Any]
    true: NDArray[Any]

    @classmethod
    def of(cls, truth: Truth, assigned: Truth) -> Self:
        return cls((truth & assigned).sum(axis=0), assigned.sum(axis=0), truth.sum(axis=0))

    @property
    def precision(self) -> Values:
        return _ratio(self.hits, self.assigned)

    @property
    def recall(self) -> Values:
        return _ratio(self.hits, self.true)

    @property
    def f1(self) -> Values:
        return _ratio(2 * self.hits, self.assigned + self.true)

    @property
    def micro_f1(self) -> float:
        return float(_ratio(2 * self.hits.sum(), self.assigned.sum() + self.true.sum()))

    @property
    def macro_f1(self) -> float:
        """The mean over the topics that some row has or was given."""
        return float(_ratio(self.f1.sum(), np.count_nonzero(self.assigned + self.true)))


def measure(truth: Truth, scores: NDArray[Any], assigned: Truth) -> dict[str, float]:
    places, true_places = _places(truth, scores)
    precisions = _ratio((truth * true_places / places).sum(axis=1), truth.sum(axis=1))
    counts = Counts.of(truth, assigned)
    return {
        # Counted from 0, as in the paper: scikit-learn's `coverage_error` less 1.
        "coverage": float((truth * (places - 1)).max(axis=1).mean()),
        "ranking_loss": float(ranking_losses(truth, scores).mean()),
        "hamming_loss": float((truth != assigned).mean()),
        "average_precision": float(np.where(truth.any(axis=1), precisions, 1).mean()),
        "micro_f1": counts.micro_f1,
        "macro_f1": counts.macro_f1,
        "accuracy": float((truth == assigned).all(axis=1).mean()),
    }


def ranking_losses(truth: Truth, scores: NDArray[Any]) -> Values:
    """For each row, the share of (true, false) pairs of topics that are in the wrong order."""
    places, true_places = _places(truth, scores)
    pairs = truth.sum(axis=1) * (~truth).sum(axis=1)
    return _ratio((truth * (places - true_places)).sum(axis=1), pairs)


def _places(truth: Truth, scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each topic's place, from 1, among all topics and among the true ones."""
    among_true = np.where(truth, -scores, np.inf)
    places, true_places = rankdata([-scores, among_true], "max", axis=2).astype(np.float64)
    return places, true_places


def _ratio(part: Any, whole: Any) -> Values:
    return np.asarray(part / np.maximum(whole, 1), np.float64)

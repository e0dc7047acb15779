"""Cutting a ranking: each row's best threshold, and a linear function that predicts it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.model.ranking.ranker import Ranking, assign
from rubricator.classifier.training.solvers.labels import Labels

#: Relevances sum to 1, so without a penalty the weights and the intercept are not unique.
_RIDGE = 1.0
#: Micro-F1 is flat near its best, and a few thousand rows cannot tell so small a gap from chance.
_F1_SLACK = 0.003


def best_cuts(scores: NDArray[Any], labels: Labels, lowest: float) -> Floats:
    """For each row, the middle of the gap between scores that misplaces the least weight.

    `lowest` lies under all scores. A row that is best given no topic is cut at its top score.
    """
    order = np.argsort(-scores, axis=1)
    gains = np.take_along_axis(labels.weights * (2 * labels.targets - 1), order, axis=1)
    gained = np.pad(gains.cumsum(axis=1), ((0, 0), (1, 0)))
    ordered = np.take_along_axis(scores, order, axis=1)
    edges = np.column_stack([ordered[:, 0], ordered, np.full(len(scores), lowest)])
    gained[:, 1:][ordered <= edges[:, 2:]] = -np.inf  # No threshold parts equal scores.
    rows, taken = np.arange(len(scores)), gained.argmax(axis=1)
    return floats((edges[rows, taken] + edges[rows, taken + 1]) / 2)


def fit_threshold(relevances: Floats, labels: Labels) -> Floats:
    """Least squares from relevances to best cuts: k weights, then the intercept.

    Rows without a topic are left out. Their winner has a high relevance only because the sum
    is 1, which no threshold can tell; the floor on probabilities deals with them.
    """
    if not relevances.size:
        return np.zeros(relevances.shape[1] + 1, np.float32)
    weights = (labels.weights * (labels.targets > 0.5)).max(axis=1)
    design = np.pad(relevances.astype(np.float64), ((0, 0), (0, 1)), constant_values=1)
    weighted = design.T * weights
    penalty = np.diag([_RIDGE] * relevances.shape[1] + [1e-6])
    cuts = best_cuts(relevances, labels, lowest=0.0)
    return floats(np.linalg.solve(weighted @ design + penalty, weighted @ cuts))


def rescale_threshold(threshold: Floats, bounds: Floats, held: Ranking, labels: Labels) -> Floats:
    """Scale a threshold to the fewest errors at about the best micro-F1, on held-out rankings.

    Least squares aims at the middle of each gap, and the many easy rows, whose gap is wide,
    lift it over the second topics of the hard ones.
    """
    positive = labels.weights * labels.targets
    scales, true = np.linspace(1.0, 0.4, 13), float(positive.sum()) + 1e-9
    hits, given = np.empty((2, len(scales)))
    for place, scale in enumerate(scales):
        assigned = assign(held.merits, held.probabilities, floats(scale * threshold), bounds)
        hits[place], given[place] = positive[assigned].sum(), labels.weights[assigned].sum()
    f1, errors = 2 * hits / (given + true), given + true - 2 * hits
    return floats(scales[np.where(f1 >= f1.max() - _F1_SLACK, errors, np.inf).argmin()] * threshold)

"""Small logistic regressions that are drawn towards a prior: the pairs and the calibration."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.training.solvers.labels import Labels

#: Intercept, weight of log q_k and weight of z_j, were topics k and j independent.
INDEPENDENT = (0.0, 1.0, -1.0)
#: Soft labels give every row a little of every pair; below this it is not worth the time.
_LEAST_SHARE = 0.02
#: However few or odd its examples, more evidence for a topic must raise its probability.
_LEAST_SLOPE = 0.1


def shrunk_logistic(
    columns: list[NDArray[Any]],
    targets: NDArray[Any],
    weights: NDArray[Any],
    prior: ArrayLike,
    strengths: ArrayLike,
) -> NDArray[np.float64]:
    """Intercept and slopes w that minimise cross-entropy + sum(strengths (w - prior)²) / 2."""
    design = np.array([np.ones(len(targets)), *columns])
    centre, pull = np.asarray(prior, np.float64), np.asarray(strengths, np.float64)

    def loss(w: NDArray[np.float64]) -> float:
        z = w @ design
        return float(weights @ (np.logaddexp(0, z) - targets * z) + pull @ (w - centre) ** 2 / 2)

    best, least = centre, loss(centre)
    for _ in range(50):
        q = expit(best @ design)
        slope = design @ (weights * (q - targets)) + pull * (best - centre)
        step = np.linalg.solve((design * (weights * q * (1 - q))) @ design.T + np.diag(pull), slope)
        if slope @ step < 1e-3:
            return np.asarray(best - step)
        # Newton's step overshoots where predictions are saturated.
        while (reached := loss(best - step)) > least:
            step /= 2
        best, least = best - step, reached
    return best


def fit_pairs(logits: Floats, labels: Labels, shrinkage: float) -> tuple[Floats, Floats]:
    """A `Ranker`'s pairs and pair counts, from the rows that have either topic and know both."""
    topics = logits.shape[1]
    z, targets, weights = (floats(cells.T) for cells in (logits, labels.targets, labels.weights))
    log_q, present = log_expit(z), targets > _LEAST_SHARE
    pairs = np.tile(floats(INDEPENDENT)[:, None, None], (1, topics, topics))
    # One imagined example keeps topics comparable that have no real one.
    counts = np.ones((topics, topics), np.float32)
    # Logits run to about ten, so a slope moves a margin far more than the intercept does.
    strengths = shrinkage * np.array([1.0, 10.0, 10.0])
    for first, second in zip(*np.triu_indices(topics, 1), strict=True):
        rows = np.flatnonzero(present[first] | present[second])
        either = 1 - (1 - targets[first, rows]) * (1 - targets[second, rows])
        mass = either * np.minimum(weights[first, rows], weights[second, rows])
        counts[first, second] = counts[second, first] = 1 + mass.sum()
        for k, j in ((first, second), (second, first)):
            alone = targets[k, rows] * (1 - targets[j, rows]) / either
            columns = [log_q[k, rows], z[j, rows]]
            pairs[:, k, j] = shrunk_logistic(columns, alone, mass, INDEPENDENT, strengths)
    return pairs, counts


def fit_calibration(logits: Floats, labels: Labels, shrinkage: float) -> Floats:
    """Platt's intercept and slope for each topic, (2, k), drawn towards leaving the logit alone."""
    strengths = shrinkage * np.array([1.0, 10.0])
    fitted = [
        shrunk_logistic([z[weights > 0]], y[weights > 0], weights[weights > 0], (0, 1), strengths)
        for z, y, weights in zip(logits.T, labels.targets.T, labels.weights.T, strict=True)
    ]
    return floats(np.maximum(fitted, (-np.inf, _LEAST_SLOPE)).T)

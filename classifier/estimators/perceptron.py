"""The multi-class multi-label perceptron."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.estimators.base import (
    Prediction,
    Seed,
    TopicClassifier,
    by_sign,
    seed_of,
)
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.threshold import best_cuts


class MMP(TopicClassifier):
    """A prototype for each topic, moved whenever a row's true topic fails to outrank a false one.

    Each row shares a step of 1 evenly among its misordered pairs (Crammer and Singer, "A Family
    of Additive Online Algorithms for Category Ranking", JMLR, 2003). The prototypes are averaged
    over the epochs. The threshold is a linear function of the features, fitted by ridge
    regression to each training row's best threshold.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_features, n_topics)
    threshold_ : Ridge
    """

    def __init__(self, *, epochs: int = 5, random_state: Seed = 0) -> None:
        self.epochs = epochs
        self.random_state = random_state

    def _fit(self, features: csr_array, labels: Labels) -> None:
        random = np.random.default_rng(seed_of(self.random_state))
        current = np.zeros((features.shape[1], labels.targets.shape[1]), np.float32)
        self.prototypes_ = np.zeros_like(current)
        matrix = features.indptr, features.indices, features.data
        for _ in range(self.epochs):
            _epoch(matrix, random.permutation(len(labels)), labels.targets > 0, current)
            self.prototypes_ += current / self.epochs
        scores = floats(features @ self.prototypes_)
        cuts = best_cuts(scores, labels, lowest=float(scores.min()) - 1)
        self.threshold_ = Ridge().fit(features, cuts)

    def _predict(self, features: csr_array) -> Prediction:
        return by_sign(features @ self.prototypes_ - self.threshold_.predict(features)[:, None])


@compiled
def _epoch(
    matrix: tuple[NDArray[Any], NDArray[Any], Floats],
    order: Rows,
    truth: NDArray[np.bool_],
    prototypes: Floats,
) -> None:
    starts, columns, values = matrix
    topics = truth.shape[1]
    for row in order:
        scores, steps, errors = np.zeros(topics), np.zeros(topics), 0
        for entry in range(starts[row], starts[row + 1]):
            for k in range(topics):
                scores[k] += values[entry] * prototypes[columns[entry], k]
        for k in range(topics):
            for j in range(topics if truth[row, k] else 0):
                if not truth[row, j] and scores[k] <= scores[j]:
                    steps[k] += 1
                    steps[j] -= 1
                    errors += 1
        for entry in range(starts[row], starts[row + 1] if errors else 0):
            for k in range(topics):
                prototypes[columns[entry], k] += values[entry] * steps[k] / errors

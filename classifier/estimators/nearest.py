"""ML-kNN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors

from rubricator.classifier.estimators.base import Prediction, TopicClassifier, by_sign
from rubricator.classifier.training.solvers.labels import Labels

#: For distances held at once. scikit-learn's default of 1,024 peaks at several times that.
_WORKING_MEGABYTES = 64


class MLkNN(TopicClassifier):
    """Score a topic by its posterior log-odds, given how many of a row's neighbours have it.

    The likelihood of each count, with and without the topic, comes from the training rows' own
    neighbours. See Zhang and Zhou, "ML-KNN", Pattern Recognition, 2007.

    Attributes
    ----------
    log_odds_ : ndarray of shape (n_topics, n_neighbors + 1)
    """

    def __init__(
        self, *, n_neighbors: int = 5, smoothing: float = 1.0, metric: str = "cosine"
    ) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.metric = metric

    def _fit(self, features: csr_array, labels: Labels) -> None:
        size = max(1, min(self.n_neighbors, len(labels) - 1))
        self.index_ = NearestNeighbors(n_neighbors=size, metric=self.metric).fit(features)
        self.targets_ = labels.targets.astype(np.uint8)
        topics = np.arange(self.targets_.shape[1])
        seen = np.zeros((2, len(topics), size + 1))
        np.add.at(seen, (self.targets_, topics, self._votes(None)), 1)
        rows = seen.sum(axis=2, keepdims=True)
        likelihood = (seen + self.smoothing) / (rows + self.smoothing * (size + 1))
        without, with_ = np.log((rows + self.smoothing) * likelihood)
        self.log_odds_ = with_ - without

    def _votes(self, features: csr_array | None) -> NDArray[Any]:
        """Without features, for the training rows, none of which is its own neighbour."""
        with config_context(working_memory=_WORKING_MEGABYTES):
            nearest = self.index_.kneighbors(features, return_distance=False)
        return np.asarray(self.targets_[nearest].sum(axis=1, dtype=np.intp))

    def _predict(self, features: csr_array) -> Prediction:
        return by_sign(self.log_odds_[np.arange(len(self.log_odds_)), self._votes(features)])

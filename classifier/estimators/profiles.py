"""Methods that sum each topic's rows into a profile. They assign the best topic only;
wrap them in `RelevanceThreshold` for more."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from rubricator.classifier.estimators.base import Prediction, TopicClassifier, best_only
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.sparse import fit_centroids


class Centroids(TopicClassifier):
    """Score a topic by the cosine between a row, best TF-IDF, and the mean of the topic's rows.

    scikit-learn's `NearestCentroid` has neither the cosine nor overlapping topics.

    Attributes
    ----------
    centroids_ : ndarray of shape (n_features, n_topics), each of unit length
    """

    def _fit(self, features: csr_array, labels: Labels) -> None:
        self.centroids_ = fit_centroids(normalize(features), labels).weights

    def _predict(self, features: csr_array) -> Prediction:
        cosines = normalize(features) @ self.centroids_
        return Prediction(cosines, best_only(cosines), cosines)


class PrInd(TopicClassifier):
    """Probabilistic indexing: score topic c by the sum over words of P(c | w) P(w | d).

    P(w | d) is the word's share of the row. P(c | w) comes by Bayes' rule from the topic's
    share of the rows and from P(w | c), its word counts with `alpha` added to each.

    Attributes
    ----------
    posteriors_ : ndarray of shape (n_features, n_topics)
    """

    _counts_only = True

    def __init__(self, *, alpha: float = 0.01) -> None:
        self.alpha = alpha

    def _fit(self, features: csr_array, labels: Labels) -> None:
        likelihoods = normalize(features.T @ labels.targets + np.float32(self.alpha), "l1", axis=0)
        self.posteriors_ = normalize(likelihoods * labels.targets.mean(axis=0), "l1")

    def _predict(self, features: csr_array) -> Prediction:
        scores = normalize(features, "l1") @ self.posteriors_
        return Prediction(scores, best_only(scores), scores)

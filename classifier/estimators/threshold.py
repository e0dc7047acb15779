"""The threshold in relevance space, for any estimator that ranks topics."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.preprocessing import normalize
from sklearn.utils import Tags, get_tags

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.estimators.base import Prediction, TopicClassifier
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.threshold import fit_threshold


class RelevanceThreshold(MetaEstimatorMixin, TopicClassifier):  # type: ignore[misc]
    """Assign the topics with p_k > a·p + a0, where p is a row's scores scaled to sum to 1.

    The linear function is fitted by least squares to each training row's best threshold.
    Scores that can be negative go through a softmax.

    Parameters
    ----------
    estimator : a multi-label classifier with `decision_function` or `predict_proba`.
    folds : the thresholds are found on rows held out in this many folds.

    Attributes
    ----------
    estimator_ : the estimator, fitted on all rows.
    threshold_ : ndarray of shape (n_topics + 1,)
    """

    def __init__(self, estimator: Any, *, folds: int = 3) -> None:
        self.estimator = estimator
        self.folds = folds

    def _fit(self, features: csr_array, labels: Labels) -> None:
        targets = labels.targets.astype(int)
        if targets.shape[1] < 2:
            raise ValueError("There is nothing to rank with one class.")
        held_out = np.empty_like(labels.targets)
        for kept, held in labels.folds(self.folds):
            fitted = clone(self.estimator).fit(features[kept], targets[kept])
            held_out[held] = _scores(fitted, features[held])
        self.estimator_ = clone(self.estimator).fit(features, targets)
        self.signed_ = bool((held_out < 0).any())
        self.threshold_ = fit_threshold(self._relevances(held_out), labels)

    def _relevances(self, scores: NDArray[Any]) -> Floats:
        return floats(softmax(scores, axis=1) if self.signed_ else normalize(scores, "l1"))

    def _predict(self, features: csr_array) -> Prediction:
        scores = _scores(self.estimator_, features)
        return cut_at(self._relevances(scores), self.threshold_)._replace(scores=scores)

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.positive_only = inner.input_tags.positive_only
        tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags


def cut_at(relevances: Floats, threshold: Floats) -> Prediction:
    cuts = np.maximum(relevances @ threshold[:-1] + threshold[-1], 0)[:, None]
    return Prediction(relevances, relevances > cuts, relevances - cuts)


def _scores(estimator: Any, features: csr_array) -> NDArray[Any]:
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(features))
    probabilities = estimator.predict_proba(features)
    if isinstance(probabilities, list):
        # Trees and neighbours give each topic a matrix, with a column for each value seen.
        topics = zip(probabilities, estimator.classes_, strict=True)
        return np.column_stack([matrix @ values for matrix, values in topics])
    return np.asarray(probabilities)

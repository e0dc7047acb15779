"""What all estimators share: scikit-learn's contract, around a method that ranks topics."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from rubricator.classifier.training.solvers.labels import Labels

#: Whatever scikit-learn takes: arrays, sparse matrices, lists, data frames.
MatrixLike = Any
Seed = int | np.random.RandomState | None


class Prediction(NamedTuple):
    """Each array is (n_documents, n_topics)."""

    #: Orders the topics of one document.
    scores: NDArray[Any]
    assigned: NDArray[np.bool_]
    #: Orders the documents of one topic.
    confidences: NDArray[Any]


class TopicClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Takes as y either a class for each row, or a 0/1 matrix with a column for each topic.

    If every training row has exactly one topic, so has every prediction: the best ranked.

    Attributes
    ----------
    classes_ : ndarray of shape (n_topics,)
        The classes, or the column numbers of a matrix.
    """

    #: The method reads its features as counts.
    _counts_only = False

    @abstractmethod
    def _fit(self, features: csr_array, labels: Labels) -> None: ...

    @abstractmethod
    def _predict(self, features: csr_array) -> Prediction: ...

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32, multi_output=True)
        y = y.toarray() if issparse(y) else y
        check_classification_targets(y)
        self.multilabel_ = y.ndim == 2 and y.shape[1] > 1
        if self.multilabel_:
            if not np.isin(y, (0, 1)).all():
                raise ValueError("A matrix of topics must hold only 0 and 1.")
            self.classes_, self.label_type_, targets = np.arange(y.shape[1]), y.dtype, y
        else:
            self.classes_, positions = np.unique_inverse(column_or_1d(y, warn=True))
            targets = positions[:, None] == np.arange(len(self.classes_))
        self.exclusive_ = bool((targets.sum(axis=1) == 1).all())
        self._fit(self._sparse(X), Labels.of(targets))
        return self

    def rank(self, X: MatrixLike) -> Prediction:
        """Scores and assigned topics from one pass, always with a column for each topic."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)
        prediction = self._predict(self._sparse(X))
        if self.exclusive_:
            return prediction._replace(assigned=best_only(prediction.scores))
        return prediction

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        assigned = self.rank(X).assigned
        if self.multilabel_:
            return assigned.astype(self.label_type_)
        return np.asarray(self.classes_[assigned.argmax(axis=1)])

    def decision_function(self, X: MatrixLike) -> NDArray[Any]:
        """The scores that rank each row's topics; for two classes, the second's lead."""
        scores = self.rank(X).scores
        return scores if self.multilabel_ or scores.shape[1] != 2 else scores[:, 1] - scores[:, 0]

    def _sparse(self, X: MatrixLike) -> csr_array:
        if self._counts_only:
            check_non_negative(X, type(self).__name__)
        # A copy, since liblinear takes only 32-bit indices and X may be read-only.
        matrix = csr_array(X, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        indices = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return csr_array((matrix.data, *indices), shape=matrix.shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        # scikit-learn's yardstick, points in a plane, is nothing like counts of words.
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = self._counts_only
        return tags


def best_only(scores: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1]))


def by_sign(scores: NDArray[Any]) -> Prediction:
    return Prediction(scores, scores > 0, scores)


def seed_of(random_state: Seed) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))

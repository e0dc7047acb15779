"""A linear model for each topic against the rest.

scikit-learn's `OneVsRestClassifier` scores a topic that no training row has as 0, which ranks
it above every rejected topic. These classes put it last.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import log_softmax
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from rubricator.classifier.estimators.base import (
    Prediction,
    Seed,
    TopicClassifier,
    best_only,
    by_sign,
    seed_of,
)
from rubricator.classifier.training.measures import Counts, ranking_losses
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.sparse import (
    Linear,
    SparseSettings,
    fit_linear,
    out_of_fold_scores,
)

#: The score of a topic that all training rows have, or none.
_CERTAIN = 1e6
Binary = Callable[[NDArray[Any]], tuple[NDArray[Any], float]]


def _one_vs_all(fit: Binary, width: int, labels: Labels) -> Linear:
    """`fit` maps a topic's column to its weights and bias."""
    topics = labels.targets.shape[1]
    model = Linear(np.zeros((width, topics), np.float32), np.zeros(topics, np.float32))
    for topic, column in enumerate(labels.targets.T):
        if column.min() == column.max():
            model.bias[topic] = _CERTAIN if column[0] else -_CERTAIN
        else:
            model.weights[:, topic], model.bias[topic] = fit(column)
    return model


class OneVsAllSVM(TopicClassifier):
    """scikit-learn's `LinearSVC` for each topic, with C = `cost`."""

    def __init__(self, *, cost: float = 1.0, random_state: Seed = 0) -> None:
        self.cost = cost
        self.random_state = random_state

    def _fit(self, features: csr_array, labels: Labels) -> None:
        rows = features.astype(np.float64)

        def fit(column: NDArray[Any]) -> tuple[NDArray[Any], float]:
            svm = LinearSVC(C=self.cost, random_state=self.random_state).fit(rows, column)
            return svm.coef_[0], svm.intercept_[0]

        self.model_ = _one_vs_all(fit, features.shape[1], labels)

    def _predict(self, features: csr_array) -> Prediction:
        return by_sign(self.model_.scores(features))


class NaiveBayes(TopicClassifier):
    """scikit-learn's `MultinomialNB`: one for exclusive classes, else one for each topic."""

    _counts_only = True

    def __init__(self, *, alpha: float = 0.01) -> None:
        self.alpha = alpha

    def _fit(self, features: csr_array, labels: Labels) -> None:
        def fit(column: NDArray[Any]) -> tuple[NDArray[Any], float]:
            bayes = MultinomialNB(alpha=self.alpha).fit(features, column)
            words, prior = bayes.feature_log_prob_, bayes.class_log_prior_
            if self.exclusive_:
                return words[1], prior[1]
            return words[1] - words[0], prior[1] - prior[0]

        self.model_ = _one_vs_all(fit, features.shape[1], labels)

    def _predict(self, features: csr_array) -> Prediction:
        scores = self.model_.scores(features)
        return by_sign(log_softmax(scores, axis=1) if self.exclusive_ else scores)


class TunedLinear(TopicClassifier):
    """A one-vs-all SVM at its best: the baseline that the pairwise method is held against.

    Cross-validation chooses one C for ranking, by ranking loss, and another C and a threshold
    for assigning, by micro-F1. No single model does as well on both.

    Attributes
    ----------
    ranking_cost_, assigning_cost_, threshold_ : float
    """

    def __init__(
        self,
        *,
        costs: tuple[float, ...] = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0),
        folds: int = 5,
        random_state: Seed = 0,
    ) -> None:
        self.costs = costs
        self.folds = folds
        self.random_state = random_state

    def _fit(self, features: csr_array, labels: Labels) -> None:
        seed, truth = seed_of(self.random_state), labels.targets > 0
        settings = {cost: SparseSettings(cost=cost, epochs=15, seed=seed) for cost in self.costs}
        losses, qualities = {}, {}
        for cost in self.costs:
            scores = out_of_fold_scores(features, labels, settings[cost], self.folds)
            losses[cost] = ranking_losses(truth, scores).mean()
            for cut in np.linspace(0, -0.8, 17):
                assigned = best_only(scores) if self.exclusive_ else scores > cut
                qualities[cost, float(cut)] = Counts.of(truth, assigned).micro_f1
        self.ranking_cost_ = min(losses, key=losses.__getitem__)
        self.assigning_cost_, self.threshold_ = max(qualities, key=qualities.__getitem__)
        if self.exclusive_:
            self.ranking_cost_ = self.assigning_cost_
        self.ranking_ = fit_linear(features, labels, settings[self.ranking_cost_])
        self.assigning_ = fit_linear(features, labels, settings[self.assigning_cost_])

    def _predict(self, features: csr_array) -> Prediction:
        margins = self.assigning_.scores(features) - self.threshold_
        return Prediction(self.ranking_.scores(features), margins > 0, margins)

"""The pairwise method as Petrovsky and Glazkova describe it."""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import logit

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.estimators.base import Prediction, Seed, TopicClassifier, seed_of
from rubricator.classifier.estimators.threshold import cut_at
from rubricator.classifier.model.ranking.rao_kupper import compare
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.ranker import shortlist_size
from rubricator.classifier.training.solvers.sparse import SparseSettings, fit_linear
from rubricator.classifier.training.solvers.threshold import fit_threshold

#: No pair is ever quite certain.
_DOUBT = 0.01
#: Margins held at once while predicting: a row has the square of the number of topics.
_MARGINS_AT_ONCE = 8_000_000


class LiteralPairwiseClassifier(TopicClassifier):
    """Two independent SVMs for each pair of topics, on the rows that have either topic.

    One learns "k and not j", the other "j and not k". The squared hinge loss makes a margin z
    estimate the probability as (1 + z) / 2 (Zhang, Annals of Statistics, 2004). The Rao-Kupper
    model joins the pairs, and the threshold is fitted on the training rows' own relevances.

    Parameters
    ----------
    cost : the C of each SVM.
    shortlist : the share of topics that the vote lets through; 1 turns that shortcut off.

    Attributes
    ----------
    weights_ : sparse array of shape (n_features, n_topics ** 2)
    bias_, counts_ : ndarray of shape (n_topics, n_topics)
    threshold_ : ndarray of shape (n_topics + 1,)
    """

    def __init__(
        self, *, cost: float = 1.0, shortlist: float = 1.0, random_state: Seed = 0
    ) -> None:
        self.cost = cost
        self.shortlist = shortlist
        self.random_state = random_state

    def _fit(self, features: csr_array, labels: Labels) -> None:
        settings = SparseSettings(cost=self.cost, seed=seed_of(self.random_state))
        present = labels.targets.T > 0
        topics = len(present)
        weights = [csr_array((1, features.shape[1]), dtype=np.float32)] * topics**2
        self.bias_ = np.zeros((topics, topics), np.float32)
        self.counts_ = np.ones((topics, topics), np.float32)
        for k, j in combinations(range(topics), 2):
            rows = np.flatnonzero(present[k] | present[j])
            alone = Labels.of(np.column_stack([~present[j], ~present[k]]))
            pair = fit_linear(features, alone, settings, rows)
            weights[k * topics + j], weights[j * topics + k] = (
                csr_array(side[None]) for side in pair.weights.T
            )
            self.bias_[k, j], self.bias_[j, k] = pair.bias
            self.counts_[k, j] = self.counts_[j, k] = max(len(rows), 1)
        self.weights_ = vstack(weights).T.tocsr()
        self.threshold_ = fit_threshold(np.maximum(self._merits(features), 0), labels)

    def _merits(self, features: csr_array) -> Floats:
        topics = len(self.bias_)
        merits = np.empty((features.shape[0], topics), np.float32)
        start, counts = np.ones(topics, np.float32), self.counts_.copy()
        shortlist = shortlist_size(topics, self.shortlist)
        batch = max(1, _MARGINS_AT_ONCE // topics**2)
        for first in range(0, len(merits), batch):
            z = (features[first : first + batch] @ self.weights_).toarray()
            chances = (1 + z.reshape(-1, topics, topics) + self.bias_) / 2
            for row, margins in enumerate(floats(logit(chances.clip(_DOUBT, 1 - _DOUBT))), first):
                compare(margins, counts, start, shortlist, merits[row])
        return merits

    def _predict(self, features: csr_array) -> Prediction:
        merits = self._merits(features)
        return cut_at(np.maximum(merits, 0), self.threshold_)._replace(scores=merits)

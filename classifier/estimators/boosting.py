"""AdaBoost.MH."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.estimators.base import Prediction, TopicClassifier, by_sign
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.sparse import Linear


class AdaBoostMH(TopicClassifier):
    """Boost stumps that ask whether one term is present and give each topic a real vote.

    Every (row, topic) cell has a weight. With W+ and W- a topic's true and false weight on one
    side of a stump, each round takes the term with the least sum of sqrt(W+ W-), and votes
    log(W+ / W-) / 2. See Schapire and Singer, "BoosTexter", Machine Learning, 2000.

    Attributes
    ----------
    model_ : Linear
        The sum of the stumps, which is linear in the terms' presence.
    """

    _counts_only = True

    def __init__(self, *, rounds: int = 500) -> None:
        self.rounds = rounds

    def _fit(self, features: csr_array, labels: Labels) -> None:
        terms, topics = features.tocsc(), labels.targets.shape[1]
        signs = 2 * labels.targets - 1
        weights = np.ones_like(signs)  # Their mean stays 1, which is also the smoothing.
        model = Linear(np.zeros((terms.shape[1], topics), np.float32), np.zeros(topics, np.float32))
        for _ in range(self.rounds):
            sides = np.hstack([weights * labels.targets, weights * (1 - labels.targets)])
            totals = floats(sides.sum(axis=0, dtype=np.float64))
            term = _best_term(terms.indptr, terms.indices, sides, totals)
            rows = terms.indices[terms.indptr[term] : terms.indptr[term + 1]]
            inside = sides[rows].sum(axis=0)
            present, absent = _votes(inside), _votes(np.maximum(totals - inside, 0))
            model.bias[:] += absent
            model.weights[term] += present - absent
            weights[rows] *= np.exp(signs[rows] * (absent - present))
            weights *= np.exp(-signs * absent)
            weights /= weights.mean()
        self.model_ = model

    def _predict(self, features: csr_array) -> Prediction:
        return by_sign(self.model_.scores(features.sign()))


def _votes(sides: Floats) -> Floats:
    true, false = np.split(sides + 1, 2)
    return floats(np.log(true / false) / 2)


@compiled
def _best_term(starts: NDArray[Any], rows: NDArray[Any], sides: Floats, totals: Floats) -> int:
    topics = len(totals) // 2
    inside, zero = np.empty(len(totals), np.float32), np.float32(0)
    best, least = 0, np.float32(np.inf)
    for term in range(len(starts) - 1):
        if starts[term] == starts[term + 1]:
            continue
        inside[:] = 0
        for entry in range(starts[term], starts[term + 1]):
            line = sides[rows[entry]]
            for column in range(len(inside)):
                inside[column] += line[column]
        true, false, all_false = inside[:topics], inside[topics:], totals[topics:]
        loss = zero
        for k in range(topics):
            outside = (totals[k] - true[k]) * (all_false[k] - false[k])
            loss += np.sqrt(true[k] * false[k]) + np.sqrt(max(outside, zero))
        if loss < least:
            best, least = term, loss
    return best

"""The default method for matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubricator.classifier.estimators.base import (
    MatrixLike,
    Prediction,
    Seed,
    TopicClassifier,
    seed_of,
)
from rubricator.classifier.training.solvers.dense import fit_dense
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.ranker import DEFAULTS, RankerSettings, fit_ranker


class PairwiseClassifier(TopicClassifier):
    """Rao-Kupper ranking of topics, with the pairs fitted on a shared dense representation.

    Linear scorers and latent semantic analysis make each row dense, and a small network turns
    that into a logit for each topic. Two classifiers for each pair of topics start from what
    the logits imply and are corrected on held-out rows. The ranking is that of live traffic.

    Parameters
    ----------
    cost : the C of the linear scorers. It is scaled by the mean square length of the rows.
    dimensions : latent columns.
    hidden : ReLU units in each of two averaged networks.
    steps : the least number of optimiser steps for a network.
    pair_shrinkage : how hard a pair is drawn towards what the logits imply.
    shortlist : the share of topics that the vote lets through; 1 turns that shortcut off.

    Attributes
    ----------
    dense_ : DenseMap
    ranker_ : Ranker
    """

    def __init__(
        self,
        *,
        cost: float = 1.0,
        dimensions: int = 300,
        hidden: int = 384,
        steps: int = 600,
        pair_shrinkage: float = DEFAULTS.pair_shrinkage,
        shortlist: float = DEFAULTS.shortlist,
        random_state: Seed = 0,
    ) -> None:
        self.cost = cost
        self.dimensions = dimensions
        self.hidden = hidden
        self.steps = steps
        self.pair_shrinkage = pair_shrinkage
        self.shortlist = shortlist
        self.random_state = random_state

    def _fit(self, features: csr_array, labels: Labels) -> None:
        seed = seed_of(self.random_state)
        self.length_ = float(np.linalg.norm(features.data) / np.sqrt(len(labels))) or 1.0
        scaled = features / np.float32(self.length_)
        self.dense_, inputs = fit_dense(scaled, labels, self.cost, self.dimensions, seed)
        heads = HeadSettings(
            hidden=self.hidden,
            decay=3000.0,
            hidden_decay=10.0,
            dropout=0.4,
            hidden_dropout=0.7,
            score_blocks=(0, labels.targets.shape[1]),
            emphasis=3.0,
            members=2,
            standardise=False,
            epochs=10,
            min_steps=self.steps,
            rate=0.003,
            seed=seed,
        )
        settings = RankerSettings(
            heads,
            folds=3,
            pair_shrinkage=self.pair_shrinkage,
            calibration_shrinkage=10.0,
            shortlist=self.shortlist,
            floor=0.4,
        )
        self.ranker_, _ = fit_ranker(inputs, labels, settings)

    def _predict(self, features: csr_array) -> Prediction:
        ranking = self.ranker_.rank(self.dense_.transform(features / np.float32(self.length_)))
        return Prediction(ranking.merits, ranking.assigned, ranking.probabilities)

    def predict_proba(self, X: MatrixLike) -> NDArray[Any]:
        """Each topic's calibrated probability; for classes, the relevances, which sum to 1."""
        prediction = self.rank(X)
        if self.multilabel_:
            return prediction.confidences.clip(1e-7, 1 - 1e-7)
        return prediction.scores.clip(0)

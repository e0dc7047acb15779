"""A dense representation for any sparse matrix: two scores for each topic, and latent columns."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from rubricator.classifier.learning.labels import Labels
from rubricator.classifier.learning.sparse import (
    Linear,
    SparseSettings,
    fit_latent,
    fit_linear,
    out_of_fold_scores,
)
from rubricator.classifier.ranking.arrays import Floats, floats

#: With fewer, the held-out scores are visibly weaker than those that new documents will get.
FOLDS = 10
#: The spread of a latent column, where a score's is 1. There are more of them, and they say less.
LATENT_SPREAD = 0.7


@dataclass(frozen=True, slots=True, eq=False)
class DenseMap:
    scorers: tuple[Linear, ...]
    latent: Floats  # (features, dimensions)
    #: One factor for each scorer's block of columns, and one for the latent block.
    scales: tuple[float, ...]

    def transform(self, features: csr_array) -> Floats:
        scores = [scorer.scores(features) for scorer in self.scorers]
        return _joined([*scores, _direction(features, self.latent)], self.scales)


def fit_dense(
    features: csr_array, labels: Labels, cost: float, dimensions: int, seed: int
) -> tuple[DenseMap, Floats]:
    """The map, and the training rows as new documents would look under it.

    The first block of scores is a focused SVM's, which finds the few words that give a topic
    away. The second is ridge regression's, which spreads its weight over many.
    """
    ridge = SparseSettings(cost=cost, hinge=False, seed=seed)
    kinds = replace(ridge, hinge=True, focus=True), ridge
    latent = fit_latent(features, dimensions, seed)
    blocks = [out_of_fold_scores(features, labels, kind, FOLDS) for kind in kinds]
    blocks.append(_direction(features, latent))
    scales = tuple(
        spread / _spread(block) for spread, block in zip((1, 1, LATENT_SPREAD), blocks, strict=True)
    )
    scorers = tuple(fit_linear(features, labels, kind) for kind in kinds)
    return DenseMap(scorers, latent, scales), _joined(blocks, scales)


def _direction(features: csr_array, latent: Floats) -> Floats:
    # The latent space holds more of the rows that made it than of new ones, so length misleads.
    columns = features @ latent
    return floats(columns / np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-12))


def _spread(block: Floats) -> float:
    return max(float(np.sqrt(block.var(axis=0).mean())), 1e-3) if block.size else 1.0


def _joined(blocks: list[Floats], scales: tuple[float, ...]) -> Floats:
    return floats(np.hstack([block * scale for block, scale in zip(blocks, scales, strict=True)]))

"""A dense representation for any sparse matrix: three scores a topic, and latent columns."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.sparse import (
    Linear,
    SparseSettings,
    fit_centroids,
    fit_latent,
    fit_linear,
    unit_length,
)

#: With fewer, the held-out scores are visibly weaker than those that new documents will get.
FOLDS = 10
#: This share of the latent columns, the strongest, also make a coarse block of their own.
COARSE_SHARE = 0.2
#: The spread of a column in each block: the three of scores, the coarse and the whole latent one.
_SPREADS = (1.0, 1.0, 1.0, 1.0, 0.7)


@dataclass(frozen=True, slots=True, eq=False)
class DenseMap:
    scorer: Linear  # (features, 3k)
    latent: Floats  # (features, dimensions)
    scales: Floats

    def transform(self, features: csr_array) -> Floats:
        blocks = [self.scorer.scores(features), *_directions(features, self.latent)]
        return floats(np.hstack(blocks) * self.scales)


def fit_dense(
    features: csr_array, labels: Labels, cost: float, dimensions: int, seed: int
) -> tuple[DenseMap, Floats]:
    """The map, and the training rows as new documents would look under it."""
    settings, topics = SparseSettings(cost=cost, seed=seed), labels.targets.shape[1]
    scores = np.empty((len(labels), 3 * topics), np.float32)
    for kept, held in labels.folds(FOLDS, seed):
        scores[held] = _fit_scorer(features, labels, settings, kept).scores(features[held])
    latent = fit_latent(features, dimensions, seed)
    blocks = [*np.hsplit(scores, 3), *_directions(features, latent)]
    scales = floats(np.concatenate(list(map(_scales, blocks, _SPREADS))))
    scorer = _fit_scorer(features, labels, settings, np.arange(len(labels)))
    return DenseMap(scorer, latent, scales), floats(np.hstack(blocks) * scales)


def _fit_scorer(
    features: csr_array, labels: Labels, settings: SparseSettings, rows: Rows
) -> Linear:
    """A focused SVM finds the few words that give a topic away, a centroid needs only an example
    or two, and ridge regression spreads its weight over many words."""
    scorers = (
        fit_linear(features, labels, replace(settings, focus=True), rows),
        fit_centroids(features[rows], labels.take(rows)),
        fit_linear(features, labels, replace(settings, hinge=False), rows),
    )
    return Linear(
        np.hstack([scorer.weights for scorer in scorers]),
        np.hstack([scorer.bias for scorer in scorers]),
    )


def _directions(features: csr_array, latent: Floats) -> list[Floats]:
    # The latent space holds more of the rows that made it than of new ones, so length misleads.
    columns = features @ latent
    coarse = columns[:, : int(COARSE_SHARE * columns.shape[1])]
    return [unit_length(coarse, axis=1), unit_length(columns, axis=1)]


def _scales(block: Floats, spread: float) -> Floats:
    """One factor for a whole block: whitening single columns would raise the noisy ones."""
    variance = block.var(axis=0).sum() / max(block.shape[1], 1)
    return np.full(block.shape[1], spread / max(np.sqrt(variance), 1e-3), np.float32)

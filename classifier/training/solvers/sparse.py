"""The sparse stage: linear maps from many features to a few dense columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.training.solvers.labels import Labels, Rows

#: The main directions of a corpus are plain from this many rows.
LATENT_SAMPLE = 20_000


@dataclass(frozen=True, slots=True)
class SparseSettings:
    #: The C of a support vector machine; the default suits rows of unit length.
    cost: float = 1.0
    #: Squared hinge loss. Without it, ridge regression on targets of -1 and 1.
    hinge: bool = True
    #: Penalise a feature less for the topics that its presence tells apart; see `_freedoms`.
    #: It helps where a few words give a topic away, and takes about twice the time.
    focus: bool = False
    epochs: int = 8
    seed: int = 0


DEFAULTS = SparseSettings()


@dataclass(frozen=True, slots=True, eq=False)
class Linear:
    weights: Floats  # (features, k)
    bias: Floats  # (k,)

    def scores(self, features: csr_array) -> Floats:
        return floats(features @ self.weights + self.bias)


def fit_linear(
    features: csr_array,
    labels: Labels,
    settings: SparseSettings = DEFAULTS,
    rows: Rows | None = None,
) -> Linear:
    """One linear scorer for each topic, from all rows or from `rows`. A margin is at ±1."""
    if features.shape[0] != len(labels):
        raise ValueError(f"{features.shape[0]} rows of features, but {len(labels)} of labels")
    rows = np.arange(len(labels)) if rows is None else rows
    topics = labels.targets.shape[1]
    model = Linear(np.zeros((features.shape[1], topics), np.float32), np.zeros(topics, np.float32))
    matrix = features.indptr, features.indices, floats(features.data)
    focus = settings.focus and features.shape[1]
    freedoms = _freedoms(features[rows], labels.take(rows)) if focus else model.weights[:0]
    duals = np.zeros_like(labels.targets)
    random = np.random.default_rng(settings.seed)
    for _ in range(settings.epochs):
        _descend(
            matrix,
            random.permutation(rows),
            labels.targets,
            labels.weights,
            float(settings.cost),
            settings.hinge,
            freedoms,
            duals,
            model.weights,
            model.bias,
        )
    return model


def out_of_fold_scores(
    features: csr_array, labels: Labels, settings: SparseSettings = DEFAULTS, folds: int = 5
) -> Floats:
    """Each row's scores from a fit that never saw its group: what new documents will look like."""
    scores = np.empty_like(labels.targets)
    for kept, held in labels.folds(folds, settings.seed):
        scores[held] = fit_linear(features, labels, settings, kept).scores(features[held])
    return scores


def fit_centroids(features: csr_array, labels: Labels) -> Linear:
    """For rows of unit length, a score is the cosine with the mean of the topic's rows."""
    centroids = unit_length(features.T @ (labels.weights * labels.targets), axis=0)
    return Linear(centroids, np.zeros(centroids.shape[1], np.float32))


def unit_length(vectors: Floats, axis: int) -> Floats:
    return floats(vectors / np.maximum(np.linalg.norm(vectors, axis=axis, keepdims=True), 1e-12))


def fit_latent(features: csr_array, dimensions: int, seed: int = 0) -> Floats:
    """Latent semantic analysis, by randomised SVD: a map of (features, at most `dimensions`)."""
    random = np.random.default_rng(seed)
    sample = features[random.permutation(features.shape[0])[:LATENT_SAMPLE]].astype(np.float32)
    width = min(dimensions + 10, *sample.shape)
    basis = random.standard_normal((sample.shape[0], width), np.float32)
    for _ in range(3):
        basis = linalg.qr(sample @ (sample.T @ basis), mode="economic")[0]
    directions = sample.T @ basis
    energies, rotation = np.linalg.eigh((directions.T @ directions).astype(np.float64))
    strongest = np.flatnonzero(energies > 1e-5 * energies[-1])[::-1][:dimensions]
    return floats(directions @ floats(rotation[:, strongest] / np.sqrt(energies[strongest])))


def _freedoms(features: csr_array, labels: Labels) -> Floats:
    """The prior variance of each weight: the size of its smoothed log-count ratio.

    After Wang and Manning, "Baselines and Bigrams", ACL 2012. Each topic's are scaled to leave
    its rows about as long as they were, so that `cost` means the same.
    """
    positive = labels.weights * labels.targets
    negative = labels.weights - positive
    odds = (negative.sum(axis=0) + 0.5) / (positive.sum(axis=0) + 0.5)
    present = (features != 0).astype(np.float32).T
    ratios = (present @ positive + 1) * odds / (present @ negative + odds)
    freedoms = np.abs(np.log(ratios)) + np.float32(0.05)
    energy = features.power(2).T @ (positive + np.float32(1 / len(labels))) + np.float32(1e-12)
    return floats(freedoms * (energy.sum(axis=0) / (energy * freedoms).sum(axis=0)))


#: The bias is the weight of a constant feature with this square. Were it as long as a whole row,
#: every step would jolt all other rows' scores and descent would need many more epochs.
_BIAS_SQUARE = 0.1


@compiled
def _descend(
    matrix: tuple[NDArray[Any], NDArray[Any], Floats],
    order: Rows,
    targets: Floats,
    cell_weights: Floats,
    cost: float,
    hinge: bool,
    freedoms: Floats,
    duals: Floats,
    weights: Floats,
    bias: Floats,
) -> None:
    """An epoch of dual coordinate descent (Hsieh et al., ICML 2008), all topics at each row."""
    starts, columns, values = matrix
    topics = len(bias)
    scores, steps = np.empty(topics, np.float32), np.empty(topics, np.float32)
    squares, even = np.empty(topics, np.float32), np.ones((1, topics), np.float32)
    focus = len(freedoms) > 0
    freedoms = freedoms if focus else even
    for row in order:
        for k in range(topics):
            scores[k], squares[k] = bias[k], _BIAS_SQUARE
        for entry in range(starts[row], starts[row + 1]):
            value, line = values[entry], weights[columns[entry]]
            free = freedoms[columns[entry] if focus else 0]
            for k in range(topics):
                scores[k] += value * line[k]
                squares[k] += value * value * free[k]
        for k in range(topics):
            target, old = targets[row, k], duals[row, k]
            scale = 2.0 * cost * cell_weights[row, k]
            slope = scale * (2.0 * target - 1.0 - scores[k]) - old
            new = old + slope / (scale * squares[k] + 1.0)
            # Only a certain label may be overshot for free; a soft one is a value to hit.
            if hinge and ((target == 1 and new < 0) or (target == 0 and new > 0)):
                new = 0.0
            duals[row, k], steps[k] = new, new - old
            bias[k] += _BIAS_SQUARE * steps[k]
        for entry in range(starts[row], starts[row + 1]):
            value, line = values[entry], weights[columns[entry]]
            free = freedoms[columns[entry] if focus else 0]
            for k in range(topics):
                line[k] += value * steps[k] * free[k]

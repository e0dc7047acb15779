"""Fitting a URL classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.model.url_classifier import SHAPE_INPUTS, UrlClassifier, summed_grams
from rubricator.classifier.training.solvers.heads import HeadSettings, fit_heads
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.sparse import SparseSettings, fit_linear
from rubricator.classifier.training.url_grams import gram_matrix

#: Log-odds bounds that bound nothing.
UNBOUNDED = 100.0


@dataclass(frozen=True, slots=True)
class UrlSettings:
    rows: int = 1 << 16
    sparse: SparseSettings = field(default_factory=lambda: SparseSettings(cost=0.5, epochs=5))
    heads: HeadSettings = field(
        default_factory=lambda: HeadSettings(hidden=0, decay=3, dropout=0, epochs=4)
    )
    folds: int = 3
    #: Topics that only the host can prove. A path may name any site, or be an article about one.
    host_only: tuple[str, ...] = ()


def fit_urls(
    urls: Sequence[str],
    labels: Labels,
    topics: tuple[str, ...],
    hosts: HostTable,
    settings: UrlSettings,
    head_weights: Floats | None = None,
) -> tuple[UrlClassifier, Floats]:
    """The classifier, which lists no host yet, and each URL's log-odds as if it were new.

    `head_weights` replace the labels' own in the heads, and so set how common each topic is
    taken to be.
    """
    matrix, k = gram_matrix(urls, hosts, settings.rows), len(topics)
    inputs = np.empty((len(urls), 2 * k + SHAPE_INPUTS), np.float32)
    for kept, held in labels.folds(settings.folds):
        grams = _fit_grams(matrix, labels, settings.sparse, kept)
        inputs[held] = summed_grams([urls[row] for row in held], hosts, *grams)[0]
    head_labels = labels if head_weights is None else labels.reweighted(head_weights)
    ignored = [k + topics.index(topic) for topic in settings.host_only]
    inputs[:, ignored] = 0
    heads = fit_heads(inputs, head_labels, settings.heads)
    used = np.ones((inputs.shape[1], 1), np.float32)
    used[ignored] = 0
    heads = replace(heads, linear=heads.linear * used, hidden=heads.hidden * used)
    classifier = UrlClassifier(
        topics,
        hosts,
        *_fit_grams(matrix, labels, settings.sparse, None),
        heads,
        listings=floats([[[-UNBOUNDED] * k, [UNBOUNDED] * k]]),
        cuts=np.zeros(k, np.float32),
    )
    return classifier, heads.logits(inputs)


def _fit_grams(
    matrix: csr_array, labels: Labels, settings: SparseSettings, rows: Rows | None
) -> tuple[NDArray[np.int8], Floats]:
    weights = fit_linear(matrix, labels, settings, rows).weights
    scales = floats(np.abs(weights).max(axis=0, initial=1e-12) / 127)
    return np.rint(weights / scales).astype(np.int8), scales

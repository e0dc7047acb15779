"""Fitting a whole `Ranker`: heads first, then all that rests on their out-of-fold logits."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.model.ranking.heads import Heads
from rubricator.classifier.model.ranking.ranker import MAX_LOGIT, Ranker
from rubricator.classifier.training.solvers.heads import HeadSettings, fit_heads
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.logistic import fit_calibration, fit_pairs
from rubricator.classifier.training.solvers.threshold import fit_threshold, rescale_threshold

#: The shortcut saves nothing worth having below this many topics, and could cut off true ones.
LEAST_SHORTLIST = 8


@dataclass(frozen=True, slots=True)
class RankerSettings:
    heads: HeadSettings = field(default_factory=HeadSettings)
    folds: int = 4
    #: How hard the pair classifiers are drawn towards what the heads imply.
    pair_shrinkage: float = 10.0
    calibration_shrinkage: float = 2.0
    #: The share of topics that the vote lets through; 1 turns the shortcut off.
    shortlist: float = 1 / 3
    #: The threshold decides the topics whose calibrated probability lies between these.
    floor: float = 0.35
    ceiling: float = 0.6
    #: This many last topics stay out of the ranking, and are assigned from a probability of 1/2.
    unranked: int = 0


DEFAULTS = RankerSettings()


def shortlist_size(topics: int, share: float) -> int:
    return max(LEAST_SHORTLIST, math.ceil(share * topics))


def fit_ranker(
    inputs: NDArray[Any],
    labels: Labels,
    settings: RankerSettings = DEFAULTS,
    tuning_weights: ArrayLike | None = None,
) -> tuple[Ranker, Floats]:
    """The ranker, and the out-of-fold logits, from which `rank_logits` gives held-out results.

    `tuning_weights` replace the labels' own for the pairs, the threshold and the calibration.
    """
    logits = out_of_fold_logits(inputs, labels, settings.heads, settings.folds)
    heads = fit_heads(inputs, labels, settings.heads)
    tuning = labels if tuning_weights is None else labels.reweighted(tuning_weights)
    return tune_ranker(heads, logits, tuning, settings), logits


def out_of_fold_logits(
    inputs: NDArray[Any], labels: Labels, settings: HeadSettings, folds: int
) -> Floats:
    logits = np.empty_like(labels.targets)
    for kept, held in labels.folds(folds, settings.seed):
        logits[held] = fit_heads(inputs, labels, settings, kept).logits(inputs[held])
    return logits


def tune_ranker(
    heads: Heads, logits: Floats, labels: Labels, settings: RankerSettings = DEFAULTS
) -> Ranker:
    """Fit pairs, threshold and calibration on logits of rows that their heads never saw."""
    known = labels.weights.any(axis=1)
    logits, labels = logits[known].clip(-MAX_LOGIT, MAX_LOGIT), labels.take(known)
    ranked = logits.shape[1] - settings.unranked
    rivals = labels.topics(slice(ranked))
    pairs, counts = fit_pairs(logits[:, :ranked], rivals, settings.pair_shrinkage)
    bounds = np.full((2, logits.shape[1]), 0.5, np.float32)
    if ranked > 1:
        bounds[:, :ranked] = [[settings.floor], [settings.ceiling]]
    uncut = Ranker(
        heads,
        pairs,
        counts,
        threshold=np.zeros(ranked + 1, np.float32),
        calibration=fit_calibration(logits, labels, settings.calibration_shrinkage),
        bounds=bounds,
        shortlist=shortlist_size(ranked, settings.shortlist),
    )
    held = uncut.rank_logits(logits)
    threshold = fit_threshold(held.relevances[:, :ranked], rivals)
    return replace(uncut, threshold=rescale_threshold(threshold, bounds, held, labels))

"""Logits -> pair probabilities -> votes -> relevances -> threshold -> assigned topics."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats, floats, freeze
from rubricator.classifier.compiled import compiled
from rubricator.classifier.model.ranking.heads import Heads
from rubricator.classifier.model.ranking.rao_kupper import compare

#: Beyond this a logit says nothing more, and its exponential would leave float32's range.
MAX_LOGIT = 30.0
_ARRAYS = ("pairs", "pair_counts", "threshold", "calibration", "bounds")


class Ranking(NamedTuple):
    """Each array is (k,) for one document and (n, k) for several."""

    probabilities: Floats
    assigned: NDArray[np.bool_]
    #: Sort by this. It is the relevance where positive; see `rao_kupper.compare`.
    merits: Floats

    @property
    def relevances(self) -> Floats:
        return np.maximum(self.merits, np.float32(0))


@dataclass(frozen=True, slots=True, eq=False)
class Ranker:
    """The first r of the k topics compete in pairs. Any others answer to their bounds alone.

    With z the logits and q their sigmoids, the log-odds of "k and not j, given k or j" is
    ``pairs[0, k, j] + pairs[1, k, j] log q_k + pairs[2, k, j] z_j``. Independent topics
    would have the weights 0, 1 and -1.
    """

    heads: Heads
    pairs: Floats  # (3, r, r)
    pair_counts: Floats  # (r, r)
    #: Weights on the relevances, then the intercept.
    threshold: Floats  # (r + 1,)
    #: Intercepts and slopes on the logits.
    calibration: Floats  # (2, k)
    #: Floors and ceilings on the calibrated probability; the threshold decides between them.
    #: Relevances sum to 1, so a document about nothing still has a winner (hence the floor),
    #: and each of four certain topics has only a quarter (hence the ceiling).
    bounds: Floats  # (2, k)
    #: How many topics, those with most votes, get a relevance.
    shortlist: int

    def __post_init__(self) -> None:
        freeze(self)
        k, r = len(self.heads.bias), len(self.pair_counts)
        shapes = [getattr(self, name).shape for name in _ARRAYS]
        if shapes != [(3, r, r), (r, r), (r + 1,), (2, k), (2, k)] or r > k or self.shortlist < 1:
            raise ValueError("the arrays of the ranker do not fit together")

    def to_arrays(self) -> dict[str, Floats]:
        own = {name: getattr(self, name) for name in _ARRAYS}
        return {**self.heads.to_arrays(), **own, "shortlist": floats([self.shortlist])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        own = {name: arrays[name] for name in _ARRAYS}
        return cls(Heads.from_arrays(arrays), **own, shortlist=int(arrays["shortlist"][0]))

    def rank(self, vectors: NDArray[Any]) -> Ranking:
        """Rank one vector (d,) or several (n, d)."""
        return self.rank_logits(self.heads.logits(vectors))

    def rank_logits(self, logits: NDArray[Any]) -> Ranking:
        if logits.shape[-1] != len(self.heads.bias):
            raise ValueError(f"expected {len(self.heads.bias)} logits, got {logits.shape[-1]}")
        probabilities, assigned, merits = _rank(
            floats(logits if logits.ndim == 2 else logits[None]),
            self.pairs,
            self.pair_counts,
            self.threshold,
            self.calibration,
            self.bounds,
            self.shortlist,
        )
        if logits.ndim == 2:
            return Ranking(probabilities, assigned, merits)
        return Ranking(probabilities[0], assigned[0], merits[0])


@compiled
def _sigmoid(logit: float) -> float:
    return 1.0 / (1.0 + math.exp(-logit))


@compiled
def assign(
    merits: Floats, probabilities: Floats, threshold: Floats, bounds: Floats
) -> NDArray[np.bool_]:
    """Each row's topics: those above its threshold and their floor, or above their ceiling."""
    assigned = np.empty(merits.shape, np.bool_)
    ranked = len(threshold) - 1
    for row in range(len(merits)):
        cut = threshold[ranked]
        for k in range(ranked):
            cut += threshold[k] * max(merits[row, k], 0.0)
        for k in range(merits.shape[1]):
            probability = probabilities[row, k]
            above = merits[row, k] > max(cut, 0.0) and probability >= bounds[0, k]
            assigned[row, k] = above or probability > bounds[1, k]
    return assigned


@compiled
def _rank(
    logits: Floats,
    pairs: Floats,
    counts: Floats,
    threshold: Floats,
    calibration: Floats,
    bounds: Floats,
    shortlist: int,
) -> tuple[Floats, NDArray[np.bool_], Floats]:
    ranked, topics = len(counts), logits.shape[1]
    probabilities = np.empty(logits.shape, np.float32)
    merits = np.zeros(logits.shape, np.float32)
    z, q = np.empty(topics, np.float32), np.empty(ranked, np.float32)
    margins = np.empty((ranked, ranked), np.float32)
    for row in range(len(logits)):
        for k in range(topics):
            z[k] = min(max(logits[row, k], -MAX_LOGIT), MAX_LOGIT)
            probabilities[row, k] = _sigmoid(calibration[0, k] + calibration[1, k] * z[k])
        for k in range(ranked):
            q[k] = _sigmoid(z[k])
            log_q = np.float32(math.log(q[k]))
            for j in range(ranked):
                margins[k, j] = pairs[0, k, j] + pairs[1, k, j] * log_q + pairs[2, k, j] * z[j]
        compare(margins, counts, q, shortlist, merits[row])
    return probabilities, assign(merits, probabilities, threshold, bounds), merits

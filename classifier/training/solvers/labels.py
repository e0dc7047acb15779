"""What is known of each training row's topics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rubricator.classifier.arrays import Floats, floats

Rows = NDArray[np.intp]


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    #: (n, k), from 0 to 1.
    targets: Floats
    #: (n, k). An ordinary example counts 1. Zero means unknown: a missing label is no negative.
    weights: Floats
    #: (n,). Rows of one group, such as the pages of a site, never sit on both sides of a fold.
    groups: Rows

    @classmethod
    def of(
        cls, targets: ArrayLike, weights: ArrayLike = 1.0, groups: ArrayLike | None = None
    ) -> Self:
        """`weights` is a number, one for each row, or one for each cell."""
        cells = floats(targets)
        if cells.ndim != 2 or not ((cells >= 0) & (cells <= 1)).all():
            raise ValueError("targets must be a matrix of values from 0 to 1")
        ids = np.arange(len(cells)) if groups is None else np.unique_inverse(np.asarray(groups))[1]
        if ids.shape != (len(cells),):
            raise ValueError("groups must have one entry for each row")
        return cls(cells, _cell_weights(weights, cells.shape), ids)

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: NDArray[Any] | slice) -> "Labels":
        return Labels(self.targets[rows], self.weights[rows], self.groups[rows])

    def topics(self, columns: NDArray[Any] | slice) -> "Labels":
        targets, weights = self.targets[:, columns], self.weights[:, columns]
        return Labels(floats(targets), floats(weights), self.groups)

    def reweighted(self, weights: ArrayLike) -> "Labels":
        return Labels(self.targets, _cell_weights(weights, self.targets.shape), self.groups)

    def folds(self, count: int, seed: int = 0) -> Iterator[tuple[Rows, Rows]]:
        """Yield (kept, held out) rows, with each rare topic spread over the folds.

        There are fewer folds where there are fewer groups. A lone group is split by rows,
        and a lone row is both kept and held out.
        """
        groups = np.unique_inverse(self.groups)[1]
        if groups.max() == 0:
            groups = np.arange(len(self))
        present = (self.targets > 0.5) & (self.weights > 0)
        rarity = np.argsort(np.argsort(present.sum(axis=0))).astype(np.int32)
        rarest = np.full(groups.max() + 1, len(rarity))
        np.minimum.at(rarest, groups, np.where(present, rarity, len(rarity)).min(axis=1))
        dealt = np.lexsort((np.random.default_rng(seed).random(len(rarest)), rarest))
        fold_of_row = (np.argsort(dealt) % count)[groups]
        for fold in range(min(count, len(rarest))):
            held = np.flatnonzero(fold_of_row == fold)
            yield (np.flatnonzero(fold_of_row != fold) if len(self) > 1 else held), held


def _cell_weights(weights: ArrayLike, shape: tuple[int, ...]) -> Floats:
    given = np.asarray(weights, np.float32)
    if not (np.isfinite(given) & (given >= 0)).all():
        raise ValueError("weights must be finite and not negative")
    return np.broadcast_to(given[:, None] if given.ndim == 1 else given, shape).copy()

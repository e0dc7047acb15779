"""Matrices kept in a byte a cell, of which a document sums a few rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.features.prefetch import AHEAD, prefetch


class ByteRows(NamedTuple):
    cells: NDArray[np.int8]
    #: What 1 stands for in each row.
    scales: Floats

    @classmethod
    def of(cls, matrix: NDArray[Any]) -> "ByteRows":
        scales = floats(np.abs(matrix).max(axis=1, initial=1e-12) / 127)
        return cls(np.rint(matrix / scales[:, None]).astype(np.int8, order="C"), scales)

    def take(self, rows: NDArray[Any]) -> Floats:
        return floats(self.cells[rows] * self.scales[rows, None])

    def weighted_sum(self, rows: Ints, weights: Floats) -> Floats:
        """Rows numbered -1 are left out."""
        return _weighted_sum(self.cells, self.scales, rows, weights)

    def shares(self, rows: Ints, weights: Floats, direction: Floats) -> Floats:
        """What each of `rows` adds to the product of that sum and `direction`."""
        return _shares(self.cells, self.scales, rows, weights, direction)


@compiled
def _weighted_sum(cells: NDArray[np.int8], scales: Floats, rows: Ints, weights: Floats) -> Floats:
    total = np.zeros(cells.shape[1], np.float32)
    for entry in range(len(rows)):
        row, later = rows[entry], rows[min(entry + AHEAD, len(rows) - 1)]
        prefetch(cells, later * len(total))
        prefetch(scales, later)
        if row >= 0:
            weight = weights[entry] * scales[row]
            for column in range(len(total)):
                total[column] += weight * np.float32(cells[row, column])
    return total


@compiled
def _shares(
    cells: NDArray[np.int8], scales: Floats, rows: Ints, weights: Floats, direction: Floats
) -> Floats:
    shares = np.zeros(len(rows), np.float32)
    for entry in range(len(rows)):
        row, product = rows[entry], np.float32(0)
        if row >= 0:
            for column in range(cells.shape[1]):
                product += direction[column] * np.float32(cells[row, column])
            shares[entry] = product * weights[entry] * scales[row]
    return shares

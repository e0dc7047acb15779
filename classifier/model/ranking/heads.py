"""Per-topic heads: a dense vector to one log-odds for each topic."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats, floats, freeze
from rubricator.classifier.compiled import compiled


@dataclass(frozen=True, slots=True, eq=False)
class Heads:
    """``x @ linear + bias + relu(x @ hidden + hidden_bias) @ output``, with h >= 0 hidden units."""

    linear: Floats  # (d, k)
    bias: Floats  # (k,)
    hidden: Floats  # (d, h)
    hidden_bias: Floats  # (h,)
    output: Floats  # (h, k)

    def __post_init__(self) -> None:
        freeze(self)
        (inputs, topics), units = self.linear.shape, len(self.hidden_bias)
        shapes = self.bias.shape, self.hidden.shape, self.output.shape
        if shapes != ((topics,), (inputs, units), (units, topics)):
            raise ValueError("the arrays of the heads do not fit together")

    def to_arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def logits(self, vectors: NDArray[Any]) -> Floats:
        """Map (d,) to (k,), or (n, d) to (n, k)."""
        if vectors.shape[-1] != len(self.linear):
            raise ValueError(f"expected {len(self.linear)} inputs, got {vectors.shape[-1]}")
        rows = floats(vectors if vectors.ndim == 2 else vectors[None])
        logits = _logits(rows, self.linear, self.bias, self.hidden, self.hidden_bias, self.output)
        return logits if vectors.ndim == 2 else logits[0]

    def slopes(self, vector: NDArray[Any]) -> Floats:
        """How each input moves each logit near this vector: (d, k)."""
        active = vector @ self.hidden + self.hidden_bias > 0
        return floats(self.linear + self.hidden[:, active] @ self.output[active])


@compiled
def _add_product(total: Floats, vector: Floats, matrix: Floats) -> None:
    for i in range(len(vector)):
        value = vector[i]
        if value != 0:
            for j in range(len(total)):
                total[j] += value * matrix[i, j]


@compiled
def _logits(
    rows: Floats, linear: Floats, bias: Floats, hidden: Floats, hidden_bias: Floats, output: Floats
) -> Floats:
    # Loops, not BLAS: its thread pool costs more than one small product and dislikes forking.
    logits = np.empty((len(rows), len(bias)), np.float32)
    units = np.empty(len(hidden_bias), np.float32)
    for row in range(len(rows)):
        for topic in range(len(bias)):
            logits[row, topic] = bias[topic]
        for unit in range(len(units)):
            units[unit] = hidden_bias[unit]
        _add_product(logits[row], rows[row], linear)
        _add_product(units, rows[row], hidden)
        for unit in range(len(units)):
            units[unit] = max(units[unit], np.float32(0))
        _add_product(logits[row], units, output)
    return logits

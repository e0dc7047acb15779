"""The array types that compiled code sees."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


def floats(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float32)


def freeze(parameters: Any) -> None:
    """Make a dataclass's arrays read-only float32, copying none that is float32 already.

    Numba compiles a function once more for read-only arguments. This way fitted and
    loaded parameters share one compilation.
    """
    for field in fields(parameters):
        value = getattr(parameters, field.name)
        if isinstance(value, np.ndarray):
            view = floats(value).view()
            view.flags.writeable = False
            object.__setattr__(parameters, field.name, view)

"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums let loops vectorise; infinities and NaN keep their meaning.
_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and let other threads run meanwhile."""
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_ARITHMETIC, error_model="numpy")
    return cast(Function, compile_(function))

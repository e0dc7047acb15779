"""The one way in which inner loops are compiled.

numba caches machine code beside the source or, where that is read-only, in the user's cache
folder. The cache is only ever a help: without one, or with a full disk, code is compiled anew.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.cpython.hashing  # Defines symbols that cached code may need.
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums let loops vectorise; infinities and NaN keep their meaning.
_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}


class _QuickCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own method first imports its whole compiler, and SciPy's BLAS if it is installed.
        # Finished code needs only the runtime.
        rtsys.initialize(target_context)  # type: ignore[no-untyped-call]
        with suppress(OSError):
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # numba watches only the function's own file, so an upgrade could leave stale code.
        key = super()._index_key(sig, codegen)  # type: ignore[no-untyped-call]
        return key, _inlined(self._py_func, seen=set())


def _inlined(function: Any, seen: set[Any]) -> tuple[Any, ...]:
    """The constants and compiled functions that are built into a function's machine code."""
    seen.add(function)
    found: list[Any] = [zlib.crc32(Path(function.__code__.co_filename).read_bytes())]
    for value in map(function.__globals__.get, function.__code__.co_names):
        if isinstance(value, int | float | str | bytes):
            found.append(repr(value))
        elif isinstance(value, Dispatcher) and value.py_func not in seen:
            found.append(_inlined(value.py_func, seen))
    return tuple(found)


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and let other threads run meanwhile."""
    dispatcher: Any = numba.njit(nogil=True, fastmath=_ARITHMETIC, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder can be written to.
        dispatcher._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)

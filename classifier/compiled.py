"""How inner loops are compiled: `compiled` for what Python calls, `inner` for its helpers.

numba caches machine code beside the source or, where that is read-only, in the user's cache
folder. The cache is only ever a help: without one, or with a full disk, code is compiled anew.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numba.cpython.hashing  # Defines symbols that cached code may need.
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums let loops vectorise; infinities and NaN keep their meaning.
_ARITHMETIC = {"reassoc", "contract", "arcp", "nsz"}


class _QuickCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own method first imports its whole compiler, and SciPy's BLAS if it is installed.
        # Finished code needs only the runtime.
        rtsys.initialize(target_context)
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
    found: list[Any] = [_checksum(function.__code__.co_filename)]
    for value in _globals_of(function):
        if isinstance(value, int | float | str | bytes | np.generic):
            found.append(repr(value))
        elif isinstance(value, np.ndarray):
            found.append(zlib.crc32(value.tobytes()))
        elif isinstance(value, FunctionType) and value not in seen:
            found.append(_inlined(value, seen))
    return tuple(found)


def _globals_of(function: Any) -> Iterator[object]:
    """What it names, in its own module or as `module.name` in another of ours."""
    names = function.__code__.co_names
    for named in map(function.__globals__.get, names):
        ours = isinstance(named, ModuleType) and named.__name__.startswith("rubricator.")
        for value in map(vars(named).get, names) if ours else (named,):
            yield value.py_func if isinstance(value, Dispatcher) else value


@cache
def _checksum(path: str) -> int:
    """First taken on import: the file may be upgraded before its code is compiled."""
    return zlib.crc32(Path(path).read_bytes())


def inner(function: Function) -> Function:
    """Compile into the callers. It may allocate nothing, and so need count no references.

    Counting them is an atomic step for each array passed, which costs more than a short helper.
    """
    _checksum(function.__code__.co_filename)
    register_jitable(_nrt=False, error_model="numpy")(function)
    return function


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and let other threads run meanwhile."""
    _checksum(function.__code__.co_filename)
    dispatcher: Any = numba.njit(nogil=True, fastmath=_ARITHMETIC, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder can be written to.
        dispatcher._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)

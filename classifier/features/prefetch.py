"""Asking for memory before it is needed.

A model's tables are far larger than the processor's cache, and a document reads them at random.
Asked for together, many cells arrive in the time of one.
"""

from typing import Any

import numba.core.cgutils
import numpy as np
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

#: A loop asks for what it will need this many steps on.
AHEAD = 12


def prefetch(array: NDArray[Any], cell: int | np.integer) -> None:
    """`cell` counts through the whole array. It is only a hint, and may be out of range."""


def _call_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cgutils: Any = numba.core.cgutils
    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    pointer, flag = cgutils.voidptr_t, cgutils.int32_t
    prototype = cgutils.ir.FunctionType(cgutils.ir.VoidType(), [pointer, flag, flag, flag])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], prototype)
    address = builder.bitcast(builder.gep(first, [arguments[1]]), pointer)
    to_read, into_every_cache, as_data = flag(0), flag(3), flag(1)
    builder.call(hint, [address, to_read, into_every_cache, as_data])
    return context.get_dummy_value()


def _type_prefetch(context: Any, array: Any, cell: Any) -> Any:
    return types.none(array, types.intp), _call_prefetch


_prefetch: Any = intrinsic(_type_prefetch)
_UNCOUNTED: Any = {"_nrt": False}
overload(prefetch, jit_options=_UNCOUNTED)(
    lambda array, cell: lambda array, cell: _prefetch(array, cell)
)

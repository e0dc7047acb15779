"""Small steps over UTF-8 bytes, for the compiled readers.

Compiled code checks no bounds. Every function here and in its users takes a position and an
`end`, and reads nothing at or past `end`; the fuzzer runs them uncompiled to hold them to that.
"""

from collections.abc import Iterable
from typing import Any

import numba.core.cgutils
import numpy as np
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from rubricator.classifier.compiled import inner

EMPTY_KEY = 1


def find(data: bytes, byte: int, start: int, end: int) -> int:
    """Where the byte next occurs, or `end`."""
    found = data.find(byte, start, end)
    return end if found < 0 else found


def _call_memchr(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cgutils: Any = numba.core.cgutils
    data, byte, start, end = arguments
    first = context.make_array(signature.args[0])(context, builder, data).data
    pointer, index = cgutils.voidptr_t, cgutils.intp_t
    prototype = cgutils.ir.FunctionType(pointer, [pointer, cgutils.int32_t, index])
    memchr = cgutils.get_or_insert_function(builder.module, prototype, "memchr")
    size = builder.select(builder.icmp_signed("<", start, end), builder.sub(end, start), index(0))
    found = builder.call(memchr, [builder.gep(first, [start]), byte, size])
    offset = builder.sub(builder.ptrtoint(found, index), builder.ptrtoint(first, index))
    return builder.select(cgutils.is_null(builder, found), end, offset)


def _type_memchr(context: Any, data: Any, byte: Any, start: Any, end: Any) -> Any:
    return types.intp(data, types.int32, types.intp, types.intp), _call_memchr


# Most of a page is script and attribute values, which libc skips many bytes at a time.
_memchr: Any = intrinsic(_type_memchr)
overload(find)(
    lambda data, byte, start, end: lambda data, byte, start, end: _memchr(data, byte, start, end)
)


@inner
def byte_at(data: bytes, at: int) -> int:
    """For the hottest loops: an unsigned index spares the test for a negative one."""
    return data[np.uint64(at)] + 0


@inner
def is_space(byte: int) -> bool:
    """White space as HTML defines it."""
    return byte <= 32 and (byte == 32 or byte == 10 or byte == 9 or byte == 13 or byte == 12)


@inner
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@inner
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inner
def mix(key: int, byte: int) -> int:
    """Add a byte to a name's key: the name itself up to seven bytes, then a negative hash.

    So no name can be made to pass for "script". Nothing overflows, which numba leaves undefined.
    """
    if 0 < key < 1 << 55:
        return key << 8 | byte
    return -1 - ((key ^ key >> 29) & (1 << 38) - 1 ^ byte) * 16777619


@inner
def mix_folded(key: int, byte: int) -> int:
    return mix(key, byte | 32 if 65 <= byte <= 90 else byte)


@inner
def key_between(data: bytes, start: int, end: int) -> int:
    """The key of a name in either letter case."""
    key = EMPTY_KEY
    for at in range(start, end):
        key = mix_folded(key, byte_at(data, at))
    return key


def key_of(name: str) -> int:
    key = EMPTY_KEY
    for byte in name.encode():
        key = mix(key, byte)
    return key


def table_of(entries: Iterable[tuple[str, int]], size: int) -> NDArray[np.int64]:
    """A hash table of (key, value) rows for `look_up`. The size is a prime."""
    keys, values = [0] * size, [0] * size
    for name, value in entries:
        key = key_of(name)
        row = abs(key) % size
        while keys[row]:
            row = (row + 1) % size
        keys[row], values[row] = key, value
    return np.column_stack([keys, values])


@inner
def look_up(table: NDArray[np.int64], key: int) -> int:
    """The key's value, or 0."""
    row = abs(key) % len(table)
    while table[row, 0] != 0 and table[row, 0] != key:
        row = (row + 1) % len(table)
    return int(table[row, 1])

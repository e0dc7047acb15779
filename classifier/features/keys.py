"""64-bit keys that stand for terms, and a compact table to look them up in.

Saved models hold these keys, so changing the hash changes the model format.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled

Keys = NDArray[np.uint64]
Ints = NDArray[np.int32]

EMPTY = np.uint64(0xCBF29CE484222325)


@compiled
def extend(state: np.uint64, letter: int | np.integer) -> np.uint64:
    """One step of FNV-1a."""
    return (state ^ np.uint64(letter)) * np.uint64(0x100000001B3)


@compiled
def finish(state: np.uint64) -> np.uint64:
    """Spread the state over all bits: both ends of a key are used to find it."""
    state = (state ^ (state >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))


@compiled
def key_of_letters(letters: NDArray[np.uint32], start: int, end: int) -> np.uint64:
    state = EMPTY
    for position in range(start, end):
        state = extend(state, letters[position])
    return finish(state)


def letters_of(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def key_of(text: str) -> int:
    return int(key_of_letters(letters_of(text), 0, len(text)))


class KeyTable(NamedTuple):
    """Numbers a set of keys from 0, in about five bytes each.

    A key's top 17 bits choose a bucket, and its low 32 bits are compared. So a key that
    is not in the table passes for one that is about once in two billion look-ups.
    """

    buckets: Ints
    tails: NDArray[np.uint32]

    @classmethod
    def of(cls, sorted_keys: Keys) -> "KeyTable":
        bucket_of_key = (sorted_keys >> _BUCKET_SHIFT).astype(np.int64)
        buckets = np.searchsorted(bucket_of_key, np.arange(_BUCKETS + 1))
        return cls(buckets.astype(np.int32), sorted_keys.astype(np.uint32))

    def check(self, size: int) -> None:
        """Compiled code follows these numbers without looking, so they must be in range."""
        ordered = len(self.buckets) == _BUCKETS + 1 and (np.diff(self.buckets) >= 0).all()
        if not (ordered and self.buckets[0] == 0 and self.buckets[-1] == len(self.tails) == size):
            raise ValueError("a table of keys is inconsistent")


_BUCKETS = 1 << 17
_BUCKET_SHIFT = np.uint64(64 - 17)


@compiled
def find(buckets: Ints, tails: NDArray[np.uint32], key: np.uint64) -> int:
    """The key's number, or -1."""
    bucket, tail = np.int64(key >> _BUCKET_SHIFT), np.uint32(key)
    for position in range(buckets[bucket], buckets[bucket + 1]):
        if tails[position] == tail:
            return position
    return -1

"""64-bit keys that stand for terms, and a compact table to look them up in.

Saved models hold these keys, so changing the hash changes the model format.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.features.prefetch import AHEAD, prefetch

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


@inner
def key_of_letters(letters: NDArray[np.uint32], start: int, end: int) -> np.uint64:
    state = EMPTY
    for position in range(start, end):
        state = extend(state, letters[np.uint64(position)])
    return finish(state)


@compiled
def _key_of_all(letters: NDArray[np.uint32]) -> np.uint64:
    return key_of_letters(letters, 0, len(letters))


def letters_of(text: str) -> NDArray[np.uint32]:
    # NumPy widens a string five times faster than the UTF-32 codec does.
    return np.frombuffer(np.array(text).data, np.uint32, len(text))


def key_of(text: str) -> int:
    return int(_key_of_all(letters_of(text)))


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
_USUAL_BUCKET = 4


@inner
def find(buckets: Ints, tails: NDArray[np.uint32], key: np.uint64) -> int:
    """The key's number, or -1."""
    bucket, tail = np.int64(key >> _BUCKET_SHIFT), np.uint32(key)
    start, end, found = buckets[bucket], buckets[bucket + 1], -1
    if end - start <= _USUAL_BUCKET <= len(tails) - start:
        # Without a branch: how full a bucket is cannot be predicted.
        for back in range(_USUAL_BUCKET):
            position = start + _USUAL_BUCKET - 1 - back
            found = position if (tails[np.uint32(position)] == tail) & (position < end) else found
        return found
    for position in range(start, end):
        if tails[position] == tail:
            return position
    return -1


@inner
def find_last(buckets: Ints, tails: NDArray[np.uint32], keys: Keys, count: int) -> tuple[int, int]:
    """The place and the number of the last known key among the first `count`, or 0 and -1."""
    for entry in range(count):
        prefetch(tails, buckets[keys[entry] >> _BUCKET_SHIFT])
    for entry in range(count - 1, -1, -1):
        row = find(buckets, tails, keys[entry])
        if row >= 0:
            return entry, row
    return 0, -1


@inner
def prefetch_keys(buckets: Ints, tails: NDArray[np.uint32], keys: Keys, entry: int) -> None:
    """Fetch what `find` will need for the keys that come after `entry`."""
    last = len(keys) - 1
    prefetch(buckets, np.int64(keys[min(entry + 2 * AHEAD, last)] >> _BUCKET_SHIFT))
    prefetch(tails, buckets[keys[min(entry + AHEAD, last)] >> _BUCKET_SHIFT])

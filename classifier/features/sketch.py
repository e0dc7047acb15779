"""Sketches of documents, for corrections. Stored sketches must stay comparable with new ones."""

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.keys import Keys
from rubricator.classifier.features.words import Bag
from rubricator.classifier.ranking.arrays import Floats
from rubricator.classifier.result import Sketch

VECTOR_BYTES = 256
MIN_HASHES = 32


def sketch_of(bag: Bag) -> Sketch:
    vector, fingerprint = _sketch(bag.keys, bag.counts)
    return Sketch(vector.tobytes(), fingerprint.tobytes())


@compiled
def _sketch(keys: Keys, counts: Floats) -> tuple[NDArray[np.int8], NDArray[np.uint16]]:
    sums = np.zeros(VECTOR_BYTES, np.float32)
    least = np.full(MIN_HASHES, 0xFFFFFFFF, np.uint32)
    for term in range(len(keys)):
        key = keys[term]
        sums[key >> np.uint64(56)] += (
            counts[term] if key >> np.uint64(55) & np.uint64(1) else -counts[term]
        )
        # Hash number i is base + i * step, as in Kirsch and Mitzenmacher's double hashing.
        base, step = np.uint32(key), np.uint32(key >> np.uint64(24))
        for number in range(MIN_HASHES):
            least[number] = min(least[number], np.uint32(base + np.uint32(number) * step))
    largest = np.float32(1e-9)
    for value in sums:
        largest = max(largest, abs(value))
    vector, fingerprint = np.empty(VECTOR_BYTES, np.int8), np.empty(MIN_HASHES, np.uint16)
    for place in range(VECTOR_BYTES):
        vector[place] = np.int8(np.rint(sums[place] * 127 / largest))
    for number in range(MIN_HASHES):
        fingerprint[number] = least[number] & 0xFFFF
    return vector, fingerprint

"""The terms that a model knows, and TF-IDF over them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.keys import Ints, Keys, KeyTable, find, prefetch_keys
from rubricator.classifier.features.prefetch import prefetch
from rubricator.classifier.features.words import Bag

#: Added to a document's squared length, as about two rare words would: a document of a few
#: words is weak evidence, and must not be stretched to the length of a full one.
LEAST_SQUARE = 100.0


class Vocabulary(NamedTuple):
    table: KeyTable
    #: The inverse document frequency of each term, then that of an unknown term.
    rarities: Floats

    @classmethod
    def fit(cls, bags: Sequence[Bag], most: int, least_documents: int = 2) -> "Vocabulary":
        """The `most` commonest terms of those that `least_documents` documents have."""
        keys, counts = np.unique_counts(np.concatenate([bag.keys for bag in bags]))
        kept = np.sort(np.argsort(-counts, kind="stable")[:most])
        kept = kept[counts[kept] >= least_documents]
        frequencies = np.append(counts[kept], least_documents)
        # An unknown term adds only to the length, so that one known word in a page in a
        # foreign language is not taken for the whole page. Half is enough for that.
        rarities = 1 + np.log((1 + len(bags)) / (1 + frequencies))
        rarities[-1] /= 2
        return cls(KeyTable.of(keys[kept].astype(np.uint64)), floats(rarities))

    @property
    def size(self) -> int:
        return len(self.table.tails)

    def weigh(self, bag: Bag) -> tuple[Ints, Floats]:
        """Each term's number (-1 if unknown) and its value in a vector of about unit length."""
        return _weigh(bag.keys, bag.counts, *self.table, self.rarities)


@compiled
def _weigh(
    keys: Keys, counts: Floats, buckets: Ints, tails: NDArray[np.uint32], rarities: Floats
) -> tuple[Ints, Floats]:
    rows, values = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32)
    for term in range(len(keys)):
        prefetch_keys(buckets, tails, keys, term)
        rows[term] = find(buckets, tails, keys[term])
        prefetch(rarities, rows[term])
    square = LEAST_SQUARE
    for term in range(len(keys)):
        values[term] = counts[term] * rarities[rows[term]]
        square += values[term] * values[term]
    scale = np.float32(1 / math.sqrt(square))
    for term in range(len(keys)):
        values[term] *= scale
    return rows, values

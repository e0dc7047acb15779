"""URLs as a sparse matrix of hashed N-grams: what `UrlClassifier` sums, written out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.addresses import MOST_GRAMS, Addresses, Bytes, Codes
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.model.url_classifier import gram_weight, grams_of


def gram_matrix(urls: Sequence[str], hosts: HostTable, rows: int) -> csr_array:
    values, columns, starts = _list_grams(*Addresses.of(urls), (*hosts.table, hosts.codes), rows)
    matrix = csr_array((values, columns, starts), shape=(len(urls), rows))
    matrix.sum_duplicates()
    return matrix


@compiled
def _list_grams(
    text: Bytes, ends: NDArray[np.int64], hosts: tuple[Ints, NDArray[np.uint32], Codes], rows: int
) -> tuple[Floats, Ints, Ints]:
    room = 4 * len(text) + 16 * len(ends) + MOST_GRAMS
    values, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    starts = np.zeros(len(ends) + 1, np.int32)
    for url in range(len(ends)):
        first = starts[url]
        start = ends[url - 1] if url else 0
        middle, count, _, _ = grams_of(text, start, ends[url], hosts, rows, columns[first:])
        for entry in range(count):
            values[first + entry] = gram_weight(middle if entry < middle else count - middle)
        starts[url + 1] = first + count
    return values[: starts[-1]], columns[: starts[-1]], starts

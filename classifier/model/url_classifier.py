"""Topics from a URL alone: listed hosts first, then a classifier on character N-grams."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.features.addresses import (
    FIRST_LISTING,
    MOST_GRAMS,
    Addresses,
    Bytes,
    Codes,
    host_grams,
    is_private,
    locate,
    look_up,
    path_grams,
)
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.features.prefetch import prefetch
from rubricator.classifier.model.ranking.heads import Heads

#: Beside the two parts' scores the heads see how long each is, and whether the host is shared.
SHAPE_INPUTS = 3
#: A listing whose greatest log-odds are this low rules the topic out, whatever a page says.
RULED_OUT = -12.0


class UrlScores(NamedTuple):
    """Each array has a row for each URL."""

    #: What the N-grams say.
    gram_logits: Floats
    #: The host's row of `UrlClassifier.listings`; 0 if it is not listed.
    listings: Ints
    #: The same, kept within the listing's bounds.
    logits: Floats


@dataclass(frozen=True, slots=True, eq=False)
class UrlClassifier:
    topics: tuple[str, ...]
    hosts: HostTable
    #: (rows, k): each N-gram is hashed to a row.
    grams: NDArray[np.int8]
    #: (k,): what 1 stands for in each column.
    scales: Floats
    #: From the host's and the path's summed rows to calibrated log-odds.
    heads: Heads
    #: (listings, 2, k): the least and the greatest log-odds of a host so listed.
    listings: Floats
    #: (k,): a topic is assigned above this log-odds.
    cuts: Floats

    def __post_init__(self) -> None:
        k = len(self.topics)
        self.hosts.table.check(len(self.hosts.codes))
        shapes = self.grams.shape[1:], self.scales.shape, self.cuts.shape, self.listings.shape[1:]
        if (
            shapes != ((k,), (k,), (k,), (2, k))
            or self.heads.linear.shape != (2 * k + SHAPE_INPUTS, k)
            or self.hosts.codes.max(initial=0) >= len(self.listings) + FIRST_LISTING - 1
            or not len(self.grams)
        ):
            raise ValueError("the arrays of the URL classifier do not fit together")

    def score(self, urls: Sequence[str]) -> UrlScores:
        inputs, listings = summed_grams(urls, self.hosts, self.grams, self.scales)
        gram_logits = self.heads.logits(inputs)
        return UrlScores(gram_logits, listings, _bounded(gram_logits, listings, self.listings))

    def listed(self, listing: int) -> list[int]:
        """The columns of the topics that a listing vouches for."""
        floors = self.listings[listing, 0].tolist() if listing else ()
        return [column for column, floor in enumerate(floors) if floor > 0]

    def ruled_out(self, listing: int) -> list[int]:
        """The columns of the topics that a page cannot have on such a host, such as a help line."""
        ceilings = self.listings[listing, 1].tolist() if listing else ()
        return [column for column, ceiling in enumerate(ceilings) if ceiling <= RULED_OUT]

    def count_topics(self, logits: Floats) -> dict[str, int]:
        """How many of the URLs have each topic, if any has it."""
        counts = _count_above(logits, self.cuts).tolist()
        return dict(compress(zip(self.topics, counts, strict=True), counts))


def summed_grams(
    urls: Sequence[str], hosts: HostTable, grams: NDArray[np.int8], scales: Floats
) -> tuple[Floats, Ints]:
    """The inputs of the heads, and each URL's listing."""
    return _sum_grams(*Addresses.of(urls), *hosts.table, hosts.codes, grams, scales)


@inner
def grams_of(
    text: Bytes,
    start: int,
    end: int,
    hosts: tuple[Ints, NDArray[np.uint32], Codes],
    rows: int,
    out: Ints,
) -> tuple[int, int, bool, int]:
    """Write a URL's rows. Return where the host's and the path's end, and what `look_up` found."""
    host_start, host_end, path = locate(text, start, end)
    if is_private(text, host_start, host_end):
        # In the lists a numeric host means phishing. A router's or an intranet's says nothing.
        host_start, path = host_end, end
    suffix, shared, code = look_up(text, host_start, host_end, hosts[0], hosts[1], hosts[2])
    of_host = host_grams(text, host_start, suffix, host_end, shared, rows, out)
    return of_host, path_grams(text, path, end, rows, out, of_host), shared, code


@compiled
def gram_weight(count: int) -> float:
    """Of each of a part's N-grams: a long part comes to unit length, a short one to less."""
    return 1 / math.sqrt(count + 10)


@compiled
def _sum_grams(
    text: Bytes,
    ends: NDArray[np.int64],
    buckets: Ints,
    tails: NDArray[np.uint32],
    codes: Codes,
    grams: NDArray[np.int8],
    scales: Floats,
) -> tuple[Floats, Ints]:
    topics = len(scales)
    inputs = np.empty((len(ends), 2 * topics + SHAPE_INPUTS), np.float32)
    listings, rows = np.empty(len(ends), np.int32), np.empty(MOST_GRAMS, np.int32)
    sums = np.empty(topics, np.int32)
    for url in range(len(ends)):
        start = ends[url - 1] if url else 0
        middle, count, shared, code = grams_of(
            text, start, ends[url], (buckets, tails, codes), len(grams), rows
        )
        for entry in range(count):
            prefetch(grams, rows[entry] * topics)
            prefetch(grams, rows[entry] * topics + topics - 1)
        for part in range(2):
            first, last = (middle, count) if part else (0, middle)
            for topic in range(topics):
                sums[topic] = 0
            for entry in range(first, last):
                row = rows[entry]
                for topic in range(topics):
                    sums[topic] += grams[row, topic]
            weight = np.float32(gram_weight(last - first))
            for topic in range(topics):
                inputs[url, part * topics + topic] = (
                    np.float32(sums[topic]) * scales[topic] * weight
                )
            inputs[url, 2 * topics + part] = weight
        inputs[url, 2 * topics + 2] = shared
        listings[url] = max(code - FIRST_LISTING + 1, 0)
    return inputs, listings


@compiled
def _bounded(gram_logits: Floats, listings: Ints, bounds: Floats) -> Floats:
    logits = np.empty_like(gram_logits)
    for url in range(len(gram_logits)):
        for topic in range(gram_logits.shape[1]):
            least, greatest = bounds[listings[url], 0, topic], bounds[listings[url], 1, topic]
            logits[url, topic] = min(max(gram_logits[url, topic], least), greatest)
    return logits


@compiled
def _count_above(logits: Floats, cuts: Floats) -> Ints:
    counts = np.zeros(len(cuts), np.int32)
    for url in range(len(logits)):
        for topic in range(len(cuts)):
            counts[topic] += logits[url, topic] > cuts[topic]
    return counts

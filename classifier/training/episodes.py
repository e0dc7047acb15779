"""Mining episodes from the pooled units of training documents."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rubricator.classifier.compiled import compiled
from rubricator.classifier.errors import InputError
from rubricator.classifier.features.episodes import LARGEST_EPISODE, Episodes, unit_end
from rubricator.classifier.features.keys import Ints, Keys, KeyTable, find
from rubricator.classifier.features.words import Terms, bag_of
from rubricator.classifier.training.fp_growth import Offsets, frequent_sets

#: Without a given support, it is the lowest from `LEAST_SUPPORT` on that gives at most this many.
USUAL_EPISODES = 20_000
LEAST_SUPPORT = 3


@dataclass(frozen=True, slots=True)
class Mining:
    #: A number of units or, below 1, a share of all units.
    support: float | None = None
    size: int = 3
    #: Terms that a larger share of the documents have join no episode, or most episodes would
    #: be made of words like "the".
    commonest: float = 0.5

    def __post_init__(self) -> None:
        if not 2 <= self.size <= LARGEST_EPISODE:
            raise InputError(f"The episode size must be from 2 to {LARGEST_EPISODE}.")
        if self.support is not None and not 0 < self.support < 2**31:
            raise InputError("The support must be a number of units, or a share such as 0.001.")


def mine_episodes(documents: Iterable[Terms], mining: Mining) -> Episodes:
    keys, ends, distinct = [], [], []
    count = 0
    for terms in documents:
        keys.append(terms.keys.copy())
        ends.append(_unit_ends(terms.units) + count)
        distinct.append(bag_of(terms.keys, terms.weights).keys.copy())
        count += len(terms.keys)
    known, holders = np.unique_counts(np.concatenate(distinct))
    known = known[holders <= max(mining.commonest * len(keys), 1)]
    items, unit_ends = _number(np.concatenate(keys), np.concatenate(ends), KeyTable.of(known))
    if mining.support is None:
        found = frequent_sets(items, unit_ends, LEAST_SUPPORT, mining.size, USUAL_EPISODES)
    else:
        support = mining.support * (len(unit_ends) if mining.support < 1 else 1)
        found = frequent_sets(items, unit_ends, max(math.ceil(support), 1), mining.size)
    return Episodes.of(known, found.sets)


@compiled
def _unit_ends(units: Ints) -> Offsets:
    ends, count, start = np.empty(len(units), np.int64), 0, 0
    while start < len(units):
        start = ends[count] = unit_end(units, start)
        count += 1
    return ends[:count]


@compiled
def _number(keys: Keys, ends: Offsets, table: KeyTable) -> tuple[Ints, Offsets]:
    """Each unit as the numbers of its distinct terms that are in the table."""
    items, item_ends = np.empty(len(keys), np.int32), np.empty_like(ends)
    last_unit, count = np.zeros(len(table.tails), np.int64), 0
    for unit in range(len(ends)):
        for key in keys[ends[unit - 1] if unit else 0 : ends[unit]]:
            item = find(table.buckets, table.tails, key)
            if item >= 0 and last_unit[item] <= unit:
                items[count], last_unit[item] = item, unit + 1
                count += 1
        item_ends[unit] = count
    return items[:count], item_ends

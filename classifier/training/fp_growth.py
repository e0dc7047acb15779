"""Frequent sets by FP-growth (Han, Pei and Yin, SIGMOD 2000).

Items are numbered from the commonest. A tree's paths list them in that order, so an item's
ancestors are all that it can be joined with. The last two items of a set are counted straight
from a tree, so sets of up to three need only one level of conditional trees.
"""

import math
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.errors import InputError
from rubricator.classifier.features.keys import Ints

#: Beyond either, training would need more than about 5 GB.
MOST_SETS = 2_000_000
MOST_OCCURRENCES = 100_000_000
#: Pairs are counted until there are this many, so that the limits are noticed in time.
_BATCH = 20_000

Offsets = NDArray[np.int64]
#: Each node's parent, item, count and next node of that item; then each item's first node.
#: Node 0 is the root.
Tree = tuple[Ints, Ints]
_PARENT, _ITEM, _COUNT, _NEXT = range(4)


class Frequent(NamedTuple):
    #: A row for each set of two or more items, from its rarest item on, filled up with -1.
    sets: Ints
    counts: Ints
    #: Every set with this count is among them.
    support: int


def frequent_sets(
    items: Ints, ends: Offsets, support: int, size: int, most: int | None = None
) -> Frequent:
    """The sets of 2 to `size` items that `support` transactions contain.

    Transaction i ends at `ends[i]` in `items`. With `most`, the support is raised on the way,
    just far enough to leave no more sets than that.
    """
    counts = np.bincount(items)
    names = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= support)]
    ranks = np.full(len(counts), -1, np.int32)
    ranks[names] = np.arange(len(names))
    paths, path_ends = _ordered(ranks[items], ends)
    miner = _Miner(support, size, most)
    tree = _plant(paths, path_ends, np.ones(len(ends), np.int32), len(names))
    miner.grow(tree, names.astype(np.int32), ())
    return miner.result()


class _Miner:
    def __init__(self, support: int, size: int, most: int | None) -> None:
        self.support, self.size, self.most = support, size, most
        self.sets, self.counts = [np.empty((0, size), np.int32)], [np.empty(0, np.int32)]
        self.found = self.occurrences = 0

    def grow(self, tree: Tree, names: Ints, stem: tuple[int, ...]) -> None:
        """Find the sets that extend `stem`, which all of the tree's transactions contain."""
        if self.most is None and len(stem) < 2:
            # Every subset of a frequent path is frequent: there is no need to list them to refuse.
            longest = _longest_path(tree[0], self.support)
            if math.comb(longest, min(self.size - len(stem), longest // 2)) > MOST_SETS:
                self._refuse()
        item = 0
        while item < len(names):
            owners, partners, counts, item = _pairs(tree, item, self.support)
            self._add(stem, names[owners], names[partners], counts)
            if len(stem) + 2 == self.size:
                continue
            for own in np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1):
                kept = np.sort(partners[own[counts[own] >= self.support]])
                if len(kept) > 1:
                    owner = int(owners[own[0]])
                    branch = _plant(*_paths_above(tree, owner, kept), len(kept))
                    self.grow(branch, names[kept], (*stem, names[owner]))

    def _add(self, stem: tuple[int, ...], owners: Ints, partners: Ints, counts: Ints) -> None:
        sets = np.full((len(counts), self.size), -1, np.int32)
        sets[:, : len(stem)] = stem
        sets[:, len(stem)], sets[:, len(stem) + 1] = owners, partners
        self.sets.append(sets)
        self.counts.append(counts.copy())
        self.found += len(counts)
        self.occurrences += int(counts.sum())
        if self.most is not None:
            if self.found > 2 * self.most:
                self.result()
        elif self.found > MOST_SETS or self.occurrences > MOST_OCCURRENCES:
            self._refuse()

    def _refuse(self) -> NoReturn:
        raise InputError(
            f"A support of {self.support} gives more episodes than memory can hold (over "
            f"{MOST_SETS:,}, or found over {MOST_OCCURRENCES:,} times). Raise the support or "
            "leave it unset, or lower the episode size."
        )

    def result(self) -> Frequent:
        sets, counts = np.concatenate(self.sets), np.concatenate(self.counts)
        if self.most is not None and len(counts) > self.most:
            self.support = max(self.support, int(np.sort(counts)[-self.most - 1]) + 1)
        kept = counts >= self.support
        self.sets, self.counts, self.found = [sets[kept]], [counts[kept]], int(kept.sum())
        return Frequent(self.sets[0], self.counts[0], self.support)


@compiled
def _ordered(items: Ints, ends: Offsets) -> tuple[Ints, Offsets]:
    """Each transaction sorted, without repeats and without the items numbered -1."""
    paths, path_ends = np.empty_like(items), np.empty_like(ends)
    count = 0
    for row in range(len(ends)):
        first = count
        for item in items[ends[row - 1] if row else 0 : ends[row]]:
            place = count
            while item >= 0 and place > first and paths[place - 1] > item:
                place -= 1
            if item >= 0 and (place == first or paths[place - 1] != item):
                for later in range(count, place, -1):
                    paths[later] = paths[later - 1]
                paths[place] = item
                count += 1
        path_ends[row] = count
    return paths[:count], path_ends


@compiled
def _is_child(nodes: Ints, node: int, parent: int, item: int) -> bool:
    return nodes[node, _PARENT] == parent and nodes[node, _ITEM] == item  # type: ignore[no-any-return]


@compiled
def _plant(paths: Ints, ends: Offsets, counts: Ints, items: int) -> Tree:
    nodes, firsts = np.zeros((len(paths) + 1, 4), np.int32), np.zeros(items, np.int32)
    size = 16
    while size < 4 * len(ends):
        size *= 2
    # A new node's child follows it, so only the first new node of each path needs a slot.
    slots, used = np.zeros(size, np.int32), 1
    for row in range(len(ends)):
        parent, fresh = 0, False
        for item in paths[ends[row - 1] if row else 0 : ends[row]]:
            node = used if fresh else parent + 1
            if not fresh and (node == used or not _is_child(nodes, node, parent, item)):
                slot = (parent * 40503 + item * 2654435761) & (size - 1)
                while slots[slot] and not _is_child(nodes, slots[slot], parent, item):
                    slot = (slot + 1) & (size - 1)
                if not slots[slot]:
                    slots[slot] = used
                node = slots[slot]
            if node == used:
                nodes[node, _PARENT], nodes[node, _ITEM] = parent, item
                nodes[node, _NEXT], firsts[item] = firsts[item], node
                used, fresh = used + 1, True
            nodes[node, _COUNT] += counts[row]
            parent = node
    return nodes[:used], firsts


@compiled
def _longest_path(nodes: Ints, support: int) -> int:
    depths, longest = np.zeros(len(nodes), np.int32), 0
    for node in range(1, len(nodes)):
        if nodes[node, _COUNT] >= support:
            depths[node] = depths[nodes[node, _PARENT]] + 1
            longest = max(longest, depths[node])
    return longest


@compiled
def _pairs(tree: Tree, item: int, support: int) -> tuple[Ints, Ints, Ints, int]:
    """The frequent pairs of the items from `item` on, their counts, and where to go on."""
    nodes, firsts = tree
    room = min(_BATCH, len(firsts) ** 2) + len(firsts)
    owners, partners = np.empty(room, np.int32), np.empty(room, np.int32)
    counts, found = np.empty(room, np.int32), 0
    sums, met = np.zeros(len(firsts), np.int32), np.empty(len(firsts), np.int32)
    while item < len(firsts) and found < _BATCH:
        node, total, others = firsts[item], 0, 0
        while node:
            total, node = total + nodes[node, _COUNT], nodes[node, _NEXT]
        node = firsts[item] if total >= support else 0
        while node:
            above = nodes[node, _PARENT]
            while above:
                other = nodes[above, _ITEM]
                if not sums[other]:
                    met[others] = other
                    others += 1
                sums[other] += nodes[node, _COUNT]
                above = nodes[above, _PARENT]
            node = nodes[node, _NEXT]
        for other in met[:others]:
            if sums[other] >= support:
                owners[found], partners[found], counts[found] = item, other, sums[other]
                found += 1
            sums[other] = 0
        item += 1
    return owners[:found], partners[:found], counts[:found], item


@compiled
def _paths_above(tree: Tree, item: int, kept: Ints) -> tuple[Ints, Offsets, Ints]:
    """The item's conditional pattern base, of the `kept` items only, numbered anew."""
    nodes, firsts = tree
    numbers = np.zeros(len(firsts), np.int32)
    for number in range(len(kept)):
        numbers[kept[number]] = number + 1
    node, rows, length = firsts[item], 0, 0
    while node:
        above = nodes[node, _PARENT]
        while above:
            length += numbers[nodes[above, _ITEM]] > 0
            above = nodes[above, _PARENT]
        node, rows = nodes[node, _NEXT], rows + 1
    paths, ends = np.empty(length, np.int32), np.empty(rows, np.int64)
    counts, node = np.empty(rows, np.int32), firsts[item]
    # Paths are walked from their ends, so all is written backwards.
    for row in range(rows - 1, -1, -1):
        ends[row], counts[row], above = length, nodes[node, _COUNT], nodes[node, _PARENT]
        while above:
            number = numbers[nodes[above, _ITEM]]
            if number:
                length -= 1
                paths[length] = number - 1
            above = nodes[above, _PARENT]
        node = nodes[node, _NEXT]
    return paths, ends, counts

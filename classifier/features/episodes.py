"""Episodes, the sets of terms that often share a structural unit, and finding them in a document.

They are kept as a trie whose paths go from an episode's rarest term to its commonest. So a
node has few children, and a unit costs little more than the episodes that it does contain.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.keys import Ints, Keys, KeyTable, find, finish
from rubricator.classifier.features.words import Terms

#: A unit of more terms is taken in parts of this many: its subsets grow as a power of its length.
LONGEST_UNIT = 300
LARGEST_EPISODE = 8
#: Matching stops after this many finds in a document. Later text has next to no weight anyway.
MOST_FINDS = 50_000


@dataclass(frozen=True, slots=True, eq=False)
class Episodes:
    """The first nodes are the terms. Each further one is its parent's terms and one more."""

    #: Sorted.
    terms: Keys
    #: For each further node, sorted by parent: its parent, and the number of the term it adds.
    parents: Ints
    added: Ints
    _table: KeyTable = field(init=False, repr=False)
    _children: Ints = field(init=False, repr=False)

    def __post_init__(self) -> None:
        terms, parents, added = len(self.terms), self.parents, self.added
        nodes = np.arange(terms + len(parents) + 1)
        # Compiled code follows these numbers without looking.
        if (
            parents.shape != added.shape
            or (np.diff(parents, prepend=0) < 0).any()
            or (parents >= nodes[terms:-1]).any()
            or ((added < 0) | (added >= terms)).any()
        ):
            raise ValueError("the arrays of the episodes do not fit together")
        object.__setattr__(self, "_table", KeyTable.of(self.terms))
        object.__setattr__(self, "_children", parents.searchsorted(nodes).astype(np.int32))

    def __len__(self) -> int:
        return len(self.parents)

    @classmethod
    def of(cls, terms: Keys, sets: Ints) -> Self:
        """Each row of `sets` numbers an episode's terms, rarest first, and is filled up with -1."""
        used = np.unique(sets[sets >= 0])
        numbers, nodes = used.searchsorted(sets), used.searchsorted(sets[:, 0])
        levels, count = [], len(used)
        for size in range(1, sets.shape[1]):
            rows = sets[:, size] >= 0
            level, places = np.unique_inverse(nodes[rows] * len(used) + numbers[rows, size])
            nodes[rows], count = count + places, count + len(level)
            levels.append(level)
        parents, added = np.divmod(np.concatenate(levels), max(len(used), 1))
        return cls(terms[used], parents.astype(np.int32), added.astype(np.int32))

    def found_in(self, terms: Terms) -> Terms:
        """An entry for each unit and episode in it. Its start and end both hold its node."""
        keys, nodes, units, weights = _match(
            terms.keys, terms.units, terms.weights, *self._table, self._children, self.added
        )
        return Terms(keys, nodes, nodes, units, weights)

    def members(self, node: int) -> Keys:
        numbers = []
        while (place := node - len(self.terms)) >= 0:
            numbers.append(self.added[place])
            node = self.parents[place]
        return self.terms[[*numbers, node]]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {f"episode_{name}": getattr(self, name) for name in _ARRAYS}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        # Copies, so that fitted and memory-mapped episodes share one compilation.
        return cls(*(np.array(arrays[f"episode_{name}"]) for name in _ARRAYS))


_ARRAYS = ("terms", "parents", "added")


@compiled
def unit_end(units: Ints, start: int) -> int:
    end = start + 1
    while end < min(len(units), start + LONGEST_UNIT) and units[end] == units[start]:
        end += 1
    return end


@compiled
def _match(
    term_keys: Keys,
    term_units: Ints,
    term_weights: Floats,
    buckets: Ints,
    tails: NDArray[np.uint32],
    children: Ints,
    added: Ints,
) -> tuple[Keys, Ints, Ints, Floats]:
    keys, weights = np.empty(MOST_FINDS, np.uint64), np.empty(MOST_FINDS, np.float32)
    nodes, units = np.empty(MOST_FINDS, np.int32), np.empty(MOST_FINDS, np.int32)
    # Where each term last stood, counted from 1: beyond `start` means in this unit.
    seen, roots = np.zeros(len(tails), np.int32), np.empty(LONGEST_UNIT, np.int32)
    start = count = 0
    while start < len(term_keys) and count < MOST_FINDS:
        end, waiting, done = unit_end(term_units, start), 0, count
        for entry in range(start, end):
            term = find(buckets, tails, term_keys[entry])
            if term >= 0 and seen[term] <= start:
                seen[term], roots[waiting] = entry + 1, term
                waiting += 1
        waiting = waiting if waiting > 1 else 0
        while waiting or done < count:
            if waiting:
                waiting -= 1
                node, key = roots[waiting], term_keys[seen[roots[waiting]] - 1]
            else:
                node, key = nodes[done], keys[done]
                done += 1
            for child in range(children[node], children[node + 1]):
                if seen[added[child]] > start and count < MOST_FINDS:
                    keys[count] = finish(key + term_keys[seen[added[child]] - 1])
                    nodes[count], units[count] = len(tails) + child, term_units[start]
                    weights[count] = term_weights[start]
                    count += 1
        start = end
    return keys[:count], nodes[:count], units[:count], weights[:count]

"""The multilingual table: a vector for each word piece, alike for like meanings in any language."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.features.alphabet import ALPHABET, UNSPACED
from rubricator.classifier.features.keys import (
    EMPTY,
    Ints,
    Keys,
    KeyTable,
    extend,
    find,
    find_last,
    finish,
    prefetch_keys,
)
from rubricator.classifier.features.rows import ByteRows
from rubricator.classifier.features.words import Letters, Words

#: Stands before a piece that begins a word.
WORD_START = 0x2581
LONGEST_PIECE = 16
LONGEST_UNSPACED_PIECE = 8
#: In an unspaced run longer than this, a piece that is among the recent ones is filler.
LONG_RUN, RECENT_PIECES = 100, 32
#: Added to the squared length of a sum of vectors, which are of about unit length.
LEAST_SQUARE = 4.0


class Pieces(NamedTuple):
    rows: Ints
    weights: Floats
    #: The entry of the bag of words that each is a piece of.
    words: Ints


class Lexicon(NamedTuple):
    table: KeyTable
    vectors: ByteRows

    def meaning(self, pieces: Pieces) -> tuple[Floats, float]:
        """The pieces' sum at about unit length, and the factor that brought it there."""
        total = self.vectors.weighted_sum(pieces.rows, pieces.weights)
        return total, _normalise(total)


def cut_into_pieces(words: Words, table: KeyTable) -> Pieces:
    """Cut each distinct word greedily, longest piece first."""
    terms, bag = words.terms, words.bag
    return Pieces(
        *_cut(words.letters, terms.starts, terms.ends, bag.firsts, bag.counts, *table, ALPHABET)
    )


@compiled
def _normalise(vector: Floats) -> float:
    square = LEAST_SQUARE
    for value in vector:
        square += value * value
    factor = 1 / math.sqrt(square)
    for place in range(len(vector)):
        vector[place] *= factor
    return factor


@inner
def _is_recent(rows: Ints, first: int, found: int, row: int) -> bool:
    recent = False
    for piece in range(max(first, found - RECENT_PIECES), found):
        recent |= rows[piece] == row
    return recent


@inner
def _opening(begins_word: bool, unspaced: bool) -> np.uint64:
    return extend(EMPTY, WORD_START) if begins_word and not unspaced else EMPTY


@inner
def _longest_end(position: int, end: int, unspaced: bool) -> int:
    return min(position + (LONGEST_UNSPACED_PIECE if unspaced else LONGEST_PIECE), end)


@inner
def _candidates(
    letters: Letters, start: int, position: int, end: int, unspaced: bool, keys: Keys
) -> int:
    """Write the keys of the pieces that may begin at `position` in a word; return how many."""
    length = _longest_end(position, end, unspaced) - position
    state = _opening(position == start, unspaced)
    for offset in range(length):
        state = extend(state, letters[np.uint64(position + offset)])
        keys[offset] = finish(state)
    return length


@compiled
def _cut(
    letters: Letters,
    starts: Ints,
    ends: Ints,
    firsts: Ints,
    counts: Floats,
    buckets: Ints,
    tails: NDArray[np.uint32],
    alphabet: Letters,
) -> tuple[Ints, Floats, Ints]:
    rows, owners = np.empty(len(letters), np.int32), np.empty(len(letters), np.int32)
    weights, keys = np.empty(len(letters), np.float32), np.empty(LONGEST_PIECE, np.uint64)
    # Most words are one piece, so it pays to fetch ahead what each one's first try will need.
    tries = np.empty(len(firsts), np.uint64)
    for word in range(len(firsts)):
        start, end = starts[firsts[word]], ends[firsts[word]]
        unspaced = alphabet[letters[start]] & UNSPACED != 0
        state = _opening(True, unspaced)
        for position in range(start, _longest_end(start, end, unspaced)):
            state = extend(state, letters[np.uint64(position)])
        tries[word] = finish(state)
    found = 0
    for word in range(len(firsts)):
        prefetch_keys(buckets, tails, tries, word)
        start, end, first = starts[firsts[word]], ends[firsts[word]], found
        position, unspaced = start, alphabet[letters[start]] & UNSPACED != 0
        while position < end:
            row = find(buckets, tails, tries[word]) if position == start else -1
            if row >= 0:
                position = _longest_end(start, end, unspaced)
            else:
                count = _candidates(letters, start, position, end, unspaced, keys)
                last, row = find_last(buckets, tails, keys, count)
                position += last + 1
            repeated = end - start > LONG_RUN and _is_recent(rows, first, found, row)
            if row >= 0 and not repeated:
                rows[found], owners[found] = row, word
                found += 1
        # A word that falls into many pieces is one that the table does not know.
        share = 1.0 if unspaced else 1 / math.sqrt(max(found - first, 1))
        for piece in range(first, found):
            weights[piece] = counts[word] * share
    return rows[:found], weights[:found], owners[:found]

"""The multilingual table: a vector for each word piece, alike for like meanings in any language."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.alphabet import ALPHABET, UNSPACED
from rubricator.classifier.features.keys import EMPTY, Ints, KeyTable, extend, find, finish
from rubricator.classifier.features.rows import ByteRows
from rubricator.classifier.features.words import Letters, Words
from rubricator.classifier.ranking.arrays import Floats

#: Stands before a piece that begins a word.
WORD_START = 0x2581
LONGEST_PIECE = 16
LONGEST_UNSPACED_PIECE = 8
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
        factor = 1 / math.sqrt(total.dot(total) + LEAST_SQUARE)
        return total * factor, factor


def cut_into_pieces(words: Words, table: KeyTable) -> Pieces:
    """Cut each distinct word greedily, longest piece first."""
    terms, bag = words.terms, words.bag
    return Pieces(
        *_cut(words.letters, terms.starts, terms.ends, bag.firsts, bag.counts, *table, ALPHABET)
    )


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
    weights, states = np.empty(len(letters), np.float32), np.empty(LONGEST_PIECE, np.uint64)
    found = 0
    for word in range(len(firsts)):
        position, end, first = starts[firsts[word]], ends[firsts[word]], found
        unspaced = alphabet[letters[position]] & UNSPACED
        longest = LONGEST_UNSPACED_PIECE if unspaced else LONGEST_PIECE
        state = EMPTY if unspaced else extend(EMPTY, WORD_START)
        while position < end:
            length, row = min(longest, end - position), -1
            for offset in range(length):
                state = extend(state, letters[position + offset])
                states[offset] = state
            while length and row < 0:
                length -= 1
                row = find(buckets, tails, finish(states[length]))
            if row >= 0:
                rows[found], owners[found] = row, word
                found += 1
            position, state = position + length + 1, EMPTY
        # A word that falls into many pieces is one that the table does not know.
        share = 1.0 if unspaced else 1 / math.sqrt(max(found - first, 1))
        for piece in range(first, found):
            weights[piece] = counts[word] * share
    return rows[:found], weights[:found], owners[:found]

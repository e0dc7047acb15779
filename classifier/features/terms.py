"""The terms that can be made of words without knowing their language."""

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.alphabet import ALPHABET, UNSPACED
from rubricator.classifier.features.keys import Ints, Keys, extend, finish, key_of_letters
from rubricator.classifier.features.words import Letters, Terms, Words

#: A longer word also counts as its first letters, which most of its inflected forms share.
PREFIX = 5
_FIRST_HAN = 0x3400


def word_terms(words: Words, pairs: bool = False) -> Terms:
    """Words and their prefixes; of unspaced scripts, each two neighbouring characters.

    A Chinese character has a meaning of its own, so it also counts alone.
    With `pairs`, also each two neighbouring words of a unit.
    """
    return Terms(*_word_terms(words.letters, *words.terms, ALPHABET, pairs))


@compiled
def _word_terms(
    letters: Letters,
    word_keys: Keys,
    word_starts: Ints,
    word_ends: Ints,
    word_units: Ints,
    word_weights: Floats,
    alphabet: Letters,
    pairs: bool,
) -> tuple[Keys, Ints, Ints, Ints, Floats]:
    most = 2 * len(letters)
    keys, starts, ends = (
        np.empty(most, np.uint64),
        np.empty(most, np.int32),
        np.empty(most, np.int32),
    )
    units, weights = np.empty(most, np.int32), np.empty(most, np.float32)
    count = 0
    for word in range(len(word_keys)):
        start, end, first = word_starts[word], word_ends[word], count
        if end - start > 2 and alphabet[letters[start]] & UNSPACED:
            for position in range(start, end - 1):
                keys[count] = key_of_letters(letters, position, position + 2)
                starts[count], ends[count] = position, position + 2
                count += 1
            for position in range(start, end):
                if letters[position] >= _FIRST_HAN:
                    keys[count] = key_of_letters(letters, position, position + 1)
                    starts[count], ends[count] = position, position + 1
                    count += 1
        else:
            keys[count], starts[count], ends[count] = word_keys[word], start, end
            count += 1
            if end - start > PREFIX:
                keys[count] = key_of_letters(letters, start, start + PREFIX)
                starts[count], ends[count] = start, end
                count += 1
            if pairs and word and word_units[word - 1] == word_units[word]:
                keys[count] = finish(extend(word_keys[word - 1], 32) ^ word_keys[word])
                starts[count], ends[count] = word_starts[word - 1], end
                count += 1
        for term in range(first, count):
            units[term], weights[term] = word_units[word], word_weights[word]
    return keys[:count], starts[:count], ends[:count], units[:count], weights[:count]

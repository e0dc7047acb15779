"""Character N-grams, which need no knowledge of the language."""

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.alphabet import ALPHABET, UNSPACED
from rubricator.classifier.features.keys import EMPTY, Ints, Keys, extend, finish
from rubricator.classifier.features.words import Letters, Terms, Words

_SPACE = 32


def gram_terms(words: Words, size: int) -> Terms:
    """Each `size` characters of a word with a space at both ends.

    A character of an unspaced script is a syllable or a word, so two of them are enough.
    An N-gram is said to stand where its whole word does, as that is what evidence should name.
    """
    terms = words.terms
    return Terms(*_gram_terms(words.letters, *terms[1:], ALPHABET, size))


@compiled
def _gram_terms(
    letters: Letters,
    word_starts: Ints,
    word_ends: Ints,
    word_units: Ints,
    word_weights: Floats,
    alphabet: Letters,
    size: int,
) -> tuple[Keys, Ints, Ints, Ints, Floats]:
    most = len(letters) + 2 * len(word_starts)
    keys, weights = np.empty(most, np.uint64), np.empty(most, np.float32)
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    units, count = np.empty(most, np.int32), 0
    for word in range(len(word_starts)):
        start, end = word_starts[word], word_ends[word]
        spaced = not alphabet[letters[start]] & UNSPACED
        first, last = start - spaced, end + spaced
        width = min(size if spaced else 2, last - first)
        for gram in range(first, last - width + 1):
            state = EMPTY
            for place in range(gram, gram + width):
                state = extend(state, letters[place] if start <= place < end else _SPACE)
            keys[count], units[count] = finish(state), word_units[word]
            starts[count], ends[count] = (start, end) if spaced else (gram, gram + width)
            weights[count] = word_weights[word]
            count += 1
    return keys[:count], starts[:count], ends[:count], units[:count], weights[:count]

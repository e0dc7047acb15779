"""What each character is to the word splitter: one table look-up folds and classifies it."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

#: An entry holds the folded character in these bits, and flags above them. 0 separates words.
LETTER = 0x1FFFFF
LATIN = 1 << 21
#: Cyrillic or Greek, whose letters can pass for Latin ones.
LATIN_LIKE = 1 << 22
#: Of a script that puts no spaces between words.
UNSPACED = 1 << 23
#: A currency sign or a pictograph: a word by itself.
ALONE = 1 << 24
INVISIBLE = 1 << 25
#: A bold, script or other mathematical form of a letter.
STYLED = 1 << 26
FULL_STOP = 1 << 27

#: Letters that look the same, place by place.
LATIN_TWINS = "aceopxyijskmthbov"
FOREIGN_TWINS = "асеорхуіјѕкмтнвον"

_SIZE = 0x20000
_HAN_AND_HANGUL = ((0x3400, 0xA000), (0xAC00, 0xD7A4))
_ONE_BY_ONE = ((0x21, 0x3400), (0xFB00, 0x10000), (0x1D400, 0x1D800))
_UNSPACED = ((0xE00, 0xF00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x3040, 0x3100), (0x3400, 0xA000))


def _entry(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] in "LM" or category == "Nd":
        plain = unicodedata.normalize("NFKC", character)
        # Numbers count by their shape: no model learns anyone's telephone number.
        return ord(
            "0" if category == "Nd" else (plain if len(plain) == 1 else character).lower()[0]
        )
    if category == "Cf":
        return INVISIBLE
    return ALONE | ord(character) if category == "Sc" or character == "%" else 0


def _table() -> NDArray[np.uint32]:
    table = np.zeros(_SIZE, np.uint32)
    for start, end in _ONE_BY_ONE:
        table[start:end] = [_entry(chr(code)) for code in range(start, end)]
    for start, end in _HAN_AND_HANGUL:
        table[start:end] = np.arange(start, end)
    table[ord("ё")] = table[ord("Ё")] = ord("е")
    letters = np.where(table & ALONE, 0, table & LETTER)
    table[(letters >= ord("a")) & (letters < 0x250)] |= LATIN
    table[(letters >= 0x370) & (letters < 0x530)] |= LATIN_LIKE
    for start, end in _UNSPACED:
        table[(letters >= start) & (letters < end)] |= UNSPACED
    table[0x1D400:0x1D800] |= STYLED
    for start, end in ((0x2600, 0x27C0), (0x1F300, 0x1FA00)):
        table[start:end] = np.arange(start, end) | ALONE
    table[[0x34F, *range(0xFE00, 0xFE10)]] = INVISIBLE
    table[[ord(stop) for stop in ".!?。！？؟।"]] = FULL_STOP
    return table


ALPHABET = _table()

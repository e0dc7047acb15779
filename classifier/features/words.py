"""A document's words: folded, keyed, weighed by where they stand and numbered by their unit."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier import document as marks
from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.document import SCANT_TEXT, Document, Kind
from rubricator.classifier.features.alphabet import (
    ALONE,
    ALPHABET,
    FOREIGN_TWINS,
    FULL_STOP,
    INVISIBLE,
    LATIN,
    LATIN_LIKE,
    LATIN_TWINS,
    LETTER,
    STYLED,
    UNSPACED,
)
from rubricator.classifier.features.keys import (
    EMPTY,
    Ints,
    Keys,
    extend,
    finish,
    key_of_letters,
    letters_of,
)
from rubricator.classifier.reading.urls import parse_url, unicode_host

Letters = NDArray[np.uint32]


class Unit(StrEnum):
    """What starts a new structural unit. The title and the description are always units."""

    SENTENCE = "sentence"
    BLOCK = "block"
    HEADING = "heading"
    LIST_ITEM = "list-item"
    TABLE_CELL = "table-cell"


ALL_UNITS = tuple(Unit)
_MARKS = {
    Unit.BLOCK: marks.BLOCK,
    Unit.HEADING: marks.HEADING,
    Unit.LIST_ITEM: marks.LIST_ITEM,
    Unit.TABLE_CELL: marks.TABLE_CELL,
}

#: Of the title, description, URL, main text and margins, in that order.
ZONE_WEIGHTS = np.array([3.0, 2.0, 1.0, 1.0, 0.4], np.float32)
#: A longer run of letters is a token or encoded data, not a word.
LONGEST_WORD = 30
#: A term's weight halves after this many distinct terms. Repeating a filler does not advance it.
HALF_WEIGHT_AFTER = 400.0
#: These bound memory. After the first letters a word counts only a few times more, so no amount
#: of repeated filler reaches the last. By then a new word has next to no weight.
LETTERS_IN_FULL, LATE_REPEATS, MOST_LETTERS = 200_000, 8, 400_000
#: A longer run of an unspaced script is cut into several.
LONGEST_RUN = 10_000
_LATE_SLOTS = 1 << 20

_LATIN_TWINS, _FOREIGN_TWINS = letters_of(LATIN_TWINS), letters_of(FOREIGN_TWINS)


class Terms(NamedTuple):
    """One entry for each occurrence of a term, in reading order."""

    keys: Keys
    #: Where it stands in `Words.letters`; empty for a term that is not text.
    starts: Ints
    ends: Ints
    units: Ints
    weights: Floats


class Bag(NamedTuple):
    """One entry for each distinct term."""

    keys: Keys
    #: Its first entry in the `Terms`.
    firsts: Ints
    #: Its summed weight, growing only by the logarithm beyond 1.
    counts: Floats


@dataclass(frozen=True, slots=True)
class Words:
    """A run of an unspaced script is one word here."""

    letters: Letters
    terms: Terms
    bag: Bag
    #: How many words mix look-alike scripts, hide invisible characters, or use styled letters.
    disguises: Ints

    @property
    def partial(self) -> bool:
        return len(self.letters) >= MOST_LETTERS

    def spell(self, start: int, end: int) -> str:
        return self.letters[start:end].tobytes().decode("utf-32-le")


def split_words(document: Document, units: tuple[Unit, ...] = ALL_UNITS) -> Words:
    zones = _zones(document)
    ends = tuple(accumulate(map(len, zones)))
    letters, terms, disguises = _split(
        letters_of("".join(zones)), ends, ZONE_WEIGHTS, ALPHABET, *_cuts(units)
    )
    return Words(letters, Terms(*terms), bag_of(terms[0], terms[4]), disguises)


def bag_of(keys: Keys, weights: Floats) -> Bag:
    return Bag(*_count(keys, weights, HALF_WEIGHT_AFTER))


def _zones(document: Document) -> tuple[str, ...]:
    text, description = document.text, document.description
    if len(text) < SCANT_TEXT and (document.kind is Kind.PAGE or not text):
        text += marks.BLOCK + document.hidden
    if mail := document.mail:
        # An address is no evidence of a topic, and no model should hold one.
        name = "" if "@" in mail.sender_name else mail.sender_name
        description = marks.BLOCK.join((name, *mail.attachments))
    place = _place(document.url) if document.url else ""
    return document.title, description, place, text, document.margins


def _place(url: str) -> str:
    # The query string may hold secrets, and words are logged as evidence.
    parts = parse_url(url)
    name = unicode_host(parts.host).removeprefix("www.").rpartition(".")[0]
    return name + " " + unquote(parts.path[1:])


@cache
def _cuts(units: tuple[Unit, ...]) -> tuple[int, bool]:
    """A bit for each mark that starts a unit, and whether a full stop does."""
    bits = sum(1 << ord(_MARKS[unit]) for unit in set(units) & _MARKS.keys())
    return bits, Unit.SENTENCE in units


@inner
def _undisguise(letters: Letters, start: int, end: int, alphabet: Letters) -> bool:
    """Rewrite look-alike letters in the script of the word's other letters, if there are any."""
    latin = 0
    for position in range(start, end):
        flags = alphabet[letters[position]]
        latin += 1 if flags & LATIN else -1 if flags & LATIN_LIKE else 0
    fakes, reals = (_FOREIGN_TWINS, _LATIN_TWINS) if latin >= 0 else (_LATIN_TWINS, _FOREIGN_TWINS)
    found = False
    for position in range(start, end):
        for twin in range(len(fakes)):
            if letters[position] == fakes[twin]:
                letters[position], found = reals[twin], True
                break
    return found


@inner
def _is_worn_out(repeats: NDArray[np.uint8], key: np.uint64) -> bool:
    """Count one more use of a word, unless it has had its share."""
    slot = key % np.uint64(_LATE_SLOTS)
    if repeats[slot] == LATE_REPEATS:
        return True
    repeats[slot] += 1
    return False


@compiled
def _split(
    text: Letters,
    zone_ends: tuple[int, ...],
    zone_weights: Floats,
    alphabet: Letters,
    marks: int,
    sentences: bool,
) -> tuple[Letters, tuple[Keys, Ints, Ints, Ints, Floats], Ints]:
    # Untouched pages of these arrays cost no memory.
    letters, keys = np.empty(len(text), np.uint32), np.empty(len(text), np.uint64)
    starts, ends = np.empty(len(text), np.int32), np.empty(len(text), np.int32)
    units, weights = np.empty(len(text), np.int32), np.empty(len(text), np.float32)
    disguises = np.zeros(3, np.int32)
    repeats = np.zeros(_LATE_SLOTS if len(text) > LETTERS_IN_FULL else 0, np.uint8)
    last = np.uint32(len(alphabet) - 1)
    position = written = count = unit = 0
    for zone in range(len(zone_ends)):
        zone_end, cut = zone_ends[zone], True
        while position < zone_end and written < MOST_LETTERS:
            code = text[position]
            entry = alphabet[min(code, last)]
            position += 1
            if not entry & LETTER:
                if code < 32:
                    cut |= (marks >> code) & 1 == 1
                elif sentences and entry & FULL_STOP:
                    cut |= code > 127 or position == zone_end or text[position] <= 32
                continue
            start, flags, script = written, entry, entry & UNSPACED
            letters[written] = entry & LETTER
            written += 1
            state = extend(EMPTY, entry & LETTER)
            stop = position if entry & ALONE else min(position + LONGEST_RUN, zone_end)
            while position < stop:
                # An unsigned index spares the test for a negative one.
                entry = alphabet[min(text[np.uint64(position)], last)]
                if entry & LETTER and entry & (UNSPACED | ALONE) == script:
                    letters[np.uint64(written)] = entry & LETTER
                    state = extend(state, entry & LETTER)
                    written += 1
                elif entry != INVISIBLE:
                    break
                flags |= entry
                position += 1
            if written - start > LONGEST_WORD and not script:
                written = start
                continue
            keys[count] = finish(state)
            if flags & LATIN:
                if flags & LATIN_LIKE and _undisguise(letters, start, written, alphabet):
                    keys[count] = key_of_letters(letters, start, written)
                    disguises[0] += 1
                # Other scripts need joiners to be written properly.
                if flags & INVISIBLE and alphabet[min(text[position - 1], last)] != INVISIBLE:
                    disguises[1] += 1
                if flags & STYLED:
                    disguises[2] += 1
            if start > LETTERS_IN_FULL and _is_worn_out(repeats, keys[count]):
                written = start
                continue
            if cut and count:
                unit += 1
            starts[count], ends[count] = start, written
            units[count], weights[count] = unit, zone_weights[zone]
            count, cut = count + 1, False
    terms = keys[:count], starts[:count], ends[:count], units[:count], weights[:count]
    return letters[:written], terms, disguises


@compiled
def _count(keys: Keys, weights: Floats, half_weight_after: float) -> tuple[Keys, Ints, Floats]:
    size = 16
    while size < 2 * len(keys):
        size *= 2
    slots = np.zeros(size, np.int32)
    distinct, firsts = np.empty(len(keys), np.uint64), np.empty(len(keys), np.int32)
    counts = np.empty(len(keys), np.float32)
    found, fading = 0, 1.0
    for entry in range(len(keys)):
        key = keys[entry]
        slot = np.int64(key & np.uint64(size - 1))
        while slots[slot] and distinct[slots[slot] - 1] != key:
            slot = (slot + 1) & (size - 1)
        if not slots[slot]:
            distinct[found], firsts[found], counts[found] = key, entry, 0
            found += 1
            slots[slot], fading = found, half_weight_after / (half_weight_after + found)
        counts[slots[slot] - 1] += weights[entry] * fading
    for term in range(found):
        if counts[term] > 1:
            counts[term] = 1 + math.log(counts[term])
    return distinct[:found], firsts[:found], counts[:found]

"""The simple rules of a document's own style sheets: those for one class, id or element.

Of a longer selector only the last name counts, and specificity is not weighed. So a sheet never
removes text. It only veils it, and the model judges a document with and without what is veiled.
"""

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.html.appearance import NO_LOOK, UNSEEN, Look, may_veil, overlaid
from rubricator.classifier.reading.html.colours import read_number
from rubricator.classifier.reading.html.styles import read_declarations
from rubricator.classifier.reading.html.tokens import SLASH, skip_spaces
from rubricator.classifier.reading.scanning import (
    byte_at,
    find,
    is_digit,
    is_letter,
    is_space,
    key_between,
    key_of,
)

#: A hash table. A row has a name's key, its look, and whether an element has had that name.
Sheet = NDArray[np.int64]
_KEY, _CLEARED, _SET, _USED = range(4)
_ROWS, _PROBES = 4096, 8

CLASS, ID = b".#"
_OPEN, _CLOSE, _COMMA, _AT, _STAR, _COLON, _DASH, _UNDERSCORE, _SEMICOLON = b"{},@*:-_;"
_MEDIA, _PRINT, _MAX_WIDTH, _DARK = map(key_of, ("@media", "print", "max-width", "dark"))
_OLD_OPENING = key_of("<!--")
_DESKTOP_PIXELS = 1000


#: In place of a sheet, to leave style sheets unread.
NO_SHEET = np.zeros((0, 4), np.int64)


def empty_sheet() -> Sheet:
    return np.zeros((_ROWS, 4), np.int64)


@inner
def _is_in_name(byte: int) -> bool:
    return is_letter(byte) or is_digit(byte) or byte in (_DASH, _UNDERSCORE) or byte > 127


@inner
def _row_of(sheet: Sheet, key: int) -> int:
    """The key's row, which is taken if the key is new; -1 if there is no room."""
    for probe in range(_PROBES):
        row = ((key ^ key >> 11 ^ key >> 23) + probe) & _ROWS - 1
        if sheet[row, _KEY] == 0:
            sheet[row, _KEY] = key
        if sheet[row, _KEY] == key:
            return row
    return -1


@inner
def _extended(key: int, byte: int) -> int:
    return (key * 33 + byte) & (1 << 48) - 1


@inner
def look_of(sheet: Sheet, key: int) -> Look:
    row = _row_of(sheet, key)
    if row < 0:
        return NO_LOOK
    sheet[row, _USED] = 1
    return int(sheet[row, _CLEARED]), int(sheet[row, _SET])


@inner
def look_of_names(sheet: Sheet, data: bytes, span: tuple[int, int], kind: int) -> Look:
    """For the value of a `class` or an `id` attribute."""
    look, (at, end) = NO_LOOK, span
    while at < end:
        key = kind
        while at < end and byte_at(data, at) > 32:
            key = _extended(key, byte_at(data, at))
            at += 1
        look = overlaid(look, look_of(sheet, key))
        at += 1
    return look


@inner
def _selected(data: bytes, start: int, end: int) -> int:
    """The key of the name that a selector ends in, or 0 if it is not a simple one."""
    while end > start and is_space(data[end - 1]):
        end -= 1
    at = end
    while at > start and _is_in_name(data[at - 1]):
        at -= 1
    if at == end:
        return 0
    if at == start or data[at - 1] not in (CLASS, ID):
        return key_between(data, at, end) if skip_spaces(data, start, end) == at else 0
    key = data[at - 1] + 0
    for place in range(at, end):
        key = _extended(key, byte_at(data, place))
    return key


@inner
def _skip_comments(data: bytes, at: int, end: int) -> int:
    """Mail still wraps its sheets in "<!--", which CSS passes over."""
    at = skip_spaces(data, at, end)
    if key_between(data, at, min(at + 4, end)) == _OLD_OPENING:
        at = skip_spaces(data, at + 4, end)
    while at + 3 < end and data[at] == SLASH and data[at + 1] == _STAR:
        at = find(data, SLASH, at + 3, end)
        while at < end and data[at - 1] != _STAR:
            at = find(data, SLASH, at + 1, end)
        at = skip_spaces(data, min(at + 1, end), end)
    return at


@inner
def _is_for_desktop(data: bytes, at: int, end: int) -> bool:
    """Whether the rules inside an at-rule apply. One screen is taken, so one variant is seen."""
    if key_between(data, at, min(at + 6, end)) != _MEDIA:
        return True
    while at < end:
        start = at
        while at < end and _is_in_name(data[at]):
            at += 1
        word = key_between(data, start, at)
        if word in (_PRINT, _DARK):
            return False
        if word == _MAX_WIDTH:
            value = skip_spaces(data, find(data, _COLON, at, end) + 1, end)
            return read_number(data, value, end)[0] >= _DESKTOP_PIXELS
        at += 1
    return True


@inner
def _skip_block(data: bytes, at: int, end: int) -> int:
    depth = 1
    while depth > 0 and at < end:
        depth += (byte_at(data, at) == _OPEN) - (byte_at(data, at) == _CLOSE)
        at += 1
    return at


@inner
def _add_rule(sheet: Sheet, data: bytes, at: int, opening: int, closing: int) -> bool:
    look, is_read, is_late = NO_LOOK, False, False
    while at < opening:
        stop = find(data, _COMMA, at, opening)
        key = _selected(data, at, stop)
        at = stop + 1
        if key and not is_read:
            look, is_read = read_declarations(data, opening + 1, closing), True
        row = _row_of(sheet, key) if key and look[0] | look[1] else -1
        if row >= 0:
            cleared, bits = overlaid((int(sheet[row, _CLEARED]), int(sheet[row, _SET])), look)
            bits &= ~UNSEEN
            is_late |= sheet[row, _USED] != 0 and bits != sheet[row, _SET] and may_veil(look)
            sheet[row, _CLEARED], sheet[row, _SET] = cleared, bits
    return is_late


@inner
def read_sheet(sheet: Sheet, data: bytes, at: int, end: int) -> bool:
    """Returns whether a rule may veil an element that came before it."""
    if not len(sheet):
        return True
    is_late = False
    while at < end:
        at = _skip_comments(data, at, end)
        if at < end and data[at] == _CLOSE:
            at += 1
        elif at < end and data[at] == _AT:
            start = at
            while at < end and data[at] != _OPEN and data[at] != _SEMICOLON:
                at += 1
            applies = at == end or data[at] != _OPEN or _is_for_desktop(data, start, at)
            at = at + 1 if applies else _skip_block(data, at + 1, end)
        else:
            closing = find(data, _CLOSE, at, end)
            opening = find(data, _OPEN, at, closing)
            if opening < closing:
                is_late |= _add_rule(sheet, data, at, opening, closing)
            at = closing + 1
    return is_late

"""Where HTML's tags, attributes, comments and raw text begin and end (HTML standard, 13.2.5).

These follow the standard closely: wherever we saw a comment and a browser saw text, a page could
show that text unread.
"""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.html.cursor import ESCAPES, KEY, SEARCHED, SIZE, Cursor
from rubricator.classifier.reading.scanning import (
    EMPTY_KEY,
    byte_at,
    find,
    is_space,
    key_between,
    key_of,
    mix_folded,
)

LESS, GREATER, SLASH, BANG, QUESTION = b"<>/!?"
_DASH, _EQUALS, _QUOTE, _APOSTROPHE = b"-=\"'"
_OPEN, _CLOSE = b"[]"
_SCRIPT, _CDATA = key_of("script"), key_of("![cdata")
# Between "<!--" and "-->", a script may hold a whole <script> element.
_ESCAPED, _NESTED = 1, 2
CDATA_OPENING = len("<![CDATA[")


@inner
def ends_name(byte: int) -> bool:
    return byte <= GREATER and (is_space(byte) or byte in (GREATER, SLASH))


@inner
def read_name(data: bytes, at: int, end: int) -> tuple[int, int]:
    """The key of a tag's name, and the position after it."""
    key = EMPTY_KEY
    while at < end and not ends_name(byte_at(data, at)):
        key = mix_folded(key, byte_at(data, at))
        at += 1
    return key, at


@inner
def skip_spaces(data: bytes, at: int, end: int) -> int:
    while at < end and is_space(byte_at(data, at)):
        at += 1
    return at


@inner
def read_attribute(data: bytes, at: int, end: int) -> tuple[int, int, int, int]:
    """The key of an attribute's name, its value's start and end, and the position after it."""
    key = mix_folded(EMPTY_KEY, byte_at(data, at))
    at += 1
    while at < end and byte_at(data, at) != _EQUALS and not ends_name(byte_at(data, at)):
        key = mix_folded(key, byte_at(data, at))
        at += 1
    at = skip_spaces(data, at, end)
    if at == end or byte_at(data, at) != _EQUALS:
        return key, at, at, at
    start = at = skip_spaces(data, at + 1, end)
    if at < end and (byte_at(data, at) == _QUOTE or byte_at(data, at) == _APOSTROPHE):
        at = find(data, byte_at(data, at), at + 1, end)
        return key, start + 1, at, min(at + 1, end)
    while at < end and byte_at(data, at) != GREATER and not is_space(byte_at(data, at)):
        at += 1
    return key, start, at, at


@inner
def _two_dashes(data: bytes, at: int, end: int) -> bool:
    return at + 1 < end and data[at] == _DASH and data[at + 1] == _DASH


@inner
def find_comment_end(data: bytes, start: int, end: int) -> int:
    """Where the ">" of the comment, doctype or processing instruction at `start` is."""
    at = find(data, GREATER, start + 2, end)
    if data[start + 1] == BANG and _two_dashes(data, start + 2, end):
        while at < end and not (
            _two_dashes(data, at - 2, end)
            or (at >= start + 7 and data[at - 1] == BANG and _two_dashes(data, at - 3, end))
        ):
            at = find(data, GREATER, at + 1, end)
    return at


@inner
def find_cdata_end(data: bytes, start: int, end: int) -> int:
    """Where the "]]>" of a CDATA section at `start` is, or 0 if none starts there."""
    at = start + CDATA_OPENING
    if at > end or data[at - 1] != _OPEN or key_between(data, start + 1, at - 1) != _CDATA:
        return 0
    at = find(data, GREATER, min(at + 2, end), end)
    while at < end and not (data[at - 1] == _CLOSE and data[at - 2] == _CLOSE):
        at = find(data, GREATER, at + 1, end)
    return at - 2 if at < end else end


@inner
def _is_named(data: bytes, at: int, end: int, key: int, size: int) -> bool:
    return (
        at + size < end and ends_name(data[at + size]) and key_between(data, at, at + size) == key
    )


@inner
def _has_escape_end(data: bytes, at: int, end: int) -> bool:
    at = find(data, GREATER, at, end)
    while at < end and not _two_dashes(data, at - 2, end):
        at = find(data, GREATER, at + 1, end)
    return at < end


@inner
def find_end_tag(data: bytes, search: Cursor, limit: int, end: int) -> int:
    """Where raw text ends, or `limit`. `search`, a row of the cursor, can go on from there."""
    key, size, escapes = search[KEY], search[SIZE], search[ESCAPES]
    passed = int(search[SEARCHED])
    while True:
        at = find(data, LESS, passed, limit)
        if escapes and _has_escape_end(data, passed, at):
            escapes = 0
        if at == limit or at + 1 == end:
            search[SEARCHED], search[ESCAPES] = max(passed, limit), escapes
            return limit
        if data[at + 1] == SLASH:
            if _is_named(data, at + 2, end, key, size):
                if escapes != _NESTED:
                    return at
                escapes = _ESCAPED
        elif escapes:
            escapes = _NESTED if _is_named(data, at + 1, end, key, size) else escapes
        elif key == _SCRIPT and data[at + 1] == BANG and _two_dashes(data, at + 2, end):
            escapes = _ESCAPED
        passed = at + 1

"""Where HTML's tags, attributes, comments and raw text begin and end (HTML standard, 13.2.5).

These follow the standard closely: wherever we saw a comment and a browser saw text, a page could
show that text unread.
"""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.scanning import (
    EMPTY_KEY,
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
CDATA_OPENING = len("<![CDATA[")


@inner
def ends_name(byte: int) -> bool:
    return is_space(byte) or byte in (GREATER, SLASH)


@inner
def read_name(data: bytes, at: int, end: int) -> tuple[int, int]:
    """The key of a tag's name, and the position after it."""
    key = EMPTY_KEY
    while at < end and not ends_name(data[at]):
        key = mix_folded(key, data[at])
        at += 1
    return key, at


@inner
def skip_spaces(data: bytes, at: int, end: int) -> int:
    while at < end and is_space(data[at]):
        at += 1
    return at


@inner
def read_attribute(data: bytes, at: int, end: int) -> tuple[int, int, int, int]:
    """The key of an attribute's name, its value's start and end, and the position after it."""
    key = mix_folded(EMPTY_KEY, data[at])
    at += 1
    while at < end and data[at] != _EQUALS and not ends_name(data[at]):
        key = mix_folded(key, data[at])
        at += 1
    at = skip_spaces(data, at, end)
    if at == end or data[at] != _EQUALS:
        return key, at, at, at
    start = at = skip_spaces(data, at + 1, end)
    if at < end and (data[at] == _QUOTE or data[at] == _APOSTROPHE):
        at = find(data, data[at], at + 1, end)
        return key, start + 1, at, min(at + 1, end)
    while at < end and data[at] != GREATER and not is_space(data[at]):
        at += 1
    return key, start, at, at


@inner
def _two_dashes(data: bytes, at: int, end: int) -> bool:
    return at + 1 < end and data[at] == _DASH and data[at + 1] == _DASH


@inner
def skip_comment(data: bytes, start: int, end: int) -> int:
    """The position after the comment, doctype or processing instruction at `start`."""
    at = find(data, GREATER, start + 2, end)
    if data[start + 1] == BANG and _two_dashes(data, start + 2, end):
        while at < end and not (
            _two_dashes(data, at - 2, end)
            or (at >= start + 7 and data[at - 1] == BANG and _two_dashes(data, at - 3, end))
        ):
            at = find(data, GREATER, at + 1, end)
    return min(at + 1, end)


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
def _find_comment_end(data: bytes, at: int, end: int) -> int:
    at = find(data, GREATER, at, end)
    while at < end and not _two_dashes(data, at - 2, end):
        at = find(data, GREATER, at + 1, end)
    return at


@inner
def find_end_tag(data: bytes, at: int, end: int, key: int, size: int) -> int:
    """Where the raw text of the element with that key and length of name ends."""
    # Between "<!--" and "-->", a script may hold a whole <script> element.
    escaped = nested = False
    passed, at = at, find(data, LESS, at, end)
    while at + 1 < end:
        if escaped and _find_comment_end(data, passed, at) < at:
            escaped = nested = False
        if data[at + 1] == SLASH:
            if _is_named(data, at + 2, end, key, size):
                if not nested:
                    return at
                nested = False
        elif escaped:
            nested = nested or _is_named(data, at + 1, end, key, size)
        elif key == _SCRIPT:
            escaped = data[at + 1] == BANG and _two_dashes(data, at + 2, end)
        passed, at = at, find(data, LESS, at + 1, end)
    return end

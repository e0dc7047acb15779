"""Characters in UTF-8 and in HTML's character references (HTML standard, 13.2.5.72)."""

from html.entities import html5

import numpy as np

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.scanning import (
    EMPTY_KEY,
    is_digit,
    is_letter,
    look_up,
    mix,
    table_of,
)

REPLACEMENT = 0xFFFD
_AMPERSAND, _HASH, _SEMICOLON, _EQUALS, _X = b"&#;=x"
_LONGEST_NAME = max(map(len, html5))
# The few names that stand for two characters are "fj" and mathematical signs with a stroke.
_NAMED = table_of(((name, ord(text[0])) for name, text in html5.items()), 8191)
_WINDOWS_1252 = np.array([ord(c) for c in bytes(range(128, 160)).decode("cp1252", "replace")])


@inner
def is_blank(code: int) -> bool:
    """A space of any width, or a control character."""
    if code <= 0xA0:
        return code <= 32 or code >= 0x7F
    return code >= 0x2000 and (
        code <= 0x200A or code in (0x2028, 0x2029, 0x202F, 0x205F, 0x2800, 0x3000, 0x3164)
    )


@inner
def is_invisible(code: int) -> bool:
    """A soft hyphen, joiner, direction mark or the like."""
    if code < 0x200B:
        return code == 0xAD or code == 0x34F
    return code <= 0x200F or 0x202A <= code <= 0x202E or 0x2060 <= code <= 0x206F or code == 0xFEFF


@inner
def read_character(data: bytes, at: int, end: int) -> tuple[int, int]:
    """The character that starts with a byte over 127, and where the next one starts."""
    first = data[at]
    size = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    if first < 0xC2 or at + size > end:
        return REPLACEMENT, at + 1
    code = first & (0x7F >> size)
    for following in range(at + 1, at + size):
        if data[following] & 0xC0 != 0x80:
            return REPLACEMENT, following
        code = code << 6 | data[following] & 0x3F
    return code, at + size


@inner
def _read_number(data: bytes, start: int, end: int) -> tuple[int, int]:
    base = 16 if start + 2 < end and data[start + 2] | 32 == _X else 10
    first = at = start + (3 if base == 16 else 2)
    code = 0
    while at < end and (is_digit(data[at]) or (base == 16 and 97 <= data[at] | 32 <= 102)):
        digit = data[at] - 48 if is_digit(data[at]) else (data[at] | 32) - 87
        code = min(code * base + digit, 0x110000)
        at += 1
    if at == first:
        return _AMPERSAND, start + 1
    if code == 0 or code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        code = REPLACEMENT
    elif 128 <= code < 160:
        code = int(_WINDOWS_1252[code - 128])
    return code, at + 1 if at < end and data[at] == _SEMICOLON else at


@inner
def read_reference(data: bytes, start: int, end: int, in_attribute: bool) -> tuple[int, int]:
    """The character that the "&" at `start` stands for, and where the next one starts."""
    if start + 1 < end and data[start + 1] == _HASH:
        return _read_number(data, start, end)
    code, after, key = _AMPERSAND, start + 1, EMPTY_KEY
    for at in range(start + 1, min(end, start + 1 + _LONGEST_NAME)):
        byte = data[at]
        if not (is_letter(byte) or is_digit(byte) or byte == _SEMICOLON):
            break
        key = mix(key, byte)
        named = look_up(_NAMED, key)
        if named:
            code, after = named, at + 1
        if byte == _SEMICOLON:
            break
    if in_attribute and after < end and data[after - 1] != _SEMICOLON:
        byte = data[after]
        if byte == _EQUALS or is_letter(byte) or is_digit(byte):
            return _AMPERSAND, start + 1
    return code, after

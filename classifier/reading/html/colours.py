"""CSS colours, read closely enough to tell whether text stands out from its background."""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.html.tokens import skip_spaces
from rubricator.classifier.reading.scanning import (
    is_digit,
    is_letter,
    key_between,
    key_of,
    look_up,
    table_of,
)

#: A colour has seven bits each of red, green and blue, or is one of the two values after it.
WHITE = (1 << 21) - 1
CLEAR, UNKNOWN = WHITE + 1, WHITE + 2
FAINTEST_OPACITY = 0.1

_NAMES = """
    white=ffffff snow=fffafa ivory=fffff0 ghostwhite=f8f8ff whitesmoke=f5f5f5 azure=f0ffff
    mintcream=f5fffa floralwhite=fffaf0 seashell=fff5ee aliceblue=f0f8ff honeydew=f0fff0
    black=000000 silver=c0c0c0 gray=808080 grey=808080 maroon=800000 red=ff0000 purple=800080
    fuchsia=ff00ff green=008000 lime=00ff00 olive=808000 yellow=ffff00 navy=000080 blue=0000ff
    teal=008080 aqua=00ffff orange=ffa500 pink=ffc0cb beige=f5f5dc gold=ffd700
"""
_HASH, _DASH, _POINT, _PERCENT, _OPEN, _CLOSE = b"#-.%()"
_RGB, _RGBA, _HSL, _HSLA = map(key_of, ("rgb", "rgba", "hsl", "hsla"))
#: Of 127, in each of red, green and blue.
_LEAST_CONTRAST = 12


@inner
def _packed(red: float, green: float, blue: float) -> int:
    return int(min(red, 255)) >> 1 << 14 | int(min(green, 255)) >> 1 << 7 | int(min(blue, 255)) >> 1


# One is added, since `look_up` gives 0 for a name that it lacks.
_NAMED = table_of(
    [(entry[:-7], _packed(*bytes.fromhex(entry[-6:])) + 1) for entry in _NAMES.split()]
    + [("transparent", CLEAR + 1), ("none", CLEAR + 1)],
    101,
)


@inner
def read_number(data: bytes, at: int, end: int) -> tuple[float, int]:
    """A number, infinite if none starts here, and the position after it."""
    sign = -1.0 if at < end and data[at] == _DASH else 1.0
    start = at = at + 1 if sign < 0 else at
    number, scale = 0.0, 1.0
    while at < end and (is_digit(data[at]) or data[at] == _POINT):
        if data[at] == _POINT:
            scale = 0.1
        elif scale == 1.0:
            number = min(number * 10 + (data[at] - 48), 1e9)
        else:
            number += (data[at] - 48) * scale
            scale /= 10
        at += 1
    return sign * number if at > start else float("inf"), at


@inner
def skip_letters(data: bytes, at: int, end: int) -> int:
    while at < end and is_letter(data[at]):
        at += 1
    return at


@inner
def _read_hexadecimal(data: bytes, at: int, end: int) -> int:
    value = digits = 0
    while at < end and digits < 8 and (is_digit(data[at]) or 97 <= data[at] | 32 <= 102):
        value = value << 4 | (data[at] - 48 if is_digit(data[at]) else (data[at] | 32) - 87)
        at, digits = at + 1, digits + 1
    if digits not in (3, 4, 6, 8):
        return UNKNOWN
    bits = 4 if digits < 6 else 8
    most = (1 << bits) - 1
    if digits % 4 == 0:
        if value & most < FAINTEST_OPACITY * most:
            return CLEAR
        value >>= bits
    step = 255 / most
    return _packed((value >> 2 * bits) * step, (value >> bits & most) * step, (value & most) * step)


@inner
def _read_argument(data: bytes, at: int, end: int, whole: float) -> tuple[float, int]:
    """`whole` is what 100% stands for, and what a missing argument does."""
    while at < end and not (is_digit(data[at]) or data[at] in (_POINT, _CLOSE)):
        at += 1
    if at == end or data[at] == _CLOSE:
        return whole, at
    number, at = read_number(data, at, end)
    return number * whole / 100 if at < end and data[at] == _PERCENT else number, at


@inner
def read_colour(data: bytes, at: int, end: int) -> int:
    at = skip_spaces(data, at, end)
    if at < end and data[at] == _HASH:
        return _read_hexadecimal(data, at + 1, end)
    after = skip_letters(data, at, end)
    name = key_between(data, at, after)
    if after == end or data[after] != _OPEN:
        named = look_up(_NAMED, name)
        # HTML's attributes need no "#".
        return named - 1 if named else _read_hexadecimal(data, at, end)
    if name not in (_RGB, _RGBA, _HSL, _HSLA):
        return UNKNOWN
    first, at = _read_argument(data, after, end, 255.0)
    second, at = _read_argument(data, at, end, 255.0)
    third, at = _read_argument(data, at, end, 255.0)
    if _read_argument(data, at, end, 1.0)[0] < FAINTEST_OPACITY:
        return CLEAR
    if name in (_RGB, _RGBA):
        return _packed(first, second, third)
    is_grey = second < 12 or not 12 < third < 243
    return _packed(third, third, third) if is_grey else UNKNOWN


@inner
def blends(ink: int, paper: int) -> bool:
    if ink > WHITE or paper > WHITE:
        return ink == CLEAR
    red, green = (ink >> 14) - (paper >> 14), (ink >> 7 & 127) - (paper >> 7 & 127)
    return max(abs(red), abs(green), abs((ink & 127) - (paper & 127))) < _LEAST_CONTRAST

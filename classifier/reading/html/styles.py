"""What a list of CSS declarations, in an attribute or in a rule, does to an element's state."""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.html.appearance import (
    DIM,
    FADED,
    FORCED,
    GONE,
    NO_LOOK,
    REMOVED,
    SMALL,
    TINY,
    UNDISPLAYED,
    Look,
    inked,
    on_paper,
    overlaid,
)
from rubricator.classifier.reading.html.colours import (
    FAINTEST_OPACITY,
    read_colour,
    read_number,
    skip_letters,
)
from rubricator.classifier.reading.html.tokens import BANG, skip_spaces
from rubricator.classifier.reading.scanning import (
    EMPTY_KEY,
    find,
    is_space,
    key_between,
    key_of,
    look_up,
    table_of,
)

_DISPLAY, _VISIBILITY, _OPACITY, _FONT_SIZE, _HEIGHT, _WIDTH, _OVERFLOW = range(1, 8)
_OFFSET, _MARGIN, _INK, _PAPER, _SHAPE = range(8, 13)
_NAMES = {
    _DISPLAY: "display",
    _VISIBILITY: "visibility",
    _OPACITY: "opacity",
    _FONT_SIZE: "font-size font",
    _HEIGHT: "height max-height",
    _WIDTH: "width max-width",
    _OVERFLOW: "overflow",
    _OFFSET: "left top text-indent",
    _MARGIN: "margin-left margin-top right bottom",
    _INK: "color",
    _PAPER: "background background-color background-image",
    _SHAPE: "clip clip-path transform",
}
_PROPERTIES = table_of(((name, key) for key in _NAMES for name in _NAMES[key].split()), 127)
_NONE, _HIDDEN, _VISIBLE, _PX, _PT, _EM, _REM, _RECT, _INSET, _SCALE = map(
    key_of, ("none", "hidden", "visible", "px", "pt", "em", "rem", "rect", "inset", "scale")
)
_COLON, _SEMICOLON, _PERCENT = b":;%"
_SMALLEST_LEGIBLE_PIXELS, _SMALLEST_EASY_PIXELS, _PIXELS_IN_EM = 3, 6, 16.0
_OFF_SCREEN_PIXELS = -999
_SCREEN_PIXELS = 3000


@inner
def _sized(number: float, unit: int, is_share: bool) -> Look:
    if number == 0 or (0 < number < _SMALLEST_LEGIBLE_PIXELS and unit in (_PX, _PT)):
        return 0, TINY | SMALL
    scale = _PIXELS_IN_EM if unit in (_EM, _REM) else _PIXELS_IN_EM / 100 if is_share else 1.0
    is_known = is_share or unit in (_PX, _PT, _EM, _REM)
    small = SMALL if is_known and 0 < number * scale < _SMALLEST_EASY_PIXELS else 0
    # Mail templates zero the size on a table cell and set it again inside.
    return (0 if unit in (_EM, EMPTY_KEY) else TINY | SMALL), small


@inner
def _collapses(function: int, argument: float) -> bool:
    if function == _INSET:
        return 50 <= argument <= 100
    return (function == _RECT and argument <= 1) or (function == _SCALE and abs(argument) < 0.1)


@inner
def read_declarations(data: bytes, at: int, end: int) -> Look:
    """Of two values for a property, the later holds."""
    look = NO_LOOK
    opacity = height = width = float("inf")
    clipped = False
    while at < end:
        stop = find(data, _SEMICOLON, at, end)
        name = skip_spaces(data, at, stop)
        colon = name_end = find(data, _COLON, name, stop)
        while name_end > name and is_space(data[name_end - 1]):
            name_end -= 1
        at = stop + 1
        known = look_up(_PROPERTIES, key_between(data, name, name_end))
        if not known or colon == stop:
            continue
        if known in (_INK, _PAPER):
            colour = read_colour(data, colon + 1, stop)
            look = overlaid(look, inked(colour) if known == _INK else on_paper(colour))
            continue
        number, unit = read_number(data, skip_spaces(data, colon + 1, stop), stop)
        after = skip_letters(data, unit, stop)
        word, change = key_between(data, unit, after), NO_LOOK
        if known == _DISPLAY:
            shown = FORCED if find(data, BANG, after, stop) < stop else 0
            change = UNDISPLAYED | FORCED, UNDISPLAYED if word == _NONE else shown
        elif known == _VISIBILITY and word in (_HIDDEN, _VISIBLE):
            change = FADED | DIM, FADED | DIM if word == _HIDDEN else 0
        elif known == _OPACITY:
            opacity = number
        elif known == _FONT_SIZE:
            change = _sized(number, word, unit < stop and data[unit] == _PERCENT)
        elif known == _HEIGHT:
            height = number
        elif known == _WIDTH:
            width = number
        elif known == _OVERFLOW:
            clipped = word == _HIDDEN
        elif known == _OFFSET and number <= _OFF_SCREEN_PIXELS:
            change = 0, REMOVED | GONE
        elif known in (_OFFSET, _MARGIN):
            far = number <= _OFF_SCREEN_PIXELS or (number >= _SCREEN_PIXELS and word == _PX)
            change = 0, GONE if far else 0
        elif known == _SHAPE:
            change = 0, GONE if _collapses(word, read_number(data, after + 1, stop)[0]) else 0
        look = overlaid(look, change)
    if opacity == 0 or (clipped and height == 0):
        return look[0], look[1] | REMOVED | GONE
    if opacity < FAINTEST_OPACITY or (clipped and min(height, width) <= 1):
        return look[0], look[1] | GONE
    return look

"""What an element's own attributes say of its text: hidden, or part of the page's margins.

Style sheets are not applied. The state of an element is a set of the bits below, which its
children inherit.
"""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.html.tokens import skip_spaces
from rubricator.classifier.reading.scanning import (
    EMPTY_KEY,
    find,
    is_digit,
    is_letter,
    is_space,
    key_between,
    key_of,
    look_up,
    mix_folded,
    table_of,
)

#: A child can undo TINY and FADED with a style of its own, but not REMOVED.
MARGIN, REMOVED, TINY, FADED, CODE, LINKED, ARTICLE = (1 << bit for bit in range(7))
UNSEEN = REMOVED | TINY | FADED

# Whole class names, ids and roles, without "-" and "_". A part of a name proves nothing:
# "has-sidebar" wraps the article, and "tag-cookies" is a recipe.
_MARGIN_NAMES = """
    nav navbar navigation mainnav mainnavigation topnav sitenav menu mainmenu megamenu submenu
    menubar dropdownmenu breadcrumb breadcrumbs sidebar complementary siteheader masthead topbar
    footer sitefooter pagefooter mainfooter colophon contentinfo
    cookiebanner cookiebar cookienotice cookieconsent cookiepopup cookiemodal cookiemessage
    cookiewarning cookiesbanner cookielawinfobar consentbanner consentmanager gdprbanner ccwindow
    onetrustconsentsdk onetrustbannersdk cybotcookiebotdialog didomihost cmplzcookiebanner
    borlabscookiebox moovegdprcookieinfobar ckyconsentcontainer
"""
_MARGINS = table_of(((name, 1) for name in _MARGIN_NAMES.split()), 509)

_DISPLAY, _VISIBILITY, _OPACITY, _FONT_SIZE, _HEIGHT, _OVERFLOW, _OFFSET = range(1, 8)
_PROPERTIES = table_of(
    {
        "display": _DISPLAY,
        "visibility": _VISIBILITY,
        "opacity": _OPACITY,
        "font-size": _FONT_SIZE,
        "font": _FONT_SIZE,
        "height": _HEIGHT,
        "max-height": _HEIGHT,
        "overflow": _OVERFLOW,
        "left": _OFFSET,
        "top": _OFFSET,
        "text-indent": _OFFSET,
    }.items(),
    61,
)
_NONE, _HIDDEN, _VISIBLE, _PX, _PT, _EM = map(
    key_of, ("none", "hidden", "visible", "px", "pt", "em")
)
_COLON, _SEMICOLON, _DASH, _UNDERSCORE, _POINT = b":;-_."
_SMALLEST_LEGIBLE_PIXELS = 3
_OFF_SCREEN_PIXELS = -999


@inner
def names_a_margin(data: bytes, start: int, end: int) -> bool:
    key = EMPTY_KEY
    for at in range(start, end + 1):
        if at == end or is_space(data[at]):
            if look_up(_MARGINS, key):
                return True
            key = EMPTY_KEY
        elif data[at] != _DASH and data[at] != _UNDERSCORE:
            key = mix_folded(key, data[at])
    return False


@inner
def _read_value(data: bytes, at: int, end: int) -> tuple[float, int]:
    """A value's number (infinite if it has none) and the key of the word or unit after it."""
    at = skip_spaces(data, at, end)
    sign = -1.0 if at < end and data[at] == _DASH else 1.0
    start = at = at + 1 if sign < 0 else at
    number, scale = 0.0, 1.0
    while at < end and (is_digit(data[at]) or data[at] == _POINT):
        if data[at] == _POINT:
            scale = 0.1
        elif scale == 1.0:
            number = number * 10 + (data[at] - 48)
        else:
            number += (data[at] - 48) * scale
            scale /= 10
        at += 1
    word_end = at
    while word_end < end and is_letter(data[word_end]):
        word_end += 1
    return sign * number if at > start else float("inf"), key_between(data, at, word_end)


@inner
def styled(state: int, data: bytes, at: int, end: int) -> int:
    """The state after a `style` attribute. Of two values for a property, the later holds."""
    undisplayed = transparent = flat = clipped = off_screen = False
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
        number, word = _read_value(data, colon + 1, stop)
        if known == _DISPLAY:
            undisplayed = word == _NONE
        elif known == _VISIBILITY and word in (_HIDDEN, _VISIBLE):
            state = state | FADED if word == _HIDDEN else state & ~FADED
        elif known == _OPACITY:
            transparent = number == 0
        elif known == _FONT_SIZE:
            if number == 0 or (0 < number < _SMALLEST_LEGIBLE_PIXELS and word in (_PX, _PT)):
                state |= TINY
            elif word != _EM and word != EMPTY_KEY:
                # Mail templates zero the size on a table cell and set it again inside.
                state &= ~TINY
        elif known == _HEIGHT:
            flat = number == 0
        elif known == _OVERFLOW:
            clipped = word == _HIDDEN
        elif known == _OFFSET:
            off_screen = off_screen or number <= _OFF_SCREEN_PIXELS
    if undisplayed or transparent or off_screen or (flat and clipped):
        state |= REMOVED
    return state

"""How an element's text appears: hidden, veiled, or part of the page's margins.

The state of an element is a set of the bits below and two colours, which its children inherit.
Text is hidden where its own markup leaves no doubt. It is veiled where it seems out of sight, by
a style sheet, its colour, size or place, but only a browser could be sure.
"""

import numpy as np

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.html.colours import CLEAR, WHITE, blends
from rubricator.classifier.reading.scanning import (
    EMPTY_KEY,
    byte_at,
    look_up,
    mix_folded,
    table_of,
)

#: A child can undo TINY and FADED with a style of its own, but not REMOVED.
MARGIN, REMOVED, TINY, FADED, CODE, LINKED, ARTICLE = (1 << bit for bit in range(7))
UNSEEN = REMOVED | TINY | FADED
#: The same three, as veils.
GONE, SMALL, DIM = (1 << bit for bit in range(7, 10))
#: Only in a look: `display` is "none", or is something else and important.
UNDISPLAYED, FORCED = 1 << 10, 1 << 11

# The background is kept inverted, so that a state of 0 is black on white.
_INK_SHIFT, _PAPER_SHIFT, _COLOUR = 16, 40, (1 << 22) - 1

#: What a style does to a state: the bits that it clears, and those that it then sets.
Look = tuple[int, int]
NO_LOOK = (0, 0)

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

_DASH, _UNDERSCORE, _SPACE = b"-_ "
_MAY_START = np.isin(range(256), [ord(name[0]) | 32 for name in f"- _ {_MARGIN_NAMES}".split()])


@inner
def names_a_margin(data: bytes, start: int, end: int) -> bool:
    while start < end:
        key, stop = EMPTY_KEY, start
        while stop < end and byte_at(data, stop) > _SPACE:
            stop += 1
        if start < stop and _MAY_START[byte_at(data, start) | 32]:
            for at in range(start, stop):
                byte = byte_at(data, at)
                key = key if byte in (_DASH, _UNDERSCORE) else mix_folded(key, byte)
            if look_up(_MARGINS, key):
                return True
        start = stop + 1
    return False


@inner
def overlaid(under: Look, over: Look) -> Look:
    return under[0] | over[0], under[1] & ~over[0] | over[1]


@inner
def inked(colour: int) -> Look:
    return _COLOUR << _INK_SHIFT, colour << _INK_SHIFT


@inner
def on_paper(colour: int) -> Look:
    """A picture or a gradient is a background of unknown colour."""
    if colour == CLEAR:
        return NO_LOOK
    return _COLOUR << _PAPER_SHIFT, (colour ^ WHITE) << _PAPER_SHIFT


@inner
def colours_of(state: int) -> int:
    return state & -1 << _INK_SHIFT


@inner
def is_veiled(state: int) -> bool:
    ink, paper = state >> _INK_SHIFT & _COLOUR, state >> _PAPER_SHIFT ^ WHITE
    return state & (GONE | SMALL | DIM) != 0 or blends(ink, paper)


@inner
def may_veil(look: Look) -> bool:
    return look[1] & UNDISPLAYED != 0 or is_veiled(look[1])


@inner
def styled(state: int, ruled: Look, own: Look, is_hidden: bool) -> int:
    """The state after a sheet's rules, the element's `style`, and its `hidden` attribute."""
    cleared, bits = overlaid(ruled, own)
    if own[1] & UNDISPLAYED:
        bits |= GONE if ruled[1] & FORCED else REMOVED
    elif bits & UNDISPLAYED:
        bits |= GONE
    if is_hidden:
        # Any rule for `display` outweighs the attribute.
        bits |= GONE if cleared & UNDISPLAYED and not bits & UNDISPLAYED else REMOVED
    return (state & ~cleared | bits) & ~(UNDISPLAYED | FORCED)

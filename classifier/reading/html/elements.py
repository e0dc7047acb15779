"""What each HTML element means for reading, and the stack of those that are open.

No tree is built. Each element has a slot that remembers its innermost open instance, so that a
tag costs the same however deep or ill-nested the page is. Where this is simpler than a browser's
tree construction, it closes elements sooner: text then counts as visible.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading import streams
from rubricator.classifier.reading.scanning import look_up, table_of

#: Browsers stop nesting at 512. Past this depth, all that is open counts as closed.
MAX_DEPTH = 2048

# An element's description: its slot, then its unit's mark, then these traits.
_MARK_SHIFT = 8
VOID, RAW, MARGINAL, UNSHOWN, TABLE_PART, ENDS_ITS_LIKE, FRAME, ONLY_HTML, EMBEDS = (
    1 << bit for bit in range(16, 25)
)

# Names in one group share a slot: the end tag of one closes any of them.
_GROUPS = """
    table td,th p li,dd,dt ul,ol,dl,menu a title meta base img,area form iframe,frame main article
    header script,style,noembed noscript,noframes textarea,xmp plaintext svg math foreignobject,desc
    mi,mo,mn,ms,mtext br tr h1,h2,h3,h4,h5,h6 option tbody,thead,tfoot caption html,head,body hr
    input,link,wbr,source,track,embed,col,param,basefont,bgsound,keygen,image
    div section nav footer aside select template datalist dialog button label blockquote pre center
    address figure figcaption fieldset legend details summary hgroup
    span b i u s em strong font small big sub sup code tt nobr listing ruby strike var object
"""
_SLOTS = {name: slot for slot, group in enumerate(_GROUPS.split(), 1) for name in group.split(",")}
TABLE, PARAGRAPH, ITEM, LIST, ANCHOR = (_SLOTS[name] for name in ("table", "p", "li", "ul", "a"))
TITLE, META, BASE, IMAGE = (_SLOTS[name] for name in ("title", "meta", "base", "img"))
FORM, IFRAME, MAIN, ARTICLE = (_SLOTS[name] for name in ("form", "iframe", "main", "article"))
HEADER, SCRIPT, NOSCRIPT = (_SLOTS[name] for name in ("header", "script", "noscript"))
TEXTAREA, PLAINTEXT, BREAK = (_SLOTS[name] for name in ("textarea", "plaintext", "br"))
SVG, MATH, _HTML_IN_SVG, _HTML_IN_MATH = (_SLOTS[name] for name in ("svg", "math", "desc", "mi"))
ROOT = _SLOTS["body"]
_FIRST_UNKNOWN, _SLOT_COUNT = 128, 256

_BLOCKS = """
    table tr p ul ol dl menu form main article header textarea xmp plaintext caption br hr div
    section nav footer aside select dialog blockquote pre center address figure figcaption fieldset
    legend details summary hgroup
"""
_TRAITS = {
    streams.BLOCK << _MARK_SHIFT: _BLOCKS,
    streams.HEADING << _MARK_SHIFT: "h1 h2 h3 h4 h5 h6",
    streams.LIST_ITEM << _MARK_SHIFT: "li dd dt option",
    streams.TABLE_CELL << _MARK_SHIFT: "td th",
    streams.SPACE << _MARK_SHIFT: "button label",
    # Pages hide <body> until a script has run, so it is never opened and passes nothing on.
    VOID: "meta base img area frame br hr html head body input link wbr source track embed col"
    " param basefont bgsound keygen image",
    RAW: "script style noembed title textarea xmp iframe plaintext",
    MARGINAL: "nav header footer aside menu select dialog",
    UNSHOWN: "template datalist",
    TABLE_PART: "tr td th tbody thead tfoot caption",
    ENDS_ITS_LIKE: "tr td th tbody thead tfoot li dd dt option a button h1 h2 h3 h4 h5 h6",
    FRAME: "table tr tbody thead tfoot",
    EMBEDS: "iframe frame embed object",
    # These end SVG and MathML (HTML standard, 13.2.6.5).
    ONLY_HTML: "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head"
    " hr i img li listing menu meta nobr ol p pre ruby s small span strong strike sub sup table tt"
    " u ul var",
}


def _describe_all() -> dict[str, int]:
    descriptions = defaultdict(int, _SLOTS)
    for trait, names in _TRAITS.items():
        for name in names.split():
            descriptions[name] |= trait
    return descriptions


_ELEMENTS = table_of(_describe_all().items(), 509)

#: Row d holds the element at depth d: its description, its state, and the depth of the next one
#: out with the same slot. Row 0 is the document. A last column holds each slot's innermost depth.
Stack = NDArray[np.int64]
DESCRIPTION, STATE, _OUTER, INNERMOST = range(4)


def empty_stack() -> Stack:
    return np.zeros((MAX_DEPTH, 4), np.int64)


@inner
def describe(key: int) -> int:
    return look_up(_ELEMENTS, key) or _FIRST_UNKNOWN + abs(key) % (_FIRST_UNKNOWN - 1)


@inner
def slot_of(element: int) -> int:
    return element % _SLOT_COUNT


@inner
def mark_of(element: int) -> int:
    return element >> _MARK_SHIFT & 0xFF


@inner
def close_from(stack: Stack, depth: int, first: int) -> int:
    """Close the element at depth `first` and all inside it. Returns the new depth."""
    while depth >= first:
        stack[slot_of(stack[depth, DESCRIPTION]), INNERMOST] = stack[depth, _OUTER]
        depth -= 1
    return depth


@inner
def push(stack: Stack, depth: int, element: int, state: int) -> int:
    if depth + 1 == MAX_DEPTH:
        depth = close_from(stack, depth, 1)
    depth += 1
    slot = slot_of(element)
    stack[depth, DESCRIPTION], stack[depth, STATE] = element, state
    stack[depth, _OUTER], stack[slot, INNERMOST] = stack[slot, INNERMOST], depth
    return depth


@inner
def depth_of(stack: Stack, slot: int) -> int:
    """The depth of the slot's element, or 0 if none is open in the present table."""
    found = int(stack[slot, INNERMOST])
    return found if found >= stack[TABLE, INNERMOST] else 0


@inner
def foreign_depth(stack: Stack) -> int:
    """The depth of the SVG or MathML element whose rules apply here, or 0 in HTML."""
    svg, math = int(stack[SVG, INNERMOST]), int(stack[MATH, INNERMOST])
    if svg > math:
        return svg if svg > max(stack[_HTML_IN_SVG, INNERMOST], stack[TITLE, INNERMOST]) else 0
    return math if math > stack[_HTML_IN_MATH, INNERMOST] else 0


@inner
def has_foreign(stack: Stack) -> bool:
    return bool(stack[SVG, INNERMOST] or stack[MATH, INNERMOST])


@inner
def leave_foreign(stack: Stack, depth: int) -> int:
    while foreign_depth(stack):
        depth = close_from(stack, depth, foreign_depth(stack))
    return depth


@inner
def close_implied(stack: Stack, depth: int, element: int) -> int:
    """Close what this element's start tag ends (HTML standard, 13.1.2.4)."""
    slot = slot_of(element)
    if element & ONLY_HTML:
        depth = leave_foreign(stack, depth)
    elif foreign_depth(stack):
        return depth
    if element & ENDS_ITS_LIKE:
        like = depth_of(stack, slot)
        if like and (slot != ITEM or like > stack[LIST, INNERMOST]):
            depth = close_from(stack, depth, like)
    is_block = 0 < mark_of(element) < streams.SPACE and not element & VOID
    paragraph = depth_of(stack, PARAGRAPH)
    if is_block and paragraph:
        depth = close_from(stack, depth, paragraph)
    return depth


@inner
def state_inside(stack: Stack, depth: int) -> int:
    """The state of text here. What lies in a table but in no cell is shown before the table."""
    if stack[depth, DESCRIPTION] & FRAME:
        depth = max(stack[TABLE, INNERMOST] - 1, 0)
    return int(stack[depth, STATE])

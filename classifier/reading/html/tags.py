"""What each tag and run of text adds to the streams and to the stack of open elements."""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading import streams
from rubricator.classifier.reading.html import appearance, elements
from rubricator.classifier.reading.html.appearance import CODE, LINKED, MARGIN, REMOVED, UNSEEN
from rubricator.classifier.reading.html.elements import INNERMOST, STATE, Stack, mark_of, slot_of
from rubricator.classifier.reading.html.tokens import (
    GREATER,
    SLASH,
    find_end_tag,
    read_attribute,
)
from rubricator.classifier.reading.scanning import (
    is_space,
    key_between,
    key_of,
)
from rubricator.classifier.reading.streams import (
    ATTRIBUTE,
    BLOCK,
    CONTENT,
    LENGTH,
    PROMISED,
    SPACE,
    Buffers,
    StreamState,
    promise,
    write,
)

STREAM_COUNT = 7
TEXT, MARGINS, HIDDEN, TITLE, DESCRIPTION, BASE, LINKS = range(STREAM_COUNT)
# In the stream of links, these come before each target and before its shown text.
TARGET_MARK, SHOWN_MARK = streams.HEADING, streams.LIST_ITEM

_STYLE, _HIDDEN_ATTRIBUTE, _ALT, _CONTENT = map(key_of, ("style", "hidden", "alt", "content"))
_HREF, _SRC, _ACTION = map(key_of, ("href", "src", "action"))
_CLASSIFYING = tuple(map(key_of, ("class", "id", "role")))
_NAMING = tuple(map(key_of, ("name", "property")))
_DESCRIPTIONS = tuple(map(key_of, ("description", "og:description", "twitter:description")))

#: A fence is a position that no tag, comment or raw text may cross.
NO_FENCE = 1 << 62

Span = tuple[int, int]


@inner
def stream_of(state: int) -> int:
    return HIDDEN if state & UNSEEN else MARGINS if state & MARGIN else TEXT


@inner
def _inherited(state: int, element: int, mail: bool) -> int:
    """An element's state, before its attributes have their say."""
    slot = slot_of(element)
    if slot == elements.MAIN:
        return state & ~MARGIN | appearance.ARTICLE
    if slot == elements.ARTICLE:
        return state | appearance.ARTICLE
    if slot == elements.SCRIPT or slot == elements.TITLE:
        return state | CODE
    if element & elements.UNSHOWN or (slot == elements.NOSCRIPT and not mail):
        return state | REMOVED
    # An article's own header holds its headline.
    headline = slot == elements.HEADER and state & appearance.ARTICLE != 0
    return state | MARGIN if element & elements.MARGINAL and not (mail or headline) else state


@inner
def read_attributes(
    data: bytes, at: int, end: int, element: int, state: int, mail: bool
) -> tuple[int, int, Span, Span, bool]:
    """Returns the place of the tag's ">", its state, its link, its text, and if it ends in "/"."""
    slot = slot_of(element)
    link_name = _SRC if slot == elements.IFRAME else _ACTION if slot == elements.FORM else _HREF
    text_name = _CONTENT if slot == elements.META else _ALT
    may_be_margin = mark_of(element) == BLOCK and not (mail or state & MARGIN)
    link = text = style = (0, 0)
    describes = self_closed = False
    while at < end and data[at] != GREATER:
        self_closed = data[at] == SLASH
        if self_closed or is_space(data[at]):
            at += 1
            continue
        name, start, stop, at = read_attribute(data, at, end)
        # Of two attributes with one name, the first holds.
        if name == link_name and link[1] == 0:
            link = start, stop
        elif name == text_name and text[1] == 0:
            text = start, stop
        elif name == _STYLE and style[1] == 0:
            style = start, stop
        elif name == _HIDDEN_ATTRIBUTE:
            state |= REMOVED
        elif may_be_margin and name in _CLASSIFYING:
            state |= MARGIN if appearance.names_a_margin(data, start, stop) else 0
        elif slot == elements.META and name in _NAMING:
            describes = describes or key_between(data, start, stop) in _DESCRIPTIONS
    if style[1]:
        state = appearance.styled(state, data, style[0], style[1])
    if slot != elements.IMAGE and not describes:
        text = (0, 0)
    return at, state, link, text, self_closed


@inner
def _write_attributes(
    buffers: Buffers, marks: StreamState, data: bytes, slot: int, state: int, link: Span, text: Span
) -> None:
    if link[0] < link[1]:
        if slot in (elements.ANCHOR, elements.IMAGE, elements.FORM, elements.IFRAME):
            marks[LINKS, PROMISED] = TARGET_MARK
            write(buffers, marks, LINKS, data, link[0], link[1], ATTRIBUTE)
            marks[LINKS, PROMISED] = SHOWN_MARK
        elif slot == elements.BASE and marks[BASE, LENGTH] == 0:
            write(buffers, marks, BASE, data, link[0], link[1], ATTRIBUTE)
    if text[0] < text[1]:
        # A picture is seen whatever the size of the font.
        stream = DESCRIPTION if slot == elements.META else stream_of(state & ~appearance.TINY)
        if stream != DESCRIPTION or marks[stream, LENGTH] == 0:
            promise(marks, stream, SPACE)
            write(buffers, marks, stream, data, text[0], text[1], ATTRIBUTE)
            promise(marks, stream, SPACE)


@inner
def close(marks: StreamState, stack: Stack, depth: int, element: int) -> int:
    # Even unopened, these two end a line.
    if slot_of(element) in (elements.PARAGRAPH, elements.BREAK):
        depth = elements.leave_foreign(stack, depth)
        promise(marks, stream_of(elements.state_inside(stack, depth)), BLOCK)
    first = elements.depth_of(stack, slot_of(element))
    if slot_of(element) == elements.NOSCRIPT or element & elements.UNSHOWN:
        first = int(stack[slot_of(element), INNERMOST])
    if first == 0:
        return depth
    mark, stream = mark_of(element), stream_of(stack[first, STATE])
    if mark == SPACE:
        promise(marks, stream, SPACE)
    elif mark:
        marks[stream, PROMISED] = BLOCK
    return elements.close_from(stack, depth, first)


@inner
def _begin_unit(marks: StreamState, element: int, outer: int, state: int) -> None:
    """Mark where an element starts, in its own stream and in the one that it interrupts."""
    mark, stream, interrupted = mark_of(element), stream_of(state), stream_of(outer)
    if mark or stream != interrupted:
        promise(marks, stream, mark if mark or stream == TEXT else SPACE)
    if mark and stream != interrupted and not state & REMOVED:
        promise(marks, interrupted, BLOCK)


@inner
def write_text(
    buffers: Buffers, marks: StreamState, data: bytes, at: int, end: int, state: int, mail: bool
) -> int:
    """Returns how many bytes of prose went into the margins."""
    if state & CODE:
        return 0
    before, stream = marks[MARGINS, LENGTH], stream_of(state)
    write(buffers, marks, stream, data, at, end, CONTENT)
    if state & LINKED and mail and stream == TEXT:
        write(buffers, marks, LINKS, data, at, end, CONTENT)
    return 0 if state & LINKED else int(marks[MARGINS, LENGTH] - before)


@inner
def _write_raw(
    buffers: Buffers, marks: StreamState, data: bytes, at: int, end: int, slot: int, state: int
) -> None:
    if slot in (elements.TEXTAREA, elements.PLAINTEXT):
        write(buffers, marks, stream_of(state), data, at, end, CONTENT)
        promise(marks, stream_of(state), BLOCK)
    elif slot == elements.TITLE and marks[TITLE, LENGTH] == 0:
        write(buffers, marks, TITLE, data, at, end, CONTENT)


@inner
def read_start_tag(
    buffers: Buffers,
    marks: StreamState,
    stack: Stack,
    depth: int,
    data: bytes,
    at: int,
    fence: int,
    key: int,
    size: int,
    mail: bool,
) -> tuple[int, int, int]:
    """Act on the tag whose name ends at `at`. Returns the new position, depth and fence."""
    end = min(fence, len(data))
    element = elements.describe(key)
    if element & elements.TABLE_PART and stack[elements.TABLE, INNERMOST] == 0:
        element = 0
    slot = slot_of(element)
    depth = elements.close_implied(stack, depth, element)
    in_table = element & elements.TABLE_PART
    outer = stack[depth, STATE] if in_table else elements.state_inside(stack, depth)
    at, state, link, text, self_closed = read_attributes(
        data, at, end, element, _inherited(outer, element, mail), mail
    )
    if at == end or not element:
        return min(at + 1, end), depth, fence
    at += 1
    _begin_unit(marks, element, outer, state)
    if link[1] or text[1]:
        _write_attributes(buffers, marks, data, slot, state, link, text)
    if slot == elements.ANCHOR and link[0] < link[1]:
        state |= LINKED

    foreign = elements.foreign_depth(stack) != 0 or slot in (elements.SVG, elements.MATH)
    if element & elements.VOID or (foreign and self_closed):
        return at, depth, fence
    # Whether these hold raw text or markup depends on the browser and on the media type. They are
    # read as markup, and nothing that is left open in them reaches past their end tag.
    if not foreign and (slot == elements.NOSCRIPT or (element & elements.RAW and self_closed)):
        if fence == NO_FENCE:
            fence = find_end_tag(data, at, end, key, size)
        if element & elements.RAW:
            return at, depth, fence
    elif not foreign and element & elements.RAW:
        stop = end if slot == elements.PLAINTEXT else find_end_tag(data, at, end, key, size)
        _write_raw(buffers, marks, data, at, stop, slot, state)
        return stop, depth, fence
    return at, elements.push(stack, depth, element, state), fence

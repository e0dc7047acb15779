"""What each tag and run of text adds to the streams and to the stack of open elements."""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading import streams
from rubricator.classifier.reading.html import appearance, cursor, elements, sheets
from rubricator.classifier.reading.html.appearance import CODE, LINKED, MARGIN, REMOVED, UNSEEN
from rubricator.classifier.reading.html.attributes import Span, is_plain_address, read_attributes
from rubricator.classifier.reading.html.cursor import Cursor
from rubricator.classifier.reading.html.elements import INNERMOST, STATE, Stack, mark_of, slot_of
from rubricator.classifier.reading.html.metadata import MAX_VALUE_BYTES
from rubricator.classifier.reading.html.sheets import Sheet
from rubricator.classifier.reading.scanning import key_of
from rubricator.classifier.reading.streams import (
    ATTRIBUTE,
    BLOCK,
    CONTENT,
    COPIED,
    LENGTH,
    PROMISED,
    SPACE,
    Buffers,
    StreamState,
    promise,
    write,
)

STREAM_COUNT = 10
TEXT, MARGINS, HIDDEN, TITLE, NOTES, BASE, LINKS, FRAMES = range(8)
#: Added to TEXT or MARGINS, the stream of the same without what is veiled. It stays empty until
#: something is; `COPIED` says how far it has come in the whole one.
SEEN = 8
# In the stream of links, these come before each target and before its shown text.
TARGET_MARK, SHOWN_MARK = streams.HEADING, streams.LIST_ITEM
# In the stream of frames, these come before HTML and before a URL.
HTML_MARK, URL_MARK = streams.LIST_ITEM, streams.TABLE_CELL

_STYLE = key_of("style")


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
def copy_seen(buffers: Buffers, marks: StreamState, stream: int, end: int) -> None:
    """Bring the stream of what is seen up to `end` of the whole one."""
    start, length = marks[stream, COPIED], marks[stream + SEEN, LENGTH]
    source, target = buffers[stream, start:end], buffers[stream + SEEN, length:]
    for step in range(len(source)):
        target[step] = source[step]
    marks[stream + SEEN, LENGTH] = length + end - start


@inner
def _show(
    buffers: Buffers, marks: StreamState, data: bytes, span: Span, state: int, escaping: int
) -> None:
    stream = stream_of(state)
    before = marks[stream, LENGTH]
    write(buffers, marks, stream, data, span[0], span[1], escaping)
    if stream != HIDDEN and marks[stream, LENGTH] > before and appearance.is_veiled(state):
        # The space before it still parts the words around it.
        parts = buffers[stream, before] <= SPACE and before > marks[stream, COPIED]
        copy_seen(buffers, marks, stream, before + parts)
        marks[stream, COPIED] = marks[stream, LENGTH]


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
    if text[0] < text[1] and slot == elements.IMAGE:
        # A picture is seen whatever the size of the font.
        state &= ~(appearance.TINY | appearance.SMALL)
        promise(marks, stream_of(state), SPACE)
        _show(buffers, marks, data, text, state, ATTRIBUTE)
        promise(marks, stream_of(state), SPACE)


@inner
def _write_frame(buffers: Buffers, marks: StreamState, data: bytes, url: Span, html: Span) -> None:
    if not is_plain_address(data, url[0], url[1]):
        marks[FRAMES, PROMISED] = URL_MARK
        write(buffers, marks, FRAMES, data, url[0], url[1], ATTRIBUTE)
    marks[FRAMES, PROMISED] = HTML_MARK
    write(buffers, marks, FRAMES, data, html[0], html[1], ATTRIBUTE)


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
    _show(buffers, marks, data, (at, end), state, CONTENT)
    if state & LINKED and mail and stream == TEXT:
        write(buffers, marks, LINKS, data, at, end, CONTENT)
    return 0 if state & LINKED else int(marks[MARGINS, LENGTH] - before)


@inner
def write_raw(
    buffers: Buffers, marks: StreamState, sheet: Sheet, place: Cursor, data: bytes, span: Span
) -> None:
    slot = slot_of(place[cursor.RAW, cursor.ELEMENT])
    if slot in (elements.TEXTAREA, elements.PLAINTEXT):
        _show(buffers, marks, data, span, place[cursor.RAW, cursor.ELEMENT_STATE], CONTENT)
    elif slot == elements.TITLE and marks[TITLE, LENGTH] == 0:
        write(buffers, marks, TITLE, data, span[0], span[1], CONTENT)
    elif place[cursor.RAW, cursor.KEY] == _STYLE:
        place[cursor.PLACE, cursor.LATE_RULE] |= sheets.read_sheet(sheet, data, span[0], span[1])


@inner
def _await_end_tag(search: Cursor, key: int, size: int, at: int, element: int, state: int) -> None:
    search[cursor.KEY], search[cursor.SIZE], search[cursor.SEARCHED] = key, size, at
    search[cursor.ESCAPES], search[cursor.ELEMENT], search[cursor.ELEMENT_STATE] = 0, element, state


@inner
def read_start_tag(
    buffers: Buffers,
    marks: StreamState,
    stack: Stack,
    sheet: Sheet,
    place: Cursor,
    depth: int,
    data: bytes,
    span: Span,
    key: int,
    size: int,
    mail: bool,
) -> tuple[int, int]:
    """`span` starts after the tag's name. Returns the place of its ">", and the new depth."""
    at, end = span
    element = elements.describe(key)
    if element & elements.TABLE_PART and stack[elements.TABLE, INNERMOST] == 0:
        element = 0
    slot = slot_of(element)
    depth = elements.close_implied(stack, depth, element)
    in_table = element & elements.TABLE_PART
    outer = stack[depth, STATE] if in_table else elements.state_inside(stack, depth)
    at, state, link, text, note, self_closed = read_attributes(
        sheet, data, at, end, key, element, _inherited(outer, element, mail), mail
    )
    if at == end or not element:
        return at, depth
    _begin_unit(marks, element, outer, state)
    if note and not mail:
        marks[NOTES, PROMISED] = note
        stop = min(text[1], text[0] + MAX_VALUE_BYTES)
        write(buffers, marks, NOTES, data, text[0], stop, ATTRIBUTE)
    elif link[1] or text[1]:
        _write_attributes(buffers, marks, data, slot, state, link, text)
    if element & elements.EMBEDS and not state & REMOVED:
        _write_frame(buffers, marks, data, link, text)
    if slot == elements.ANCHOR and link[0] < link[1]:
        state |= LINKED
    if slot == elements.ROOT and depth == 0:
        stack[0, STATE] = appearance.colours_of(state)

    foreign = elements.foreign_depth(stack) != 0 or slot in (elements.SVG, elements.MATH)
    if element & elements.VOID or (foreign and self_closed):
        return at, depth
    # Whether these hold raw text or markup depends on the browser and on the media type. They are
    # read as markup, and nothing that is left open in them reaches past their end tag.
    if not foreign and (slot == elements.NOSCRIPT or (element & elements.RAW and self_closed)):
        if not place[cursor.FENCE, cursor.KEY]:
            _await_end_tag(place[cursor.FENCE], key, size, at + 1, element, state)
        if element & elements.RAW:
            return at, depth
    elif not foreign and element & elements.RAW:
        _await_end_tag(place[cursor.RAW], key, size, at + 1, element, state)
        return at, depth
    return at, elements.push(stack, depth, element, state)

"""One compiled pass over a window of HTML that sorts its text and links into streams.

It builds no tree, so it costs a fraction of a parse, and time is linear whatever the nesting.
Tests and the fuzzer check that it finds all the text that a conforming parser does.
"""

from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.reading.html import cursor, elements, tags
from rubricator.classifier.reading.html.attributes import skip_attributes
from rubricator.classifier.reading.html.cursor import FENCE, KEY, PLACE, RAW, Cursor
from rubricator.classifier.reading.html.elements import Stack
from rubricator.classifier.reading.html.sheets import Sheet
from rubricator.classifier.reading.html.tokens import (
    BANG,
    CDATA_OPENING,
    LESS,
    QUESTION,
    SLASH,
    find_cdata_end,
    find_comment_end,
    find_end_tag,
    read_name,
)
from rubricator.classifier.reading.scanning import find, is_letter, key_between, key_of
from rubricator.classifier.reading.streams import (
    BLOCK,
    COPIED,
    LENGTH,
    SPACE,
    Buffers,
    StreamState,
    promise,
)

#: Mail has no margins and runs no scripts. XML has CDATA sections anywhere, and entities.
PAGE, MAIL, XML = range(3)

_A, _ENTITY, _DOCTYPE = map(key_of, ("a", "<!entity", "<!doctype"))
_AMPERSAND = ord("&")
#: A fence is a position that no tag, comment or raw text may cross.
_NO_FENCE, _LATER_FENCE = 1 << 62, 1 << 61


@inner
def _text_edge(data: bytes, limit: int) -> int:
    """A place soon after `limit` that is inside no character or reference."""
    edge = find(data, _AMPERSAND, limit, limit + cursor.LOOK_AHEAD // 2)
    while edge > limit and data[edge] & 0xC0 == 0x80:
        edge -= 1
    return find(data, LESS, limit, edge)


@inner
def _read_raw(
    buffers: Buffers,
    marks: StreamState,
    sheet: Sheet,
    place: Cursor,
    data: bytes,
    at: int,
    limit: int,
    end: int,
) -> int:
    slot = elements.slot_of(place[RAW, cursor.ELEMENT])
    stop = limit if slot == elements.PLAINTEXT else find_end_tag(data, place[RAW], limit, end)
    is_over = stop < limit or limit == end
    if not is_over and slot != elements.SCRIPT:
        stop = place[RAW, cursor.SEARCHED] = _text_edge(data, limit)
    tags.write_raw(buffers, marks, sheet, place, data, (at, stop))
    if is_over:
        place[RAW, KEY] = 0
        if slot == elements.TEXTAREA:
            promise(marks, tags.stream_of(place[RAW, cursor.ELEMENT_STATE]), BLOCK)
    return stop


@inner
def _find_declaration_end(data: bytes, at: int, end: int, dialect: int) -> int:
    """In XML an entity's value may be shown anywhere, so its declaration is read as text."""
    if dialect == XML and key_between(data, at, min(at + 8, end)) == _ENTITY:
        return at + 7
    stop = find_comment_end(data, at, end)
    if dialect == XML and key_between(data, at, min(at + 9, end)) == _DOCTYPE:
        inside = find(data, LESS, at + 1, stop)
        return inside - 1 if inside < stop else stop
    return stop


@compiled
def scan(
    data: bytes,
    buffers: Buffers,
    marks: StreamState,
    stack: Stack,
    sheet: Sheet,
    place: Cursor,
    dialect: int,
    is_last: bool,
) -> None:
    """Unless the window is the last, it stops before a token that does not end inside it."""
    at, depth, mail = int(place[PLACE, cursor.AT]), int(place[PLACE, cursor.DEPTH]), dialect == MAIL
    edge = len(data) if is_last else len(data) - cursor.LOOK_AHEAD
    link_end, fence, spare, prose = -1, _NO_FENCE, 0, 0
    while at < edge:
        if fence == _NO_FENCE and place[FENCE, KEY]:
            fence = find_end_tag(data, place[FENCE], edge, len(data))
            fence = fence if fence < edge else _LATER_FENCE
        if at >= fence:
            fence, place[FENCE, KEY], place[RAW, KEY] = _NO_FENCE, 0, 0
        end = min(fence, len(data))
        limit, goes_on = min(end, edge), end > edge
        if place[RAW, KEY]:
            at = _read_raw(buffers, marks, sheet, place, data, at, limit, end)
            continue
        state = elements.state_inside(stack, depth)
        second = data[at + 1] if at + 1 < end else 0
        if data[at] != LESS or not (is_letter(second) or second in (SLASH, BANG, QUESTION)):
            stop = find(data, LESS, at + 1, limit)
            if stop == limit and goes_on:
                stop = _text_edge(data, limit)
            prose += tags.write_text(buffers, marks, data, at, stop, state, mail)
            at = stop
            continue
        # A fence that lies in the last bytes is found only with the next window.
        reach = limit if fence == _LATER_FENCE else end
        if is_letter(second):
            key, stop = read_name(data, at + 1, end)
            # Links that touch are a menu that a style sheet spaces out, not one word.
            if at == link_end and key == _A:
                promise(marks, tags.stream_of(state), SPACE)
            after = stop
            if after < reach:
                stop, depth = tags.read_start_tag(
                    buffers,
                    marks,
                    stack,
                    sheet,
                    place,
                    depth,
                    data,
                    (after, reach),
                    key,
                    after - at - 1,
                    mail,
                )
            if stop >= reach and goes_on:
                spare = skip_attributes(data, after, end, elements.describe(key))[1]
        elif second == SLASH and at + 2 < end and is_letter(data[at + 2]):
            key, after = read_name(data, at + 2, end)
            stop, spare = skip_attributes(data, after, end, 0)
            if stop < reach or not goes_on:
                depth = tags.close(marks, stack, depth, elements.describe(key))
            link_end = stop + 1 if key == _A else -1
        elif (dialect == XML or elements.has_foreign(stack)) and find_cdata_end(data, at, end):
            stop = find_cdata_end(data, at, end) + 2
            if stop < reach or not goes_on:
                tags.write_text(buffers, marks, data, at + CDATA_OPENING, stop - 2, state, mail)
        else:
            stop = _find_declaration_end(data, at, end, dialect)
            spare = at + cursor.LOOK_AHEAD if stop == end else 0
        if stop >= reach and goes_on:
            break
        at, spare = min(stop + 1, end), 0
    for stream in (tags.TEXT, tags.MARGINS):
        if marks[stream, COPIED]:
            tags.copy_seen(buffers, marks, stream, marks[stream, LENGTH])
    place[PLACE, cursor.AT], place[PLACE, cursor.DEPTH] = at, depth
    place[PLACE, cursor.SPARE], place[PLACE, cursor.MARGINAL_PROSE] = spare, prose

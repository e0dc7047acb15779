"""One compiled pass over HTML that sorts its text and links into streams.

It builds no tree, so it costs a fraction of a parse, and time is linear whatever the nesting.
Tests and the fuzzer compare what it finds with a conforming parser.
"""

from dataclasses import dataclass

from rubricator.classifier.compiled import compiled
from rubricator.classifier.reading import appearance, elements, streams
from rubricator.classifier.reading.appearance import CODE, LINKED, MARGIN, REMOVED, UNSEEN
from rubricator.classifier.reading.elements import INNERMOST, STATE, Stack, mark_of, slot_of
from rubricator.classifier.reading.scanning import (
    find,
    inner,
    is_letter,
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
    Marks,
    Streams,
    promise,
    write,
)
from rubricator.classifier.reading.tokens import (
    BANG,
    GREATER,
    LESS,
    QUESTION,
    SLASH,
    find_end_tag,
    read_attribute,
    read_name,
    skip_comment,
)

_STREAM_COUNT = 7
_TEXT, _MARGINS, _HIDDEN, _TITLE, _DESCRIPTION, _BASE, _LINKS = range(_STREAM_COUNT)
# In the stream of links, these come before each target and before its shown text.
_TARGET_MARK, _SHOWN_MARK = streams.HEADING, streams.LIST_ITEM

_STYLE, _HIDDEN_ATTRIBUTE, _ALT, _CONTENT = map(key_of, ("style", "hidden", "alt", "content"))
_HREF, _SRC, _ACTION = map(key_of, ("href", "src", "action"))
_CLASSIFYING = tuple(map(key_of, ("class", "id", "role")))
_NAMING = tuple(map(key_of, ("name", "property")))
_DESCRIPTIONS = tuple(map(key_of, ("description", "og:description", "twitter:description")))

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Markup:
    text: str
    margins: str
    hidden: str
    title: str
    description: str
    base: str
    #: Each link's target as written. In mail, `SHOWN` and the link's text may follow it.
    links: list[str]
    #: The share of the text and margins that is in the margins and not in a link.
    marginal_prose: float
    partial: bool


SHOWN = chr(_SHOWN_MARK)


def read_markup(html: bytes, *, mail: bool) -> Markup:
    """Read HTML in UTF-8. Mail has no margins and runs no scripts."""
    output = Streams.for_input(html, _STREAM_COUNT)
    marginal_prose = _scan(html, output.buffers, output.marks, elements.empty_stack(), mail)
    (text, margins, hidden, title, description, base, links), partial = output.texts()
    targets = links.split(chr(_TARGET_MARK))[1:]
    return Markup(text, margins, hidden, title, description, base, targets, marginal_prose, partial)


@inner
def _stream_of(state: int) -> int:
    return _HIDDEN if state & UNSEEN else _MARGINS if state & MARGIN else _TEXT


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
def _read_attributes(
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
    buffers: Buffers, marks: Marks, data: bytes, slot: int, state: int, link: Span, text: Span
) -> None:
    if link[0] < link[1]:
        if slot in (elements.ANCHOR, elements.IMAGE, elements.FORM, elements.IFRAME):
            marks[_LINKS, PROMISED] = _TARGET_MARK
            write(buffers, marks, _LINKS, data, link[0], link[1], ATTRIBUTE)
            marks[_LINKS, PROMISED] = _SHOWN_MARK
        elif slot == elements.BASE and marks[_BASE, LENGTH] == 0:
            write(buffers, marks, _BASE, data, link[0], link[1], ATTRIBUTE)
    if text[0] < text[1]:
        stream = _DESCRIPTION if slot == elements.META else _stream_of(state)
        if stream != _DESCRIPTION or marks[stream, LENGTH] == 0:
            promise(marks, stream, SPACE)
            write(buffers, marks, stream, data, text[0], text[1], ATTRIBUTE)
            promise(marks, stream, SPACE)


@inner
def _close(marks: Marks, stack: Stack, depth: int, element: int) -> int:
    first = elements.depth_of(stack, slot_of(element))
    if first == 0:
        return depth
    mark, stream = mark_of(element), _stream_of(stack[first, STATE])
    if mark == SPACE:
        promise(marks, stream, SPACE)
    elif mark:
        marks[stream, PROMISED] = BLOCK
    return elements.close_from(stack, depth, first)


@inner
def _begin_unit(marks: Marks, element: int, outer: int, state: int) -> None:
    """Mark where an element starts, in its own stream and in the one that it interrupts."""
    mark, stream, interrupted = mark_of(element), _stream_of(state), _stream_of(outer)
    if mark or stream != interrupted:
        promise(marks, stream, mark if mark or stream == _TEXT else SPACE)
    if mark and stream != interrupted and not state & REMOVED:
        promise(marks, interrupted, BLOCK)


@compiled
def _scan(data: bytes, buffers: Buffers, marks: Marks, stack: Stack, mail: bool) -> float:
    at = depth = marginal_prose = 0
    last_link_end = -1
    # Inside <noscript>, `end` is its end tag: nothing left open in there reaches beyond it.
    end = len(data)
    while at < len(data):
        if at >= end:
            end = len(data)
        state = elements.state_inside(stack, depth)
        second = data[at + 1] if at + 1 < end else 0
        if data[at] != LESS or not (is_letter(second) or second in (SLASH, BANG, QUESTION)):
            stop = find(data, LESS, at + 1, end)
            if not state & CODE:
                stream = _stream_of(state)
                before = marks[_MARGINS, LENGTH]
                write(buffers, marks, stream, data, at, stop, CONTENT)
                if not state & LINKED:
                    marginal_prose += marks[_MARGINS, LENGTH] - before
                elif mail and stream == _TEXT:
                    write(buffers, marks, _LINKS, data, at, stop, CONTENT)
            at = stop
            continue

        tag_start, closing = at, second == SLASH
        name = at + 2 if closing else at + 1
        if name == end or not is_letter(data[name]):
            at = skip_comment(data, at, end)
            continue
        key, name_end = read_name(data, name, end)
        element = elements.describe(key)
        slot = slot_of(element)
        if element & elements.TABLE_PART and stack[elements.TABLE, INNERMOST] == 0:
            element = slot = 0
        if element and not closing:
            depth = elements.close_implied(stack, depth, element)
            in_table = element & elements.TABLE_PART
            state = stack[depth, STATE] if in_table else elements.state_inside(stack, depth)
        at, own, link, text, self_closed = _read_attributes(
            data, name_end, end, element, _inherited(state, element, mail), mail
        )
        if at == end:
            continue
        at += 1
        if closing and not element & elements.VOID:
            if slot == elements.PARAGRAPH:
                promise(marks, _stream_of(state), BLOCK)
            depth = _close(marks, stack, depth, element)
            last_link_end = at if slot == elements.ANCHOR else -1
            continue

        _begin_unit(marks, element, state, own)
        if link[1] or text[1]:
            _write_attributes(buffers, marks, data, slot, own, link, text)
        if slot == elements.ANCHOR and link[0] < link[1]:
            own |= LINKED
            # Links that touch are a menu that a style sheet spaces out, not one word.
            if tag_start == last_link_end:
                promise(marks, _stream_of(own), SPACE)
        in_svg = stack[elements.SVG, INNERMOST] != 0 or slot == elements.SVG
        if not element or element & elements.VOID:
            continue
        if self_closed and (in_svg or element & elements.RAW):
            continue
        if slot == elements.PLAINTEXT or (element & elements.RAW and not in_svg):
            stop = end
            if slot != elements.PLAINTEXT:
                stop = find_end_tag(data, at, end, key, name_end - name)
            if slot == elements.TEXTAREA or slot == elements.PLAINTEXT:
                write(buffers, marks, _stream_of(own), data, at, stop, CONTENT)
                promise(marks, _stream_of(own), BLOCK)
            elif slot == elements.TITLE and marks[_TITLE, LENGTH] == 0:
                write(buffers, marks, _TITLE, data, at, stop, CONTENT)
            at = stop
            continue
        if slot == elements.NOSCRIPT and not mail and end == len(data):
            end = find_end_tag(data, at, end, key, name_end - name)
        depth = elements.push(stack, depth, element, own)
    return marginal_prose / max(marks[_TEXT, LENGTH] + marginal_prose, 1)

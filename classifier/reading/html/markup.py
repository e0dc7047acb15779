"""One compiled pass over HTML that sorts its text and links into streams.

It builds no tree, so it costs a fraction of a parse, and time is linear whatever the nesting.
Tests and the fuzzer check that it finds all the text that a conforming parser does.
"""

from dataclasses import dataclass

from rubricator.classifier.compiled import compiled
from rubricator.classifier.reading.html import elements
from rubricator.classifier.reading.html.elements import Stack
from rubricator.classifier.reading.html.tags import (
    NO_FENCE,
    SHOWN_MARK,
    STREAM_COUNT,
    TARGET_MARK,
    TEXT,
    close,
    read_attributes,
    read_start_tag,
    stream_of,
    write_text,
)
from rubricator.classifier.reading.html.tokens import (
    BANG,
    CDATA_OPENING,
    LESS,
    QUESTION,
    SLASH,
    find_cdata_end,
    read_name,
    skip_comment,
)
from rubricator.classifier.reading.scanning import (
    find,
    is_letter,
    key_of,
)
from rubricator.classifier.reading.streams import (
    LENGTH,
    SPACE,
    Buffers,
    Streams,
    StreamState,
    promise,
)

_A = key_of("a")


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
    #: What stands in the margins outside links, as a share of itself and the text.
    marginal_prose: float
    partial: bool


SHOWN = chr(SHOWN_MARK)


def read_markup(html: bytes, *, mail: bool) -> Markup:
    """Read HTML in UTF-8. Mail has no margins and runs no scripts."""
    output = Streams.for_input(html, STREAM_COUNT)
    marginal_prose = _scan(html, output.buffers, output.marks, elements.empty_stack(), mail)
    (text, margins, hidden, title, description, base, links), partial = output.texts()
    targets = links.split(chr(TARGET_MARK))[1:]
    return Markup(text, margins, hidden, title, description, base, targets, marginal_prose, partial)


@compiled
def _scan(data: bytes, buffers: Buffers, marks: StreamState, stack: Stack, mail: bool) -> float:
    at = depth = marginal_prose = 0
    link_end = -1
    fence = NO_FENCE
    while at < len(data):
        if at >= fence:
            fence = NO_FENCE
        end = min(fence, len(data))
        state = elements.state_inside(stack, depth)
        second = data[at + 1] if at + 1 < end else 0
        if data[at] == LESS and is_letter(second):
            key, after = read_name(data, at + 1, end)
            # Links that touch are a menu that a style sheet spaces out, not one word.
            if at == link_end and key == _A:
                promise(marks, stream_of(state), SPACE)
            at, depth, fence = read_start_tag(
                buffers, marks, stack, depth, data, after, fence, key, after - at - 1, mail
            )
        elif data[at] != LESS or second not in (SLASH, BANG, QUESTION):
            stop = find(data, LESS, at + 1, end)
            marginal_prose += write_text(buffers, marks, data, at, stop, state, mail)
            at = stop
        elif second == SLASH and at + 2 < end and is_letter(data[at + 2]):
            key, after = read_name(data, at + 2, end)
            at = min(read_attributes(data, after, end, 0, 0, mail)[0] + 1, end)
            depth = close(marks, stack, depth, elements.describe(key))
            link_end = at if key == _A else -1
        else:
            stop = find_cdata_end(data, at, end) if elements.has_foreign(stack) else 0
            if stop:
                write_text(buffers, marks, data, at + CDATA_OPENING, stop, state, mail)
            at = min(stop + 3, end) if stop else skip_comment(data, at, end)
    return marginal_prose / max(marks[TEXT, LENGTH] + marginal_prose, 1)

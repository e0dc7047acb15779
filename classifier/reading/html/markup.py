"""HTML to text and links: all at once, or a window at a time in memory that does not grow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from rubricator.classifier.document import BLOCK
from rubricator.classifier.reading.html import cursor, elements, sheets, tags
from rubricator.classifier.reading.html.cursor import LOOK_AHEAD, LOOK_BACK, PLACE
from rubricator.classifier.reading.html.frames import page_in
from rubricator.classifier.reading.html.scan import MAIL, PAGE, scan
from rubricator.classifier.reading.streams import (
    COPIED,
    FULL,
    LENGTH,
    MAX_TEXT_BYTES,
    PROMISED,
    SPACE,
    Streams,
)
from rubricator.classifier.reading.text import to_utf8

#: Of one tag or CDATA section, without the values that are never read, such as pictures.
MAX_TOKEN_BYTES = 8 << 20
#: Pages written inside frames' tags: in one window, and one inside another.
MAX_FRAMES, MAX_FRAME_DEPTH = 2000, 8

SHOWN = chr(tags.SHOWN_MARK)
_FRAME = re.compile(f"([{tags.HTML_MARK:c}{tags.URL_MARK:c}])([^\x1c-\x1e]*)")


@dataclass(slots=True)
class Markup:
    text: str = ""
    margins: str = ""
    hidden: str = ""
    title: str = ""
    #: For `read_metadata`.
    notes: str = ""
    base: str = ""
    #: Each link's target as written. In mail, `SHOWN` and the link's text may follow it.
    links: list[str] = field(default_factory=list)
    #: The text and the margins without what is veiled.
    seen_text: str = ""
    seen_margins: str = ""
    #: Bytes of text, and of what stands in the margins outside links.
    prose: int = 0
    marginal_prose: int = 0
    partial: bool = False
    #: It has a style sheet that was not applied.
    lacks_styles: bool = False
    #: As in a `Document`.
    unreadable: str = ""


def read_markup(html: bytes, *, mail: bool) -> Markup:
    """Read HTML in UTF-8."""
    return MarkupReader(MAIL if mail else PAGE).read(html, is_last=True)


class MarkupReader:
    """Gives what each window adds. The texts of successive windows join without a gap."""

    def __init__(self, dialect: int, nesting: int = 0, *, styled: bool = True) -> None:
        self._dialect, self._nesting, self._styled = dialect, nesting, styled
        self._stack: elements.Stack | None = None
        self._sheet: sheets.Sheet | None = None
        self._place = cursor.new_cursor()
        #: The end of the last window, from the start of a token that it left unfinished.
        self._carried = b""
        #: The streams that have begun, and for all the space or mark that is due before more text.
        self._begun: list[int] = []
        self._promised: list[int] = []

    def read(
        self, html: bytes, *, is_last: bool = False, frames: Iterator[int] | None = None
    ) -> Markup:
        """A last window leaves the reader as it was, so more can be read after it."""
        data = self._carried + html
        sheet = sheets.NO_SHEET
        if self._styled:
            sheet = sheets.empty_sheet() if self._sheet is None else self._sheet.copy()
        # A second time, if a rule came after an element that it veils.
        for _ in range(1 + self._styled):
            output, place = self._continued_streams(data), self._place.copy()
            stack = elements.empty_stack() if self._stack is None else self._stack.copy()
            scan(data, output.buffers, output.marks, stack, sheet, place, self._dialect, is_last)
            if not place[PLACE, cursor.LATE_RULE]:
                break
        markup = self._collect(output, frames or count(1))
        markup.marginal_prose = int(place[PLACE, cursor.MARGINAL_PROSE])
        markup.lacks_styles = not self._styled and bool(place[PLACE, cursor.LATE_RULE])
        if not is_last:
            self._stack, self._sheet, self._place = stack, sheet, place
            self._carry(data, output)
            if len(self._carried) > MAX_TOKEN_BYTES:
                markup.unreadable = f"it has a tag of more than {MAX_TOKEN_BYTES >> 20} MB"
        return markup

    def _continued_streams(self, data: bytes) -> Streams:
        """A stream that has begun starts with one byte, which stands for all that went before."""
        limit = MAX_TEXT_BYTES if self._dialect == MAIL else 3 * len(data)
        output = Streams.for_input(data, tags.STREAM_COUNT, limit)
        if self._promised:
            output.marks[: tags.LINKS, PROMISED] = self._promised
            output.buffers[self._begun, 0], output.marks[self._begun, LENGTH] = SPACE, 1
        return output

    def _carry(self, data: bytes, output: Streams) -> None:
        place, marks = self._place, output.marks[: tags.LINKS].tolist()
        self._promised = [row[PROMISED] for row in marks]
        self._begun = [stream for stream, row in enumerate(marks) if row[LENGTH]]
        at, spare = int(place[PLACE, cursor.AT]), int(place[PLACE, cursor.SPARE])
        start, tail = max(at - LOOK_BACK, 0), len(data) - 2 * LOOK_AHEAD
        # The letter keeps the two ends from joining into a "-->".
        self._carried = data[start:spare] + b"x" + data[tail:] if 0 < spare < tail else data[start:]
        place[:PLACE, cursor.SEARCHED] -= len(data) - len(self._carried)
        place[PLACE, cursor.AT], place[PLACE, cursor.LATE_RULE] = at - start, 0

    def _collect(self, output: Streams, counter: Iterator[int]) -> Markup:
        texts, partial = output.texts()
        for stream in self._begun:
            texts[stream] = texts[stream][1:]
        text, margins, hidden, title, notes, base, links, frames, *_ = texts
        targets = links.split(chr(tags.TARGET_MARK))[1:]
        markup = Markup(text, margins, hidden, title, notes, base, targets, text, margins)
        marks = output.marks.tolist()
        if marks[tags.TEXT][COPIED]:
            markup.seen_text = texts[tags.TEXT + tags.SEEN][tags.TEXT in self._begun :]
        if marks[tags.MARGINS][COPIED]:
            markup.seen_margins = texts[tags.MARGINS + tags.SEEN][tags.MARGINS in self._begun :]
        markup.prose, markup.partial = marks[tags.TEXT][LENGTH], partial
        if marks[tags.FRAMES][FULL]:
            markup.unreadable = "the pages inside its frames are too large"
        elif frames:
            self._add_frames(markup, frames, counter)
        return markup

    def _add_frames(self, markup: Markup, frames: str, counter: Iterator[int]) -> None:
        for mark, written in dict.fromkeys(_FRAME.findall(frames)):
            html = to_utf8(written) if ord(mark) == tags.HTML_MARK else page_in(written)
            if not html:
                continue
            if next(counter) > MAX_FRAMES or self._nesting == MAX_FRAME_DEPTH:
                markup.unreadable = "it has too many pages inside its frames"
                return
            reader = MarkupReader(self._dialect, self._nesting + 1)
            inner = reader.read(html, is_last=True, frames=counter)
            markup.text += _as_block(inner.text, inner.margins)
            markup.seen_text += _as_block(inner.seen_text, inner.seen_margins)
            markup.hidden += _as_block(inner.hidden)
            markup.links += inner.links
            markup.notes += inner.notes
            markup.prose += inner.prose
            markup.partial |= inner.partial
            markup.unreadable = markup.unreadable or inner.unreadable


def _as_block(*texts: str) -> str:
    return "".join(BLOCK + text for text in texts if text)

"""Plain text: paragraphs and list items become units, and wrapped lines are joined."""

import re

from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.document import Document
from rubricator.classifier.reading.links import Resolver, page_sample, split_written_links
from rubricator.classifier.reading.scanning import find, is_digit, is_space
from rubricator.classifier.reading.streams import (
    BLOCK,
    LIST_ITEM,
    SPACE,
    VERBATIM,
    Buffers,
    Streams,
    StreamState,
    promise,
    write,
)

#: Of a title, subject, description, name or address.
MAX_LINE_CHARACTERS = 2000

# Mail programs wrap at 60 to 80 columns. A shorter or longer line ended where its writer chose.
_SHORTEST_WRAPPED, _LONGEST_WRAPPED = 50, 100
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]+")
_NEWLINE, _QUOTE_MARK = b"\n>"
_BULLETS, _AFTER_NUMBER = tuple(b"+-*"), tuple(b".)")


def read_text(text: str, url: str = "", title: str = "") -> Document:
    units, partial = cut_into_units(text)
    units, links = split_written_links(units)
    links_sample = page_sample(links, Resolver(url))
    return Document(url=url, title=one_line(title), text=units, links=links_sample, partial=partial)


def cut_into_units(text: str) -> tuple[str, bool]:
    """The text with its units marked, and whether it was cut short."""
    data = to_utf8(text if "\n" in text else text.replace("\r", "\n"))
    output = Streams.for_input(data, 1)
    _scan(data, output.buffers, output.marks)
    (units,), partial = output.texts()
    return units, partial


def to_utf8(text: str) -> bytes:
    # JSON and UTF-7 can both carry half a surrogate pair.
    return text.encode("utf-8", "replace")


def one_line(text: str, limit: int = MAX_LINE_CHARACTERS) -> str:
    if not text.isprintable():
        text = _CONTROLS.sub(" ", to_utf8(text).decode())
    return " ".join(text.split(maxsplit=limit))[:limit]


@inner
def _starts_item(data: bytes, start: int, end: int) -> bool:
    at = start
    while at < min(end, start + 2) and is_digit(data[at]):
        at += 1
    if at + 1 >= end or not is_space(data[at + 1]):
        return False
    return data[at] in _AFTER_NUMBER if at > start else data[at] in _BULLETS


@compiled
def _scan(data: bytes, buffers: Buffers, marks: StreamState) -> None:
    at = 0
    while at < len(data):
        end = find(data, _NEWLINE, at, len(data))
        width = 0
        for position in range(at, min(end, at + 4 * _LONGEST_WRAPPED + 4)):
            width += data[position] & 0xC0 != 0x80
        while at < end and (data[at] == _QUOTE_MARK or is_space(data[at])):
            at += 1
        if _starts_item(data, at, end):
            promise(marks, 0, LIST_ITEM)
        write(buffers, marks, 0, data, at, end, VERBATIM)
        wrapped = at < end and _SHORTEST_WRAPPED <= width <= _LONGEST_WRAPPED
        promise(marks, 0, SPACE if wrapped else BLOCK)
        at = end + 1

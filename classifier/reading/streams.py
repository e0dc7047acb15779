"""Where the compiled readers put text: a few byte streams, with white space collapsed.

A space or a unit's mark is only promised until a visible character follows it, so no amount of
blank or empty markup takes up room.
"""

import mmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier import document
from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.characters import (
    is_blank,
    is_invisible,
    read_character,
    read_reference,
)
from rubricator.classifier.reading.scanning import byte_at

#: Bytes of UTF-8 kept in each stream: a long novel, and 200 times the text of a usual page.
MAX_TEXT_BYTES = 2_000_000

SPACE, _AMPERSAND = b" &"
BLOCK, HEADING = ord(document.BLOCK), ord(document.HEADING)
LIST_ITEM, TABLE_CELL = ord(document.LIST_ITEM), ord(document.TABLE_CELL)

#: What is kept about each stream, in the columns of `marks`.
LENGTH, PROMISED, FULL, COPIED = range(4)
#: How the bytes to be written are escaped.
VERBATIM, CONTENT, ATTRIBUTE = range(3)

# A promised mark and the longest character.
_HEADROOM = 5
_HUGE = 4 << 20

Buffers = NDArray[np.uint8]
StreamState = NDArray[np.int64]


class Streams(NamedTuple):
    buffers: Buffers
    marks: StreamState

    @classmethod
    def for_input(cls, data: bytes, count: int, limit: int = MAX_TEXT_BYTES) -> "Streams":
        # A stray byte becomes a replacement character, of three bytes.
        size = min(3 * len(data), limit) + 2 * _HEADROOM
        # Little of it is ever touched. For so large an array NumPy would ask for huge pages,
        # and clearing one for each stream costs more than reading the page.
        memory = mmap.mmap(-1, count * size, mmap.MAP_PRIVATE) if count * size >= _HUGE else None
        buffers: Buffers = np.ndarray((count, size), np.uint8, memory)
        return cls(buffers, np.zeros((count, 4), np.int64))

    def texts(self) -> tuple[list[str], bool]:
        """Each stream's text, and whether any was cut short."""
        marks = self.marks.tolist()
        texts = [
            str(self.buffers[stream, : mark[LENGTH]].data, "utf-8", "replace")
            if mark[LENGTH]
            else ""
            for stream, mark in enumerate(marks)
        ]
        return texts, any(mark[FULL] for mark in marks)


@inner
def promise(marks: StreamState, stream: int, mark: int) -> None:
    """Ask for a space or a mark before the next text. The more specific request wins."""
    promised = marks[stream, PROMISED]
    if promised == 0 or promised == SPACE or (mark != SPACE and mark != BLOCK):
        marks[stream, PROMISED] = mark


@inner
def _copy_plain(buffer: Buffers, length: int, data: bytes, at: int, end: int) -> int:
    """Copy the visible ASCII that needs no thought, as most of a link or a word is."""
    for place in range(at, end):
        byte = data[np.uint64(place)]
        if not SPACE < byte < 127 or byte == _AMPERSAND:
            return place - at
        buffer[np.uint64(length + place - at)] = byte
    return max(end - at, 0)


@inner
def write(
    buffers: Buffers, marks: StreamState, stream: int, data: bytes, at: int, end: int, escaping: int
) -> None:
    length, promised = marks[stream, LENGTH], marks[stream, PROMISED]
    room = buffers.shape[1] - _HEADROOM
    # Where the last character starts, if it is invisible.
    invisible_from = 0
    while at < end:
        code = byte_at(data, at)
        if code >= 128:
            code, at = read_character(data, at, end)
        elif code == _AMPERSAND and escaping != VERBATIM:
            code, at = read_reference(data, at, end, escaping == ATTRIBUTE)
        else:
            at += 1
        if is_blank(code):
            # Browsers drop NUL, so it must not split a word.
            if promised == 0 and code != 0:
                promised = SPACE
            length, invisible_from = invisible_from or length, 0
            continue
        # One invisible character inside a word is a sign of spam; runs of them are padding.
        invisible = is_invisible(code)
        if invisible and (invisible_from or promised != 0 or length == 0):
            continue
        invisible_from = length if invisible else 0
        if length > room:
            marks[stream, FULL] = 1
            break
        if promised != 0 and (length > 0 or (promised != SPACE and promised != BLOCK)):
            buffers[stream, length] = promised
            length += 1
        promised = 0
        if code < 128:
            buffers[stream, length] = code
            length += 1
            copied = _copy_plain(buffers[stream], length, data, at, min(end, at + room - length))
            at, length = at + copied, length + copied
        else:
            following = 1 if code < 0x800 else 2 if code < 0x10000 else 3
            buffers[stream, length] = (0xFF80 >> following | code >> 6 * following) & 0xFF
            for step in range(1, following + 1):
                buffers[stream, length + step] = 0x80 | code >> 6 * (following - step) & 0x3F
            length += following + 1
    marks[stream, LENGTH], marks[stream, PROMISED] = length, promised

"""ICAP's syntax (RFC 3507 section 4), and that of the HTTP heads inside it. No input or output."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from rubricator.plugins.web.headers import MAX_HEAD, Field

END_OF_HEAD = b"\r\n\r\n"
LAST_CHUNK = b"0\r\n\r\n"

_MAX_CHUNK_LINE = 4096
_FOLD = re.compile(rb"\r\n[ \t]+")
_SECTION = re.compile(r"\s*(re[qs]-hdr|(?:re[qs]|opt|null)-body)=(\d{1,9})\s*", re.ASCII)
_CHUNK_LINE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(;.*)?")


class IcapError(Exception):
    def __init__(self, text: str, status: int = 400) -> None:
        super().__init__(text)
        self.status = status


class Head:
    """A start line and its fields, of ICAP or of HTTP."""

    def __init__(self, line: bytes, fields: tuple[Field, ...]) -> None:
        self.line = line
        self.fields = fields
        #: The three parts of the start line.
        self.parts = [*line.decode(errors="replace").split(" ", 2), "", ""][:3]

    @classmethod
    def parse(cls, raw: bytes) -> Self:
        line, *lines = _FOLD.sub(b" ", raw).rstrip(b"\r\n").split(b"\r\n")
        parts = [each.partition(b":") for each in lines]
        if not all(colon for _, colon, _ in parts):
            raise IcapError("A header line has no colon")
        return cls(line, tuple([(name, value.strip()) for name, _, value in parts]))

    def get(self, name: str, default: str, /) -> str:
        wanted = name.encode()
        values = [value for name, value in self.fields if name.lower() == wanted]
        return b", ".join(values).decode(errors="replace") if values else default

    def __bytes__(self) -> bytes:
        return b"\r\n".join([self.line, *map(b": ".join, self.fields)]) + END_OF_HEAD


@dataclass(frozen=True, slots=True)
class Layout:
    """What the Encapsulated header says (section 4.4.1)."""

    #: Where "req-hdr" and "res-hdr" lie.
    heads: dict[str, slice]
    size: int
    has_body: bool

    @classmethod
    def parse(cls, header: str) -> Self:
        found = [_SECTION.fullmatch(part) for part in header.lower().split(",")]
        sections = [(each[1], int(each[2])) for each in found if each]
        heads = {name: slice(start, end) for (name, start), (_, end) in pairwise(sections)}
        if (
            len(sections) != len(found)
            or len(heads) != len(sections) - 1
            or not sections[-1][0].endswith("body")
            or not all(name.endswith("hdr") and at.start < at.stop for name, at in heads.items())
        ):
            raise IcapError("Bad Encapsulated header")
        if sections[-1][1] > 2 * MAX_HEAD:
            raise IcapError("The HTTP headers are too large")
        return cls(heads, sections[-1][1], sections[-1][0] != "null-body")


class Chunks:
    """Reads one chunked body, or one preview, out of a buffer that fills bit by bit."""

    def __init__(self) -> None:
        self.ended = False
        #: The last chunk said "ieof": the preview was the whole body (section 4.5).
        self.whole = False
        #: As announced: the size of the latest chunk, and of all so far.
        self.latest = self.total = 0
        self._left = 0
        self._expects = self._size_line

    def take(self, buffer: bytearray) -> bytes:
        pieces = []
        while buffer and not self.ended:
            if self._left:
                pieces.append(buffer[: self._left])
                del buffer[: self._left]
                self._left -= len(pieces[-1])
            elif (end := buffer.find(b"\r\n", 0, _MAX_CHUNK_LINE)) >= 0:
                self._expects(bytes(buffer[:end]))
                del buffer[: end + 2]
            elif len(buffer) >= _MAX_CHUNK_LINE:
                raise IcapError("A chunk's line is too long")
            else:
                break
        return b"".join(pieces)

    def _size_line(self, line: bytes) -> None:
        if not (found := _CHUNK_LINE.fullmatch(line)):
            raise IcapError("Bad chunk size")
        self._left = self.latest = int(found[1], 16)
        self.total += self.latest
        self.whole = not self._left and b"ieof" in line.lower()
        self._expects = self._chunk_end if self._left else self._trailer

    def _chunk_end(self, line: bytes) -> None:
        if line:
            raise IcapError("A chunk is longer than its size")
        self._expects = self._size_line

    def _trailer(self, line: bytes) -> None:
        self.ended = not line


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data) if data else b""

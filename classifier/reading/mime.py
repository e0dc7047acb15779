"""A message's parts, found in one pass (RFC 2045 and 2046).

The standard library's parser goes line by line and recurses: 10 MB costs it over 100 ms, and a
thousand levels raise. Here only lines that start with "--" are looked at, open boundaries are kept
in a dictionary, and no body is copied or decoded until it is asked for.
"""

import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rubricator.classifier.reading.headers import decode_base64, read_fields, read_parameters

#: Headers and boundaries, nested or not. What follows them is read as one last part.
MAX_PARTS = 20_000
#: Lines that start with "--", boundaries or not.
MAX_DASHED_LINES = 500_000

_MEDIA_TYPE = re.compile(rb'(?:\([^()]*+\)|[ "])*+([\w.+-]++) ?/ ?([\w.+-]++)')
_FIELD_START = rb"(?:[!-9;-~]++[ \t]*+:|From )"
_FIRST_FIELD = re.compile(_FIELD_START)
_HEADER_END = re.compile(rb"\n(?![ \t]|" + _FIELD_START + rb")")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELD_LINES = re.compile(rb"(?m)^" + _FIELD_START + rb".*+(?:\n[ \t].*+)*+")
_UUENCODED_LINE = re.compile(rb"(?m)^[!-M][ -`]{2,60}(?=[ -`]?\r?$)")
_NO_BODY = memoryview(b"")
MESSAGE_TYPES = (b"message/rfc822", b"message/global")


@dataclass(slots=True)
class Part:
    fields: dict[bytes, bytes]
    media_type: bytes
    parameters: dict[bytes, bytes]
    body: memoryview
    #: Its header is that of a whole message, the outer one or a forwarded one.
    starts_message: bool = False
    #: Which multipart/alternative it is in, and in which of its choices.
    choice: tuple[int, int] | None = None

    @property
    def encoding(self) -> bytes:
        return self.fields.get(b"content-transfer-encoding", b"").lower()

    @property
    def is_encoded(self) -> bool:
        return b"base64" in self.encoding or b"quoted-printable" in self.encoding

    def decoded(self, limit: int | None = None) -> bytes:
        body, encoding = bytes(self.body[:limit]), self.encoding
        if b"base64" in encoding:
            return decode_base64(body)
        if b"uuencode" in encoding:
            return b"".join(map(_uudecode, _UUENCODED_LINE.findall(body)))
        return binascii.a2b_qp(body) if b"quoted-printable" in encoding else body


def _uudecode(line: bytes) -> bytes:
    return binascii.a2b_uu(line[: 1 + ((line[0] - 32) * 4 + 2) // 3])


@dataclass(slots=True)
class _Multipart:
    part: Part
    boundary: bytes
    #: The depth of an outer multipart with the same boundary.
    shadows: int | None
    number: int
    children: int = 0


class _Boundary(NamedTuple):
    start: int
    after: int
    #: Of the multipart that it belongs to; -1 at the end of the message.
    depth: int
    closes: bool


class PartWalker:
    """Yields every header in order, with the body of each part that is not a container."""

    def __init__(self, raw: bytes, max_parts: int = MAX_PARTS) -> None:
        self.raw = raw
        self.parts_left = max_parts
        self.partial = False
        self._dashed_lines_left = MAX_DASHED_LINES
        self._open: list[_Multipart] = []
        self._depths: dict[bytes, int] = {}

    def __iter__(self) -> Iterator[Part]:
        raw, at, starts_message = self.raw, 0, True
        line = self._next_boundary(0)
        while at < len(raw) and self.parts_left > 0:
            part, at, stray = self._read_header(at, line.start, starts_message)
            if stray:
                yield _plain(memoryview(stray))
            starts_message = part.media_type in MESSAGE_TYPES and not part.is_encoded
            if starts_message:
                yield part
                continue
            if self._open_multipart(part):
                line = self._next_boundary(at)
                has_parts = line.depth == len(self._open) - 1 and not line.closes
            else:
                has_parts = False
            # With no part of its own, a multipart is all preamble, and programs show that.
            if not has_parts:
                part.body = memoryview(raw)[at : line.start]
            yield part
            at = self._step_over(line)
            line = self._next_boundary(at)
        if at < len(raw):
            self.partial = True
            yield _plain(memoryview(raw)[at:])

    def _read_header(self, start: int, end: int, starts_message: bool) -> tuple[Part, int, bytes]:
        """The part, where its body starts, and any lines of its header that are no fields."""
        raw, header_end, stray = self.raw, start, b""
        self.parts_left -= 1
        if _FIRST_FIELD.match(raw, start, end):
            found = _HEADER_END.search(raw, start, end)
            header_end = found.end() if found else end
            if not raw.startswith((b"\n", b"\r\n"), header_end) and (
                blank := _BLANK_LINE.search(raw, header_end, end)
            ):
                # Some programs end the header at such a line and some read on, so do both.
                stray = _FIELD_LINES.sub(b"", raw[header_end : blank.start()])
                header_end = blank.start() + 1
        fields = read_fields(raw[start:header_end])
        content_type = fields.get(b"content-type", b"")
        parent = self._open[-1] if self._open else None
        if named := _MEDIA_TYPE.match(content_type):
            media_type = b"/".join(named.groups()).lower()
        elif parent and parent.part.media_type == b"multipart/digest" and not starts_message:
            media_type = MESSAGE_TYPES[0]
        else:
            media_type = b""
        parameters = read_parameters(content_type)
        part = Part(fields, media_type, parameters, _NO_BODY, starts_message)
        if parent:
            is_choice = parent.part.media_type == b"multipart/alternative"
            part.choice = (parent.number, parent.children) if is_choice else parent.part.choice
        blank_line = 2 if raw.startswith(b"\r\n", header_end) else raw.startswith(b"\n", header_end)
        return part, min(header_end + blank_line, end), stray

    def _open_multipart(self, part: Part) -> bool:
        boundary = part.parameters.get(b"boundary", b"").rstrip()
        if not (boundary and part.media_type.startswith(b"multipart/")):
            return False
        self._open.append(_Multipart(part, boundary, self._depths.get(boundary), self.parts_left))
        self._depths[boundary] = len(self._open) - 1
        return True

    def _close_from(self, depth: int) -> None:
        while len(self._open) > depth:
            closed = self._open.pop()
            if closed.shadows is None:
                del self._depths[closed.boundary]
            else:
                self._depths[closed.boundary] = closed.shadows

    def _step_over(self, line: _Boundary) -> int:
        """Pass closing boundaries and their epilogues. Returns where the next part starts."""
        while line.closes:
            self._close_from(line.depth)
            line = self._next_boundary(line.after)
        self._close_from(line.depth + 1)
        if self._open:
            self._open[-1].children += 1
        return line.after

    def _next_boundary(self, at: int) -> _Boundary:
        raw = self.raw
        # Base64 has no dash, and a search for one byte is many times faster than one for three.
        while self._depths and (dash := raw.find(b"-", at)) >= 0:
            start = raw.find(b"\n--", max(dash - 1, 0)) + 1
            if not start:
                break
            self._dashed_lines_left -= 1
            if self._dashed_lines_left < 0:
                self.partial = True
                break
            at = raw.find(b"\n", start) + 1 or len(raw)
            name = raw[start + 2 : at].rstrip()
            if name in self._depths:
                return _Boundary(start, at, self._depths[name], closes=False)
            if name.endswith(b"--") and name[:-2] in self._depths:
                return _Boundary(start, at, self._depths[name[:-2]], closes=True)
        return _Boundary(len(raw), len(raw), -1, closes=False)


def _plain(body: memoryview) -> Part:
    return Part({}, b"", {}, body)

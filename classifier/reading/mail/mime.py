"""A message's parts, found in one pass (RFC 2045 and 2046).

The standard library's parser goes line by line and recurses: 10 MB costs it over 100 ms, and a
thousand levels raise. Here only lines that start with "--" are looked at, open boundaries are kept
in a dictionary, and no body is copied or decoded until it is asked for.
"""

import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rubricator.classifier.reading.mail.choices import Choice, Rivals
from rubricator.classifier.reading.mail.head import REST_OF_FIELD, head_size
from rubricator.classifier.reading.mail.headers import (
    MAX_FIELD_BYTES,
    OTHER_ENCODING,
    decode_base64,
    read_boundaries,
    read_encoding,
    read_fields,
    read_parameters,
    without_comments,
)
from rubricator.classifier.reading.mail.signed import is_signed, signed_content

#: Headers and boundaries, nested or not. What follows them is read as text, less its framing.
MAX_PARTS = 20_000
# Long fields cost as much to take apart as several parts do, and count as such.
_FIELD_BYTES_IN_A_PART = 200
#: Lines that start as an open boundary does, whether they are one or not.
MAX_DASHED_LINES = 500_000
# How far the first boundary is sought, where a header can be read as naming several.
_PREAMBLE_BYTES = 64_000
_PREFIX_BYTES = 8

_MEDIA_TYPE = re.compile(rb'[ "]*([\w.+-]+) ?/ ?([\w.+-]+)')
_FIELD_START = rb"(?:[!-9;-~]+[ \t]*:|From )"
_FIRST_FIELD = re.compile(_FIELD_START)
_OTHER_LINE = re.compile(rb"\n(?![ \t]|" + _FIELD_START + rb")")
_FIELD_LINES = re.compile(rb"(?m)^" + _FIELD_START + REST_OF_FIELD)
_FRAMING = re.compile(rb"(?im)^(?:(?:--.*|content-.*|[ \t\r]*)\n){1,1000}")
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
    #: The innermost of the alternatives, or of the related parts, that it is in.
    choice: Choice | None = None
    encoding: bytes = b""

    def decoded(self, limit: int | None = None) -> bytes:
        body = bytes(self.body[:limit])
        if self.encoding == b"base64":
            return decode_base64(body)
        if self.encoding == b"uue":
            return b"".join(map(_uudecode, _UUENCODED_LINE.findall(body)))
        return binascii.a2b_qp(body) if self.encoding else body


def _uudecode(line: bytes) -> bytes:
    return binascii.a2b_uu(line[: 1 + ((line[0] - 32) * 4 + 2) // 3])


@dataclass(slots=True)
class _Multipart:
    part: Part
    boundary: bytes
    #: The depth of an outer multipart with the same boundary.
    shadows: int | None
    #: How the lines of all open boundaries start.
    prefix: bytes
    group: Rivals | None


class _Boundary(NamedTuple):
    start: int
    after: int
    #: Of the multipart that it belongs to; -1 if none was found.
    depth: int
    closes: bool


@dataclass(slots=True)
class Budget:
    """What is left of the limits. A message shares it with those that it forwards."""

    parts: int = MAX_PARTS
    dashed_lines: int = MAX_DASHED_LINES
    #: Why the structure could not be followed, which no honest message brings about.
    unreadable: str = ""


class PartWalker:
    """Yields every header in order, with the body of each part that is not a container."""

    def __init__(self, raw: bytes, budget: Budget, choice: Choice | None = None) -> None:
        """`choice` is that of the part which forwards this message."""
        self.groups: list[Rivals] = []
        self._choice = choice
        self.raw = raw
        self.budget = budget
        self._blank_line = -1
        self._open: list[_Multipart] = []
        self._depths: dict[bytes, int] = {}

    def __iter__(self) -> Iterator[Part]:
        raw, at, starts_message = self.raw, 0, True
        while at < len(raw) and self.budget.parts > 0:
            part, at, stray = self._read_header(at, starts_message)
            if stray:
                yield _plain(memoryview(stray))
            starts_message = part.media_type in MESSAGE_TYPES and not part.encoding
            if starts_message:
                yield part
                continue
            is_multipart = self._open_multipart(part, at)
            line = self._next_boundary(at, len(raw))
            has_parts = is_multipart and line.depth == len(self._open) - 1 and not line.closes
            # With no part of its own, a multipart is all preamble, and programs show that.
            if not has_parts:
                part.body = memoryview(raw)[at : line.start]
            yield self._unwrapped(part) if part.media_type.endswith(b"pkcs7-mime") else part
            # Programs differ on which of two encodings holds.
            other = part.fields.get(OTHER_ENCODING)
            if other is not None and (encoding := read_encoding(other)) != part.encoding:
                yield replace(part, encoding=encoding, starts_message=False)
            at = self._step_over(line)
        if at < len(raw):
            self.budget.unreadable = "it has too many parts"
            yield _plain(memoryview(_FRAMING.sub(b"", memoryview(raw)[at:])))

    def _unwrapped(self, part: Part) -> Part:
        """If it is signed rather than encrypted, it is as good as a forwarded message."""
        if not is_signed(part.decoded(_PREAMBLE_BYTES)):
            return part
        content, is_cut = signed_content(part.decoded())
        if is_cut:
            self.budget.unreadable = "its signed content is in too many pieces"
        return replace(part, media_type=MESSAGE_TYPES[0], body=memoryview(content), encoding=b"")

    def _find_header_end(self, start: int) -> tuple[int, bytes]:
        """Where the header's last line ends, and any lines in it that are no fields."""
        raw = self.raw
        if not _FIRST_FIELD.match(raw, start):
            return start, b""
        if self._blank_line <= start:
            self._blank_line = head_size(raw, start)
        end = self._next_boundary(start, self._blank_line).start
        other = _OTHER_LINE.search(raw, start, end - 1)
        if not other:
            return end, b""
        if not raw.startswith((b"\n", b"\r\n"), end):
            return other.end(), b""
        # Some programs end the header at such a line and some read on, so do both.
        return end, _FIELD_LINES.sub(b"", raw[other.end() : end])

    def _read_header(self, start: int, starts_message: bool) -> tuple[Part, int, bytes]:
        """The part, where its body starts, and any lines of its header that are no fields."""
        raw = self.raw
        header_end, stray = self._find_header_end(start)
        fields = read_fields(raw[start:header_end])
        size = sum(map(len, fields.values()))
        self.budget.parts -= 1 + size // _FIELD_BYTES_IN_A_PART
        if size >= MAX_FIELD_BYTES:
            self.budget.unreadable = "a field of its header is too long"
        content_type = without_comments(fields.get(b"content-type", b""))
        parent = self._open[-1] if self._open else None
        if named := _MEDIA_TYPE.match(content_type):
            media_type = b"/".join(named.groups()).lower()
        elif parent and parent.part.media_type == b"multipart/digest" and not starts_message:
            media_type = MESSAGE_TYPES[0]
        else:
            media_type = b""
        parameters = read_parameters(content_type)
        encoding = read_encoding(fields.get(b"content-transfer-encoding", b""))
        choice = self._choice_for(fields, is_new=not starts_message)
        part = Part(fields, media_type, parameters, _NO_BODY, starts_message, choice, encoding)
        blank_line = 2 if raw.startswith(b"\r\n", header_end) else raw.startswith(b"\n", header_end)
        return part, header_end + blank_line, stray

    def _choice_for(self, fields: dict[bytes, bytes], *, is_new: bool) -> Choice | None:
        if not self._open:
            return self._choice
        parent = self._open[-1]
        if not (group := parent.group):
            return parent.part.choice
        if is_new or not group.choices:
            group.choices.append(Choice(group))
            start = parent.part.parameters.get(b"start")
            if start and start.strip(b"<>") == fields.get(b"content-id", b"").strip(b"<>"):
                group.root = group.root or group.choices[-1]
        return group.choices[-1]

    def _open_multipart(self, part: Part, at: int) -> bool:
        if not (
            part.media_type.startswith(b"multipart/") and (boundary := self._boundary(part, at))
        ):
            return False
        group = None
        if part.media_type in (b"multipart/alternative", b"multipart/related"):
            self.groups.append(group := Rivals(part.choice, part.media_type.endswith(b"related")))
        prefix = b"\n--" + boundary[:_PREFIX_BYTES]
        while self._open and not self._open[-1].prefix.startswith(prefix):
            prefix = prefix[:-1]
        self._open.append(_Multipart(part, boundary, self._depths.get(boundary), prefix, group))
        self._depths[boundary] = len(self._open) - 1
        return True

    def _boundary(self, part: Part, at: int) -> bytes:
        """Of those that the header may be taken to name, the one that the body uses."""
        content_type = part.fields[b"content-type"]
        if b"(" not in content_type and content_type.lower().count(b"boundary") == 1:
            return part.parameters.get(b"boundary", b"").rstrip()
        named = read_boundaries(content_type)
        if len(named) > 1:
            self.budget.parts -= 10 * len(named)
            lines = set(map(bytes.rstrip, self.raw[at : at + _PREAMBLE_BYTES].split(b"\n")))
            named = [each for each in named if b"--" + each in lines]
            if len(named) != 1:
                self.budget.unreadable = "its boundaries can be read in more than one way"
        return named[0] if named else b""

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
            line = self._next_boundary(line.after, len(self.raw))
        self._close_from(line.depth + 1)
        return line.after

    def _next_boundary(self, at: int, end: int) -> _Boundary:
        """The first boundary from the line that starts at `at`; failing that, `end`."""
        raw = self.raw
        # Base64 has no dash, and a search for one byte is many times faster than one for three.
        while self._depths and (dash := raw.find(b"-", at, end)) >= 0:
            start = raw.find(self._open[-1].prefix, max(dash - 1, 0), end) + 1
            if not start:
                break
            self.budget.dashed_lines -= 1
            if self.budget.dashed_lines < 0:
                self.budget.unreadable = "it has too many lines that look like boundaries"
                break
            at = raw.find(b"\n", start) + 1 or len(raw)
            name = raw[start + 2 : at].rstrip()
            if name in self._depths:
                return _Boundary(start, at, self._depths[name], closes=False)
            if name.endswith(b"--") and name[:-2] in self._depths:
                return _Boundary(start, at, self._depths[name[:-2]], closes=True)
        return _Boundary(end, end, -1, closes=False)


def _plain(body: memoryview) -> Part:
    return Part({}, b"", {}, body)

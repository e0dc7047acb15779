"""Reading a request, as SpamAssassin's spamd/PROTOCOL describes it."""

import asyncio
import re
import zlib
from dataclasses import dataclass
from enum import IntEnum
from io import BytesIO

from rubricator.classifier.reading.mail.head import return_path
from rubricator.plugins.mail.limits import MAX_MESSAGE_BYTES
from rubricator.plugins.net.clients import PIECE_BYTES, ClientSlot
from rubricator.policies.context import Channel, Context

MAX_HEADERS = 100

_REQUEST_LINE = re.compile(
    rb"(PING|SKIP|CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|HEADERS|PROCESS|TELL) SPAMC/(\d\.\d)\r?\n"
)
# Exim puts these three in front of a message. Further down, they would be the sender's own words.
_EXIM_ENVELOPE = re.compile(
    rb"From \S+ .*\n(?:X-Envelope-From: <(.*)>\r?\n)?X-Envelope-To: ([^\r\n]*)"
)


class Status(IntEnum):
    """From sysexits.h."""

    EX_OK = 0
    EX_DATAERR = 65
    EX_TEMPFAIL = 75
    EX_PROTOCOL = 76
    EX_NOPERM = 77


class RequestError(Exception):
    def __init__(self, status: Status, text: str) -> None:
        super().__init__(text)
        self.status = status


@dataclass(frozen=True)
class Request:
    command: str
    version: str
    #: By lower-case name.
    headers: dict[str, str]
    message: bytes = b""

    def context(self) -> Context:
        """The protocol has no envelope, so this is what the request and the message's top say."""
        user = self.headers.get("user", "")
        sender, recipients = return_path(self.message), [user] if "@" in user else []
        if found := _EXIM_ENVELOPE.match(self.message, 0, PIECE_BYTES):
            sender = (found[1] or b"").decode(errors="replace")
            recipients = found[2].decode(errors="replace").split(", ")
        return Context(
            Channel.MAIL,
            user=user,
            sender=sender or "",
            sender_known=sender is not None,
            recipients=tuple(recipients),
        )


async def read_request(reader: asyncio.StreamReader, slot: ClientSlot) -> Request:
    try:
        first = _REQUEST_LINE.fullmatch(await reader.readuntil())
        if not first:
            raise RequestError(Status.EX_PROTOCOL, "Bad request line")
        command, version = first[1].decode(), first[2].decode()
        slot.mid_message = True
        # Before 1.5 no empty line followed PING.
        if command == "SKIP" or (command == "PING" and version < "1.5"):
            return Request(command, version, {})
        headers = await _read_headers(reader)
    except asyncio.LimitOverrunError:
        raise RequestError(Status.EX_PROTOCOL, "Line too long") from None
    if command == "PING":
        return Request(command, version, headers)
    return Request(command, version, headers, await _read_message(reader, headers, slot))


async def _read_headers(reader: asyncio.StreamReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(MAX_HEADERS):
        if not (line := (await reader.readuntil()).strip()):
            return headers
        name, _colon, value = line[:1000].decode(errors="replace").partition(":")
        headers[name.lower()] = value.strip()
    raise RequestError(Status.EX_PROTOCOL, "Too many headers")


async def _read_message(
    reader: asyncio.StreamReader, headers: dict[str, str], slot: ClientSlot
) -> bytes:
    """Without Content-length, the message ends where the client stops sending."""
    length = headers.get("content-length")
    if length is not None and not length.isdecimal():
        raise RequestError(Status.EX_PROTOCOL, "Bad Content-length")
    compression = headers.get("compress")
    if compression not in (None, "zlib"):
        raise RequestError(Status.EX_PROTOCOL, "Unknown compression")
    if compression:
        # The length is that of the compressed stream, which marks its own end.
        length = None
    expected = MAX_MESSAGE_BYTES + 1 if length is None else int(length)
    source = _Inflating(reader) if compression else reader
    message, size = BytesIO(), 0
    while size < expected and (piece := await source.read(min(expected - size, PIECE_BYTES))):
        size += message.write(piece)
        if size > MAX_MESSAGE_BYTES:
            raise RequestError(Status.EX_DATAERR, "The message is too large")
        if not slot.reserve(size):
            raise RequestError(Status.EX_TEMPFAIL, "Too busy for a large message")
        if size % PIECE_BYTES < len(piece):
            slot.hear()
            await asyncio.sleep(0)
    if length is not None and size < expected:
        raise RequestError(Status.EX_PROTOCOL, "The message is shorter than its Content-length")
    return message.getvalue()


class _Inflating:
    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self._zlib = zlib.decompressobj()

    async def read(self, size: int) -> bytes:
        data = self._zlib.unconsumed_tail
        try:
            while not (piece := self._zlib.decompress(data, size)) and not self._zlib.eof:
                if not (data := await self._reader.read(PIECE_BYTES)):
                    raise zlib.error
        except zlib.error:
            raise RequestError(Status.EX_DATAERR, "Bad compressed data") from None
        return piece

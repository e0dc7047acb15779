"""One ICAP request and its answer: previews (RFC 3507 section 4.5) and 204 (section 4.6)."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from rubricator.plugins.web.headers import MAX_HEAD
from rubricator.plugins.web.icap.messages import (
    END_OF_HEAD,
    LAST_CHUNK,
    Chunks,
    Head,
    IcapError,
    Layout,
    chunk,
)
from rubricator.plugins.web.pages import OwnPage

#: We ask for none, but a client may send a preview anyway.
MAX_PREVIEW = 1 << 20

_READ = 1 << 18
_LINGER_SECONDS = 2
#: What Squid's buffer for a body holds when it counts as full.
_SQUID_BUFFER = range(65533, 65536)


class Link:
    """A connection to a proxy. Waiting for input may be cancelled without losing any."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, heard: Callable[[], None]
    ) -> None:
        self.writer = writer
        self.buffer = bytearray()
        self._reader = reader
        self._heard = heard

    async def fill(self) -> None:
        if not (data := await self._reader.read(_READ)):
            raise ConnectionResetError
        self.buffer += data

    async def head(self) -> Head:
        while (end := self.buffer.find(END_OF_HEAD, 0, MAX_HEAD)) < 0:
            if len(self.buffer) >= MAX_HEAD:
                raise IcapError("The ICAP headers are too large")
            await self.fill()
        return Head.parse(await self.exactly(end + len(END_OF_HEAD)))

    async def exactly(self, size: int) -> bytes:
        while len(self.buffer) < size:
            await self.fill()
        data = bytes(self.buffer[:size])
        del self.buffer[:size]
        self._heard()
        return data

    async def piece(self, chunks: Chunks) -> bytes:
        """Empty only at the end."""
        while not (data := chunks.take(self.buffer)) and not chunks.ended:
            await self.fill()
        self._heard()
        return data

    async def linger(self) -> None:
        """Closing with input unread would reset the connection, and lose our last answer."""
        self.writer.write_eof()
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while await self._reader.read(_READ):
                    pass


class Exchange:
    def __init__(self, link: Link, icap: Head, tag: bytes) -> None:
        self.icap = icap
        self.request: Head | None = None
        self.response: Head | None = None
        #: Whether any of the final answer has gone out.
        self.answered = False
        #: Whether the connection must end with this exchange.
        self.last = "close" in icap.get("connection", "").lower()
        self._link = link
        self._tag = tag
        self._layout = Layout({}, 0, has_body=False)
        self._chunks = Chunks()
        self._preview = b""
        self._previewing = bool(icap.get("preview", ""))

    async def read_heads(self) -> None:
        """And the preview, after which the client waits for us."""
        self._layout = Layout.parse(self.icap.get("encapsulated", "null-body=0"))
        raw = await self._link.exactly(self._layout.size)
        heads = {name: Head.parse(raw[at]) for name, at in self._layout.heads.items()}
        self.request, self.response = heads.get("req-hdr"), heads.get("res-hdr")
        if not self._layout.has_body:
            self._chunks.ended = self._chunks.whole = True
        while self._previewing and not self._chunks.ended:
            self._preview += await self._link.piece(self._chunks)
            if len(self._preview) > MAX_PREVIEW:
                raise IcapError("The preview is too large")

    @property
    def ended(self) -> bool:
        """Whether `read` has given the whole body."""
        more = self._preview or (self._previewing and not self._chunks.whole)
        return self._chunks.ended and not more

    @property
    def may_be_stuck(self) -> bool:
        """Once its buffer has filled, Squid can stop reading until we answer (its bug 5352)."""
        return self._chunks.latest in _SQUID_BUFFER or self._chunks.total in _SQUID_BUFFER

    @property
    def may_skip(self) -> bool:
        """Whether the client has kept the message, so that 204 is an answer."""
        return self._previewing or "204" in self.icap.get("allow", "")

    async def read(self) -> bytes:
        """The next piece of the body; empty at its end."""
        self._ask_for_rest()
        preview, self._preview = self._preview, b""
        return preview or await self._link.piece(self._chunks)

    def reply(self, status: bytes, fields: bytes = b"") -> None:
        self._answer(status, fields + b"Encapsulated: null-body=0\r\n\r\n")

    async def forward(self, head: Head, start: bytes = b"") -> None:
        """Pass the message on with this head. `start` is what has been read of its body."""
        original = self.response or self.request
        unchanged = original is not None and head.fields == original.fields
        # Outside a preview 204 must wait for the whole body, which a slow one should not.
        if unchanged and self.may_skip and (self._chunks.ended or not start):
            while not self._chunks.ended:
                await self.read()
            self.reply(b"204 No Content")
        else:
            self.begin(head)
            await self.finish(start)

    def begin(self, head: Head) -> None:
        self._ask_for_rest()
        kind = b"res" if self.response else b"req"
        self._answer_with(kind, bytes(head), has_body=self._layout.has_body)

    async def send(self, data: bytes) -> None:
        self._link.writer.write(chunk(data))
        await self._link.writer.drain()

    async def finish(self, start: bytes) -> None:
        """After `begin`, echo the rest of the body."""
        await self.send(start)
        while data := await self.read():
            await self.send(data)
        if self._layout.has_body:
            self._link.writer.write(LAST_CHUNK)

    def answer_with_page(self, page: OwnPage) -> None:
        # The rest may have no end, and only closing the connection stops it.
        self.last = self.last or not self._chunks.ended
        line = f"HTTP/1.1 {page.status.value} {page.status.phrase}".encode()
        has_body = not (self.request and self.request.parts[0] == "HEAD")
        self._answer_with(b"res", bytes(Head(line, page.fields)), has_body=has_body)
        if has_body:
            self._link.writer.write(chunk(page.body) + LAST_CHUNK)

    def cut_off(self) -> None:
        """Without its last chunk, the proxy takes the response to be broken."""
        self.last = True

    def _ask_for_rest(self) -> None:
        if self._previewing and not self._chunks.whole:
            self._previewing, self._chunks = False, Chunks()
            self._link.writer.write(b"ICAP/1.0 100 Continue\r\n\r\n")

    def _answer_with(self, kind: bytes, head: bytes, *, has_body: bool) -> None:
        layout = b"%s-hdr=0, %s-body=%d" % (kind, kind if has_body else b"null", len(head))
        self._answer(b"200 OK", b"Encapsulated: %s\r\n\r\n%s" % (layout, head))

    def _answer(self, status: bytes, rest: bytes) -> None:
        self.answered = True
        closing = b"Connection: close\r\n" if self.last else b""
        self._link.writer.write(
            b"ICAP/1.0 %s\r\nISTag: %s\r\n%s%s" % (status, self._tag, closing, rest)
        )

"""A client's connection to an SMTP or LMTP server.

aiosmtplib has no pipelining, LMTP or XFORWARD, and runs regular expressions over a whole message
on the event loop; this does only what a relay needs.

Once a connection is lost, is late or says something unasked, it is closed for good, and every
reply still owed is `NEXT_HOP_LOST`. So a reply can never be paired with the wrong command.
"""

import asyncio
import re
import ssl
import time
from typing import cast

from rubricator.plugins.mail.replies import NEXT_HOP_LOST, Reply, printable
from rubricator.plugins.net.clients import PIECE_BYTES

# Postfix waits 100 s for a before-queue filter: our 451 should reach it before it gives up.
COMMAND_SECONDS = 30.0
MESSAGE_SECONDS = 90.0
#: An unused connection ties up one of the server's processes, so it is soon given back.
IDLE_SECONDS = 5.0
MAX_REPLY_LINES = 100

_REPLY_LINE = re.compile(r"([2-5]\d\d)(?:([ -])(.*?))?\r?")


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.open = False
        #: Why it is not open.
        self.problem = "the server closed the connection"
        self.timed_out = False
        #: What the server offers, by keyword, with each one's arguments.
        self.extensions: dict[str, str] = {}
        #: A transaction was begun and not finished.
        self.needs_reset = False
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport
        self._unparsed = ""
        self._lines: list[str] = []
        self._replies: list[Reply] = []
        # The greeting may come before anyone waits for it.
        self._owed = 1
        self._waiter: asyncio.Future[None] | None = None
        self._writable = asyncio.Event()
        self._writable.set()
        self._deadline = time.monotonic() + COMMAND_SECONDS

    @property
    def reusable(self) -> bool:
        return self.open and not self._owed

    async def exchange(self, commands: list[str]) -> list[Reply]:
        if len(commands) > 1 and "PIPELINING" not in self.extensions:
            return [(await self.exchange([command]))[0] for command in commands]
        self._expect(len(commands), COMMAND_SECONDS)
        self._write("\r\n".join([*commands, ""]).encode())
        return await self.replies()

    async def send_message(self, raw: bytes, replies: int) -> list[Reply]:
        """Send what follows a 354, with its dots stuffed (RFC 5321 4.5.2)."""
        self._expect(replies, MESSAGE_SECONDS)
        for start in range(0, len(raw) or 1, PIECE_BYTES):
            if start:
                await asyncio.sleep(0)
                await self._writable.wait()
                if self._replies:
                    self.abandon("the server replied in the middle of a message")
                    self._replies = [reply for reply in self._replies if reply.code >= 400]
                self._deadline = time.monotonic() + MESSAGE_SECONDS
            piece = raw[start : start + PIECE_BYTES].replace(b"\n.", b"\n..")
            if piece.startswith(b".") and raw[start - 1 : start] in (b"", b"\n"):
                piece = b"." + piece
            self._write(piece if start + PIECE_BYTES < len(raw) else piece + b".\r\n")
        return await self.replies()

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        self._expect(0, COMMAND_SECONDS)
        # Nothing said before the handshake counts after it (RFC 3207 4.2).
        self._unparsed, self._lines = "", []
        secure = await self._loop.start_tls(self._transport, self, context, server_hostname=host)
        self._transport = cast(asyncio.Transport, secure)

    async def replies(self) -> list[Reply]:
        if self.open and len(self._replies) < self._owed:
            self._waiter = self._loop.create_future()
            await self._waiter
        replies = self._replies + [NEXT_HOP_LOST] * (self._owed - len(self._replies))
        self._expect(0, IDLE_SECONDS)
        return replies

    def check_time(self, now: float) -> None:
        if now <= self._deadline:
            return
        self.timed_out = bool(self._owed)
        self.quit()

    def quit(self) -> None:
        if self._owed:
            self.abandon("the server did not answer in time")
        else:
            self._write(b"QUIT\r\n")
            self.abandon("the connection was no longer needed")

    def abandon(self, problem: str) -> None:
        if self.open:
            self.open, self.problem = False, problem
            self._transport.abort()
        self._writable.set()
        self._wake()

    def _expect(self, count: int, seconds: float) -> None:
        self._owed, self._replies = count, []
        self._deadline = time.monotonic() + seconds

    def _write(self, data: bytes) -> None:
        if self.open:
            self._transport.write(data)

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.open = True

    def connection_lost(self, exc: Exception | None) -> None:
        self.abandon(self.problem)

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def data_received(self, data: bytes) -> None:
        *lines, self._unparsed = (self._unparsed + data.decode("latin-1")).split("\n")
        for line in lines:
            match = _REPLY_LINE.fullmatch(line)
            if not match or len(self._replies) == self._owed or len(self._lines) == MAX_REPLY_LINES:
                return self.abandon(f"the server said {printable(line.strip())!r}")
            self._lines.append(printable(match[3] or ""))
            if match[2] != "-":
                reply, self._lines = Reply(int(match[1]), "\n".join(self._lines)), []
                self._replies.append(reply)
                if reply.code == 421:
                    return self.abandon(f"the server said {str(reply)!r}")
        if len(self._unparsed) > PIECE_BYTES:
            self.abandon("the server sent an endless line")
        elif len(self._replies) == self._owed:
            self._wake()

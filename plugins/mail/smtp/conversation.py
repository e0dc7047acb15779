"""aiosmtpd's server, adapted so that it loses no mail and wastes no time.

It keeps the command loop, PROXY, STARTTLS and the minor commands. Replaced here: its
idle timer, its 500 for an exception, and its giving up on a client that has only stopped sending.
"""

import asyncio
import logging
import math
from collections.abc import Callable
from typing import Any, cast

from aiosmtpd.smtp import SMTP, TLSSetupException, syntax

from rubricator.plugins.mail import replies
from rubricator.plugins.mail.limits import MAX_RECIPIENTS
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.net.clients import PIECE_BYTES, Clients

log = logging.getLogger(__name__)

# It logs every line that a client sends, and warns of every wrong one.
logging.getLogger("mail.log").setLevel(logging.ERROR)

#: RFC 5321 has 512, which DSN and UTF-8 parameters outgrow. Postfix takes 2,048.
MAX_COMMAND_BYTES = 4096
#: Between one message and the next: room for many refused recipients, but no way to stay for ever.
MAX_COMMANDS = 5 * MAX_RECIPIENTS


class Acceptor(asyncio.Protocol):
    """Makes a session once its peer is known, since aiosmtpd's constructor decides on PROXY."""

    def __init__(self, make_session: Callable[[asyncio.Transport], SMTP]) -> None:
        self._make_session = make_session

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        session = self._make_session(cast(asyncio.Transport, transport))
        transport.set_protocol(session)
        session.connection_made(transport)


class Conversation(SMTP):
    """It is its own handler. A subclass's `__dir__` names the hooks and commands in use."""

    # Only the reader's buffer: a message's lines may have any length.
    line_length_limit = PIECE_BYTES
    command_size_limit = MAX_COMMAND_BYTES

    def __init__(self, clients: Clients, socket: asyncio.Transport, **settings: Any) -> None:
        # Its timer would span a whole upload and delivery. `Clients` ends idle sessions instead.
        super().__init__(self, timeout=math.inf, loop=asyncio.get_running_loop(), **settings)
        self.clients = clients
        self.commands = 0
        self._socket = socket
        self._unsent = b""
        self.slot = clients.admit(self.dismiss)

    @property
    def secure(self) -> bool:
        return bool(self.session and self.session.ssl)

    @property
    def reader(self) -> asyncio.StreamReader:
        """Private to aiosmtpd, whose own DATA goes line by line, at up to six times the CPU."""
        return self._reader

    @property
    def unread(self) -> bytearray:
        """What the client has sent ahead. asyncio has no public way to peek or to put back."""
        return cast(bytearray, self.reader._buffer)  # type: ignore[attr-defined]

    async def answer(self, reply: Reply) -> None:
        """Reply, in one packet with the next reply if that command is here already (RFC 2920)."""
        if b"\n" in self.unread and self.commands < MAX_COMMANDS:
            self.commands += 1
            self.slot.hear()
            self._unsent += bytes(reply)
        else:
            await self.push(bytes(reply))

    async def push(self, status: str | bytes) -> None:
        """Send whole replies as bytes. aiosmtpd's own come as text."""
        if isinstance(status, str):
            reply = Reply(int(status[:3]), replies.printable(status[4:]))
            status = bytes(reply if reply.code == 220 else replies.passed_on(reply))
        self.commands += 1
        self.slot.hear()
        if self.commands > MAX_COMMANDS:
            self.dismiss(replies.TOO_MANY_COMMANDS)
        # On Python 3.11 a TLS transport does not know that the socket under it is closing.
        if self._socket.is_closing() or self.transport is None or self.transport.is_closing():
            # The one way out of aiosmtpd's loop.
            raise asyncio.CancelledError
        wire, self._unsent = self._unsent + status, b""
        try:
            await super().push(wire.removesuffix(b"\r\n"))
        except OSError:
            raise asyncio.CancelledError from None

    @syntax("STARTTLS", when="tls_context")
    async def smtp_STARTTLS(self, arg: str) -> None:
        if self.secure:
            return await self.push(bytes(replies.ALREADY_SECURE))
        await super().smtp_STARTTLS(arg)

    async def handle_exception(self, error: Exception) -> str:
        """The connection ends, since what comes next might be the middle of a message."""
        if isinstance(error, asyncio.IncompleteReadError | OSError | TLSSetupException):
            self._write_last(b"")
            self._socket.close()
        else:
            log.error("An SMTP command failed", exc_info=error)
            self.dismiss()
        return str(replies.CLOSING)

    def connection_lost(self, error: Exception | None) -> None:
        # After a failed handshake this may be called twice.
        if self.transport is not None:
            super().connection_lost(error)
            self.clients.leave(self.slot)

    def eof_received(self) -> bool:
        """A client that has stopped sending may still be listening."""
        self.reader.feed_eof()
        return not self.secure

    def dismiss(self, reply: Reply = replies.CLOSING) -> None:
        self._write_last(bytes(reply))
        self._socket.abort()

    def _write_last(self, wire: bytes) -> None:
        transport = cast(asyncio.Transport, self.transport or self._socket)
        if not (transport.is_closing() or self._socket.is_closing()):
            transport.write(self._unsent + wire)

"""aiosmtpd's server, with the habits that lose mail or time taken out.

What is left to it is the command loop, STARTTLS and the minor commands. Replaced here: its timers,
its 500 for an exception, its giving up on a client that has only stopped sending, and the search of
every attribute that it makes for each connection.
"""

import asyncio
import logging
import ssl
from collections import defaultdict
from typing import Any, ClassVar, cast

from aiosmtpd.smtp import SMTP, TLSSetupException, syntax

from rubricator.plugins.mail import replies
from rubricator.plugins.mail.limits import MAX_RECIPIENTS
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.net.clients import PIECE_BYTES, Clients, ClientSlot

log = logging.getLogger(__name__)

# It logs every line that a client sends, and warns of every wrong one.
logging.getLogger("mail.log").setLevel(logging.ERROR)

#: RFC 5321 has 512, which DSN and UTF-8 parameters outgrow. Postfix takes 2,048.
MAX_COMMAND_BYTES = 4096
#: Between one message and the next: room for many refused recipients, but no way to stay for ever.
MAX_COMMANDS = 5 * MAX_RECIPIENTS


class Conversation(SMTP):
    #: The commands answered, each by its `smtp_` method.
    verbs: ClassVar[tuple[str, ...]] = ("STARTTLS", "NOOP", "VRFY", "HELP", "QUIT")

    # Only the reader's buffer: a message's lines may have any length.
    line_length_limit = PIECE_BYTES
    command_size_limit = MAX_COMMAND_BYTES
    command_size_limits = defaultdict(lambda: MAX_COMMAND_BYTES)  # noqa: RUF012

    def __init__(self, clients: Clients, hostname: str, tls: ssl.SSLContext | None) -> None:
        super().__init__(
            _NoHooks(),
            enable_SMTPUTF8=True,
            hostname=hostname,
            ident="ESMTP Rubricator",
            tls_context=tls,
            loop=asyncio.get_running_loop(),
        )
        self.clients = clients
        self.slot: ClientSlot | None = None
        self.commands = 0
        self._unsent = b""

    def __dir__(self) -> list[str]:
        """aiosmtpd finds its commands with dir(), which would cost more than a whole message."""
        return [f"smtp_{verb}" for verb in self.verbs]

    @property
    def unread(self) -> bytearray:
        """What the client has sent ahead."""
        return cast(bytearray, self._reader._buffer)  # type: ignore[attr-defined]

    async def answer(self, reply: Reply) -> None:
        """Reply, in one packet with the next reply if that command is here already (RFC 2920)."""
        if b"\n" in self.unread and self.commands < MAX_COMMANDS:
            self.commands += 1
            self._unsent += bytes(reply)
        else:
            await self.push(bytes(reply))

    async def push(self, status: str | bytes) -> None:
        """Send whole replies as bytes. aiosmtpd's own come as text."""
        if isinstance(status, str):
            reply = Reply(int(status[:3]), replies.printable(status[4:]))
            status = bytes(reply if reply.code == 220 else replies.passed_on(reply))
        self.commands += 1
        if self.commands > MAX_COMMANDS:
            self._dismiss(replies.TOO_MANY_COMMANDS)
        if self.transport is None or self.transport.is_closing():
            # The one way out of aiosmtpd's loop.
            raise asyncio.CancelledError
        self._writer.write(self._unsent + status)
        self._unsent = b""
        try:
            await self._writer.drain()
        except OSError:
            raise asyncio.CancelledError from None

    @syntax("STARTTLS", when="tls_context")
    async def smtp_STARTTLS(self, arg: str) -> None:
        if self._tls_protocol:
            return await self.push(bytes(replies.ALREADY_SECURE))
        await super().smtp_STARTTLS(arg)

    async def handle_exception(self, error: Exception) -> str:
        """The connection ends, since what comes next might be the middle of a message."""
        if isinstance(error, asyncio.IncompleteReadError | OSError | TLSSetupException):
            self._writer.write(self._unsent)
            self._writer.close()
        else:
            log.error("An SMTP command failed", exc_info=error)
            self._dismiss()
        return str(replies.CLOSING)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # This is called again after STARTTLS.
        super().connection_made(transport)
        self.slot = self.slot or self.clients.admit(self._dismiss)

    def connection_lost(self, error: Exception | None) -> None:
        # After a failed handshake this may be called twice.
        if self.transport is not None:
            super().connection_lost(error)
            self.clients.leave(cast(ClientSlot, self.slot))

    def eof_received(self) -> bool | None:
        """A client that has said all it has to say may still be listening."""
        self._reader.feed_eof()
        return self._tls_protocol is None

    def _reset_timeout(self, duration: float | None = None) -> None:
        if self.slot:
            self.slot.hear()
        # aiosmtpd cancels its timer when the connection ends.
        self._timeout_handle = cast(Any, _NoTimer)

    def _dismiss(self, reply: Reply = replies.CLOSING) -> None:
        if self.transport and not self.transport.is_closing():
            cast(asyncio.Transport, self.transport).write(self._unsent + bytes(reply))
        if transport := self._original_transport or self.transport:
            cast(asyncio.Transport, transport).abort()


class _NoHooks:
    def __dir__(self) -> list[str]:
        return []


class _NoTimer:
    @staticmethod
    def cancel() -> None:
        pass

"""Delivery to an SMTP or LMTP server, over connections that are used again.

Each recipient is offered as it arrives, so that the server's refusal reaches the sender and nobody
has to send a bounce. Whatever is wrong between us and the server becomes a 451.
"""

import asyncio
import logging
import ssl
import time
from collections.abc import Mapping

from rubricator.plugins.mail.delivery.base import Delivery, EnvelopeAddress, NextHop
from rubricator.plugins.mail.delivery.connection import COMMAND_SECONDS, Connection
from rubricator.plugins.mail.replies import (
    NEXT_HOP_LOST,
    NEXT_HOP_UNWILLING,
    NO_UTF8,
    Reply,
    passed_on,
)
from rubricator.plugins.net.address import Address

log = logging.getLogger(__name__)

#: The parameters that are passed on, each with the extension that the server must offer.
_EXTENSION_OF = {
    "BODY": "8BITMIME",
    "SMTPUTF8": "SMTPUTF8",
    "RET": "DSN",
    "ENVID": "DSN",
    "NOTIFY": "DSN",
    "ORCPT": "DSN",
}
#: "Bad sequence" and "log in or start TLS first" are about us, not about the message.
_OUR_FAULT = (503, 530)
_WARNING_INTERVAL = 10.0


class Relay(NextHop):
    def __init__(
        self, address: Address, hostname: str, *, lmtp: bool, tls: ssl.SSLContext | None
    ) -> None:
        self.address = address
        self.lmtp = lmtp
        # A guess until the server has said: most mail servers offer it, most mailbox servers not.
        self.takes_dsn = not lmtp
        self._greeting = f"{'LHLO' if lmtp else 'EHLO'} {hostname}"
        self._tls = tls
        self._connections: set[Connection] = set()
        self._idle: list[Connection] = []
        self._quiet_until = 0.0

    def begin(self, sender: EnvelopeAddress, origin: Mapping[str, str]) -> Delivery:
        return _RelayDelivery(self, sender, origin)

    async def problem(self) -> str | None:
        try:
            (await self.connect()).quit()
        except OSError as error:
            return _describe(error)
        return None

    async def watch(self) -> None:
        """Close late and idle connections."""
        while True:
            await asyncio.sleep(1)
            for connection in self._connections:
                connection.check_time(time.monotonic())
            self._connections = {each for each in self._connections if each.open}
            self._idle = [each for each in self._idle if each.open]

    def close(self) -> None:
        for connection in self._connections:
            connection.quit()

    def take_idle(self) -> Connection | None:
        return self._idle.pop() if self._idle else None

    def give_back(self, connection: Connection) -> None:
        if connection.reusable:
            self._idle.append(connection)
        else:
            connection.abandon("the sender left")

    def warn(self, problem: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _WARNING_INTERVAL
            log.warning("Cannot relay to %s, so senders must retry: %s", self.address, problem)

    async def connect(self) -> Connection:
        loop, address, connection = asyncio.get_running_loop(), self.address, Connection()
        try:
            async with asyncio.timeout(COMMAND_SECONDS):
                if address.path:
                    await loop.create_unix_connection(lambda: connection, address.path)
                else:
                    await loop.create_connection(lambda: connection, address.host, address.port)
                await self._greet(connection)
        except BaseException:
            connection.abandon("the greeting failed")
            raise
        self._connections.add(connection)
        self.takes_dsn = "DSN" in connection.extensions
        return connection

    async def _greet(self, connection: Connection) -> None:
        _expect_ok(connection, await connection.replies())
        if self._tls:
            _expect_ok(connection, await connection.exchange([self._greeting]))
            _expect_ok(connection, await connection.exchange(["STARTTLS"]))
            await connection.start_tls(self._tls, self.address.host or "localhost")
        offers = _expect_ok(connection, await connection.exchange([self._greeting]))
        for line in offers.text.upper().split("\n")[1:]:
            keyword, _, arguments = line.partition(" ")
            connection.extensions[keyword] = arguments


def _expect_ok(connection: Connection, replies: list[Reply]) -> Reply:
    [reply] = replies
    if not connection.open:
        raise ConnectionError(connection.problem)
    if not reply.ok:
        raise ConnectionError(f"the server said {str(reply)!r}")
    return reply


def _describe(error: OSError) -> str:
    return str(error) or "the server did not answer in time"


class _RelayDelivery(Delivery):
    """A slow sender may outlast the connection. The envelope is then offered again on a new one."""

    def __init__(self, relay: Relay, sender: EnvelopeAddress, origin: Mapping[str, str]) -> None:
        self._relay = relay
        self._sender = sender
        self._origin = origin
        self._recipients: list[EnvelopeAddress] = []
        self._connection: Connection | None = None
        #: Set once going on is pointless; it answers all that follows.
        self._failure: Reply | None = None

    async def add(self, recipient: EnvelopeAddress) -> Reply:
        reply = await self._ask(recipient)
        if reply.ok:
            self._recipients.append(recipient)
        return self._for_sender(reply)

    async def send(self, raw: bytes) -> list[Reply]:
        count = len(self._recipients)
        reply = await self._ask(None)
        if reply.code != 354 or not self._connection:
            return [self._for_sender(NEXT_HOP_LOST if reply.ok else reply)] * count
        connection = self._connection
        replies = await connection.send_message(raw, count if self._relay.lmtp else 1)
        connection.needs_reset = not all(reply.ok for reply in replies)
        if NEXT_HOP_LOST in replies:
            self._relay.warn(connection.problem)
        replies = [self._for_sender(reply) for reply in replies]
        return replies if self._relay.lmtp else replies * count

    def close(self) -> None:
        if self._connection:
            self._relay.give_back(self._connection)
            self._connection = None

    async def _ask(self, recipient: EnvelopeAddress | None) -> Reply:
        """Send RCPT, or DATA for None, on a connection that has the envelope so far."""
        if self._failure:
            return self._failure
        begun = self._connection is not None
        if used := self._connection or self._relay.take_idle():
            reply = await self._ask_on(used, recipient, begun)
            # The server may have closed it while it lay idle. No message was sent yet: try anew.
            if used.open:
                return reply
        try:
            if used and used.timed_out:
                raise ConnectionError(used.problem)
            fresh = await self._relay.connect()
        except OSError as error:
            self._relay.warn(_describe(error))
            self._failure = NEXT_HOP_LOST
            return self._failure
        reply = await self._ask_on(fresh, recipient, begun=False)
        if not fresh.open:
            self._relay.warn(fresh.problem)
            self._failure = reply if reply.code >= 400 else NEXT_HOP_LOST
        return self._failure or reply

    async def _ask_on(
        self, connection: Connection, recipient: EnvelopeAddress | None, begun: bool
    ) -> Reply:
        if recipient and self._lacks_utf8(connection, recipient):
            if not begun:
                self._connection = None
                self._relay.give_back(connection)
            return NO_UTF8
        self._connection = connection
        last = _command("RCPT TO", recipient, connection) if recipient else "DATA"
        return (
            (await connection.exchange([last]))[0] if begun else await self._begin(connection, last)
        )

    async def _begin(self, connection: Connection, last: str) -> Reply:
        opening = ["RSET"] * connection.needs_reset + self._xforward(connection)
        envelope = [_command("MAIL FROM", self._sender, connection)]
        envelope += [_command("RCPT TO", recipient, connection) for recipient in self._recipients]
        connection.needs_reset = True
        *replies, reply = await connection.exchange([*opening, *envelope, last])
        refusals = [each for each in replies[len(opening) :] if not each.ok]
        if refusals and self._recipients:
            # The sender was told that these recipients are good, and cannot be told otherwise now.
            connection.abandon(f"the server changed its mind: {refusals[0]}")
            return NEXT_HOP_LOST
        if refusals and connection.open:
            self._failure = refusals[0]
        return refusals[0] if refusals else reply

    def _lacks_utf8(self, connection: Connection, recipient: EnvelopeAddress) -> bool:
        """RFC 6531 3.2 forbids sending such addresses to a server that has not offered SMTPUTF8."""
        return (
            "SMTPUTF8" in self._sender.parameters
            and "SMTPUTF8" not in connection.extensions
            and not (self._sender.address + recipient.address).isascii()
        )

    def _xforward(self, connection: Connection) -> list[str]:
        names = connection.extensions.get("XFORWARD", "").split()
        pairs = [f"{name}={self._origin[name]}" for name in names if name in self._origin]
        command = " ".join(["XFORWARD", *pairs])
        # A command may have 512 bytes, and each value 255.
        return [command] if pairs and len(command) <= 510 else [f"XFORWARD {p}" for p in pairs]

    def _for_sender(self, reply: Reply) -> Reply:
        if reply.code in _OUR_FAULT or 300 <= reply.code < 400:
            self._relay.warn(f"the server said {str(reply)!r}")
            if self._connection:
                self._connection.abandon("the server is out of step")
            return NEXT_HOP_UNWILLING
        return passed_on(reply)


def _command(verb: str, path: EnvelopeAddress, connection: Connection) -> str:
    command = f"{verb}:<{path.address}>"
    for name, value in path.parameters.items():
        if _EXTENSION_OF.get(name) in connection.extensions:
            command += f" {name}={value}" if value else f" {name}"
    return command

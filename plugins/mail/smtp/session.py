"""The commands that carry mail: SMTP (RFC 5321), LMTP (RFC 2033), XFORWARD and PROXY.

Three hooks of aiosmtpd's are passed over for its `smtp_` methods. It refuses DSN parameters and
respells addresses before it calls those of MAIL and RCPT, and inspects EHLO's for each connection.
"""

import asyncio
import logging
import re
import time
from email.utils import formatdate
from functools import lru_cache

from aiosmtpd.proxy_protocol import AF, V2_CMD, ProxyData
from aiosmtpd.smtp import SMTP, syntax

from rubricator.plugins.mail import replies
from rubricator.plugins.mail.limits import MEGABYTE
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.mail.smtp.conversation import Conversation
from rubricator.plugins.mail.smtp.data import read_message
from rubricator.plugins.mail.smtp.syntax import XFORWARD, parse_path, parse_xforward
from rubricator.plugins.mail.smtp.transaction import SmtpSetup, Transaction
from rubricator.plugins.net.clients import Clients
from rubricator.plugins.net.peers import client_address, is_within, peer_address
from rubricator.policies.verdict import Verdict

log = logging.getLogger(__name__)

PROXY_HEADER_SECONDS = 10.0

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.:\[\]-]")
_VERBS = ("MAIL", "RCPT", "DATA", "RSET", "XFORWARD", "STARTTLS", "NOOP", "VRFY", "HELP", "QUIT")


class SmtpSession(Conversation):
    def __init__(self, setup: SmtpSetup, clients: Clients, socket: asyncio.Transport) -> None:
        self._setup = setup
        self._options = setup.options
        #: The address that connected, or the one that a load balancer vouches for.
        self._peer = peer_address(socket.get_extra_info("peername"))
        self._awaits_proxy = is_within(self._peer, self._options.proxy_from)
        self._helo = self._protocol = ""
        self._forwarded: dict[str, str] = {}
        self._transaction: Transaction | None = None
        super().__init__(
            clients,
            socket,
            hostname=setup.hostname,
            ident="ESMTP Rubricator",
            tls_context=setup.tls,
            enable_SMTPUTF8=True,
            proxy_protocol_timeout=PROXY_HEADER_SECONDS if self._awaits_proxy else None,
        )

    def __dir__(self) -> list[str]:
        """aiosmtpd finds commands and hooks with dir(), which would cost more than a message."""
        greetings = ("LHLO",) if self._options.lmtp else ("HELO", "EHLO")
        return ["handle_PROXY", "handle_RSET", *[f"smtp_{verb}" for verb in _VERBS + greetings]]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # This is called again after STARTTLS, which voids all that was said (RFC 3207 4.2).
        super().connection_made(transport)
        self._reset()
        self._helo = ""

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self._reset()
        if self._awaits_proxy and self.session and self.session.proxy_data is not None:
            log.warning("%s is in --proxy-from, but sent no valid PROXY header", self._peer)

    def eof_received(self) -> bool:
        # A balancer's health check may hang up before its header, which aiosmtpd would not catch.
        return not self._awaits_proxy and super().eof_received()

    def _reset_timeout(self, duration: float | None = None) -> None:
        # Private to aiosmtpd, whose new timer for each command costs about 30 µs a message.
        if not self._helo:
            super()._reset_timeout(duration)

    async def handle_PROXY(self, _: SMTP, __: object, ___: object, header: ProxyData) -> bool:
        self._awaits_proxy = False
        if header.command != V2_CMD.LOCAL and header.family in (AF.INET, AF.INET6):
            self._peer = client_address(str(header.src_addr))
        return True

    async def handle_RSET(self, *_: object) -> bytes:
        self._reset()
        return bytes(replies.OK)

    @syntax("HELO hostname")
    async def smtp_HELO(self, hostname: str | None) -> None:
        await self._greet(hostname, "SMTP", [])

    @syntax("EHLO hostname")
    async def smtp_EHLO(self, hostname: str | None) -> None:
        await self._greet(hostname, "ESMTP" + "S" * self.secure, self._extensions())

    @syntax("LHLO hostname")
    async def smtp_LHLO(self, hostname: str | None) -> None:
        await self._greet(hostname, "LMTP" + "S" * self.secure, self._extensions())

    async def _greet(self, name: str | None, protocol: str, offers: list[str]) -> None:
        if not name:
            return await self.push(bytes(replies.BAD_SYNTAX))
        self._reset()
        self._helo, self._protocol = _NOT_IN_A_NAME.sub("_", name[:255]), protocol
        await self.push(bytes(Reply(250, "\n".join([self.hostname, *offers]))))

    def _extensions(self) -> list[str]:
        offers = [f"SIZE {self._options.max_size * MEGABYTE}"]
        if self.tls_context and not self.secure:
            offers.append("STARTTLS")
        if self._setup.next_hop.takes_dsn:
            offers.append("DSN")
        if is_within(self._peer, self._options.xforward_from):
            offers.append(XFORWARD)
        return [*offers, "PIPELINING", "ENHANCEDSTATUSCODES", "8BITMIME", "SMTPUTF8"]

    def _reset(self) -> None:
        if self._transaction:
            self._transaction.close()
        self._transaction, self._forwarded = None, {}
        self.slot.end_message()

    @syntax("XFORWARD attribute=value ...")
    async def smtp_XFORWARD(self, arg: str | None) -> None:
        if not is_within(self._peer, self._options.xforward_from):
            return await self.answer(replies.NOT_TRUSTED)
        if self._transaction:
            return await self.answer(replies.IN_TRANSACTION)
        attributes = parse_xforward(arg)
        self._forwarded |= attributes or {}
        await self.answer(replies.OK if attributes else replies.BAD_SYNTAX)

    @syntax("MAIL FROM:<address> [parameters]")
    async def smtp_MAIL(self, arg: str | None) -> None:
        await self.answer(self._begin(arg))

    def _begin(self, arg: str | None) -> Reply:
        if not self._helo:
            return replies.NEED_GREETING
        if self._transaction:
            return replies.IN_TRANSACTION
        if self.clients.closing:
            self.dismiss()
            return replies.CLOSING
        if (sender := parse_path(arg, "FROM:")) is None:
            return replies.BAD_ADDRESS
        size = sender.parameters.get("SIZE", "")
        if size.isdecimal() and int(size) > self._options.max_size * MEGABYTE:
            return replies.TOO_LARGE
        if self._forwarded:
            origin, client = self._forwarded, client_address(self._forwarded.get("ADDR", ""))
        else:
            client = self._peer
            origin = {"ADDR": _literal(client) or "[UNAVAILABLE]", "HELO": self._helo}
        self._transaction = Transaction(self._setup, sender, client, origin)
        self.slot.mid_message = True
        return replies.SENDER_OK

    @syntax("RCPT TO:<address> [parameters]")
    async def smtp_RCPT(self, arg: str | None) -> None:
        if not self._transaction:
            return await self.answer(replies.NEED_MAIL)
        recipient = parse_path(arg, "TO:")
        if not (recipient and recipient.address):
            return await self.answer(replies.BAD_ADDRESS)
        self.slot.waiting = True
        try:
            reply = await self._transaction.add(recipient)
        except Exception:
            log.exception("A recipient could not be handled")
            reply = replies.TRY_LATER
        self.slot.waiting = False
        await self.answer(reply)

    @syntax("DATA")
    async def smtp_DATA(self, arg: str | None) -> None:
        transaction, slot = self._transaction, self.slot
        if not (transaction and transaction.recipients):
            return await self.answer(replies.NEED_RECIPIENT)
        await self.push(bytes(replies.START_DATA))
        self.unread[:0] = b"\r\n"
        raw = await read_message(self.reader, self._options.max_size * MEGABYTE, slot)
        count = len(transaction.recipients) if self._options.lmtp else 1
        slot.waiting = True
        try:
            if isinstance(raw, Reply):
                answers = [raw] * count
            else:
                answers = await transaction.finish(raw, self._trace)
        except Exception:
            log.exception("A message could not be handled, so its sender must retry")
            answers = [replies.TRY_LATER] * count
        self._reset()
        self.commands = 0
        await self.push(b"".join(map(bytes, answers)))
        if self.unread:
            # A client that sends message after message without waiting must not keep the loop.
            await asyncio.sleep(0)

    def _trace(self, verdict: Verdict) -> bytes:
        """RFC 5321 4.4. It names no recipient, who may be a blind copy's."""
        return (
            f"Received: from {self._helo} ([{_literal(self._peer)}])\r\n"
            f"\tby {self.hostname} (Rubricator) with {self._protocol} id {verdict.reference};\r\n"
            f"\t{_date(int(time.time()))}\r\n"
        ).encode()


def _literal(address: str) -> str:
    return f"IPv6:{address}" if ":" in address else address


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, localtime=True)

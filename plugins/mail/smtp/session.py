"""The commands that carry mail: SMTP (RFC 5321), LMTP (RFC 2033), XFORWARD and PROXY."""

import asyncio
import logging
import re
import ssl
import time
from email.utils import formatdate
from functools import lru_cache
from typing import cast

from aiosmtpd.proxy_protocol import AF, V2_CMD, get_proxy
from aiosmtpd.smtp import syntax

from rubricator.plugins.mail import replies
from rubricator.plugins.mail.limits import MEGABYTE
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.mail.smtp.conversation import Conversation
from rubricator.plugins.mail.smtp.data import read_message
from rubricator.plugins.mail.smtp.syntax import XFORWARD, parse_path, parse_xforward
from rubricator.plugins.mail.smtp.transaction import SmtpSetup, Transaction
from rubricator.plugins.net.clients import Clients, ClientSlot
from rubricator.plugins.net.peers import client_address, is_within, peer_address
from rubricator.policies.verdict import Verdict

log = logging.getLogger(__name__)

PROXY_HEADER_SECONDS = 10.0

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.:\[\]-]")


class Session(Conversation):
    verbs = (*Conversation.verbs, "MAIL", "RCPT", "DATA", "RSET", "XFORWARD")

    def __init__(
        self, setup: SmtpSetup, clients: Clients, hostname: str, tls: ssl.SSLContext | None
    ):
        super().__init__(clients, hostname, tls)
        self._setup = setup
        self._options = setup.options
        #: The address that connected, or the one that a load balancer vouches for.
        self._peer = ""
        self._forwarded: dict[str, str] = {}
        self._transaction: Transaction | None = None
        self._protocol = ""

    async def _handle_client(self) -> None:
        self._peer = peer_address(self._writer.get_extra_info("peername"))
        try:
            if not is_within(self._peer, self._options.proxy_from) or await self._read_proxy():
                await super()._handle_client()
        finally:
            self._set_rset_state()
            self._writer.close()

    async def _read_proxy(self) -> bool:
        try:
            async with asyncio.timeout(PROXY_HEADER_SECONDS):
                header = await get_proxy(self._reader)
        except (OSError, asyncio.IncompleteReadError):
            return False
        if not header.valid:
            log.warning("%s is in --proxy-from, but sent no valid PROXY header", self._peer)
        elif header.command != V2_CMD.LOCAL and header.family in (AF.INET, AF.INET6):
            self._peer = client_address(str(header.src_addr))
        return header.valid

    def _set_rset_state(self) -> None:
        if self._transaction:
            self._transaction.close()
        self._transaction, self._forwarded = None, {}
        if self.slot:
            self.slot.end_message()

    @property
    def _helo(self) -> str | None:
        # STARTTLS makes a new session, which has not been greeted.
        return self.session.host_name if self.session else None

    async def _greet(self, name: str | None, protocol: str) -> None:
        if not (name and self.session):
            return await self.push(bytes(replies.BAD_SYNTAX))
        self._set_rset_state()
        self.session.host_name = _NOT_IN_A_NAME.sub("_", name[:255])
        extended = protocol != "SMTP"
        self._protocol = protocol + "S" * bool(extended and self._tls_protocol)
        lines = [self.hostname, *self._extensions()] if extended else [self.hostname]
        await self.push(bytes(Reply(250, "\n".join(lines))))

    def _extensions(self) -> list[str]:
        offers = [f"SIZE {self._options.max_size * MEGABYTE}"]
        if self.tls_context and not self._tls_protocol:
            offers.append("STARTTLS")
        if self._setup.next_hop.takes_dsn:
            offers.append("DSN")
        if is_within(self._peer, self._options.xforward_from):
            offers.append(XFORWARD)
        return [*offers, "PIPELINING", "ENHANCEDSTATUSCODES", "8BITMIME", "SMTPUTF8"]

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
            self._dismiss()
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
        cast(ClientSlot, self.slot).mid_message = True
        return replies.SENDER_OK

    @syntax("RCPT TO:<address> [parameters]")
    async def smtp_RCPT(self, arg: str | None) -> None:
        if not self._transaction:
            return await self.answer(replies.NEED_MAIL)
        recipient = parse_path(arg, "TO:")
        if not (recipient and recipient.address):
            return await self.answer(replies.BAD_ADDRESS)
        slot = cast(ClientSlot, self.slot)
        slot.waiting = True
        try:
            reply = await self._transaction.add(recipient)
        except Exception:
            log.exception("A recipient could not be handled")
            reply = replies.TRY_LATER
        slot.waiting = False
        await self.answer(reply)

    @syntax("RSET")
    async def smtp_RSET(self, arg: str | None) -> None:
        self._set_rset_state()
        await self.answer(replies.OK)

    @syntax("DATA")
    async def smtp_DATA(self, arg: str | None) -> None:
        transaction, slot = self._transaction, cast(ClientSlot, self.slot)
        if not (transaction and transaction.recipients):
            return await self.answer(replies.NEED_RECIPIENT)
        await self.push(bytes(replies.START_DATA))
        self.unread[:0] = b"\r\n"
        raw = await read_message(self._reader, self._options.max_size * MEGABYTE, slot)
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
        self._set_rset_state()
        self.commands = 0
        slot.hear()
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


class SmtpSession(Session):
    verbs = (*Session.verbs, "HELO", "EHLO")

    @syntax("HELO hostname")
    async def smtp_HELO(self, hostname: str | None) -> None:
        await self._greet(hostname, "SMTP")

    @syntax("EHLO hostname")
    async def smtp_EHLO(self, hostname: str | None) -> None:
        await self._greet(hostname, "ESMTP")


class LmtpSession(Session):
    verbs = (*Session.verbs, "LHLO")

    @syntax("LHLO hostname")
    async def smtp_LHLO(self, hostname: str | None) -> None:
        await self._greet(hostname, "LMTP")


def _literal(address: str) -> str:
    return f"IPv6:{address}" if ":" in address else address


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return formatdate(second, localtime=True)

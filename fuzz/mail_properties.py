"""What must hold of the mail protocols whatever a peer sends. The fuzzer and a test share these.

The judge is a stand-in that tags everything: reading and classifying have a fuzzer of their own.
"""

import asyncio
import logging
import re
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from ipaddress import ip_network
from types import SimpleNamespace
from typing import Any

from rubricator.plugins.mail import replies
from rubricator.plugins.mail.delivery.base import Delivery, EnvelopeAddress, NextHop
from rubricator.plugins.mail.delivery.connection import Connection
from rubricator.plugins.mail.lines import as_message
from rubricator.plugins.mail.milter import packets
from rubricator.plugins.mail.milter.session import MilterSession
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.mail.smtp.conversation import Acceptor
from rubricator.plugins.mail.smtp.session import SmtpSession
from rubricator.plugins.mail.smtp.syntax import Domains
from rubricator.plugins.mail.smtp.transaction import SmtpSetup
from rubricator.plugins.mail.spamd.request import RequestError, read_request
from rubricator.plugins.mail.spamd.response import response
from rubricator.plugins.mail.stamping import Stamp
from rubricator.plugins.net.clients import Clients, ClientSlot
from rubricator.plugins.settings.mail import MilterOptions, SmtpOptions
from rubricator.policies.verdict import Action, Verdict

_VERDICT = Verdict(Action.TAG, topics=("spam",), reference="r1", subject_tag="[é]")
_REPLIES = re.compile(rb"(?:[2-5]\d\d[ -][ -~]*\r\n)*")
_HEADERS = "Subject:|X-Spam-Flag:|x-rubricator-a|From |=?utf-8?q?|?=|\r\n|\r\n|\n|\r|\t| |:|.|a"


class _Outbox(NextHop, Delivery):
    """Checks what would be sent to the next hop."""

    def begin(self, sender: EnvelopeAddress, origin: Mapping[str, str]) -> Delivery:
        _check_words(sender.address, *sender.parameters.values(), *origin.values())
        return self

    async def add(self, recipient: EnvelopeAddress) -> Reply:
        _check_words(recipient.address, *recipient.parameters.values())
        return replies.RECIPIENT_OK

    async def send(self, raw: bytes) -> list[Reply]:
        _check_stamped(raw)
        return [replies.OK]

    def close(self) -> None:
        pass

    async def problem(self) -> None:
        pass


def _check_words(*words: str) -> None:
    assert not re.search(rb"[\x00-\x1f]", "".join(words).encode())


def _check_stamped(raw: bytes) -> None:
    assert raw.endswith(b"\r\n") and raw.count(b"\r") == raw.count(b"\n") == raw.count(b"\r\n")
    head = b"\n" + raw.partition(b"\r\n\r\n")[0].lower()
    assert len(re.findall(rb"\n(?:x-rubricator-[^\s:]*|x-spam-flag)[ \t]*:", head)) == 4


class _Faults(logging.Handler):
    """The front ends turn an exception into a 451 and a line in the log."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.seen: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.seen.append(self.format(record))


async def _run(size: int, function: Callable[..., object], *arguments: object) -> object:
    return function(*arguments)


_POLICY = SimpleNamespace(settings=SimpleNamespace(shadow=False))
_JUDGE = SimpleNamespace(
    run=_run,
    policy=_POLICY,
    mail=lambda *_: _VERDICT,
    mail_each=lambda _, context: [(_VERDICT, frozenset(context.recipients))],
    audience=lambda _: 0,
)
_RUNTIME: Any = SimpleNamespace(judge=_JUDGE)


def _converse(protocol: Callable[[], asyncio.BaseProtocol], data: bytes) -> bytes:
    async def converse() -> bytes:
        loop, heard = asyncio.get_running_loop(), b""
        ours, theirs = socket.socketpair()
        with ours, suppress(ConnectionResetError):
            ours.setblocking(False)
            ours.sendall(data)
            ours.shutdown(socket.SHUT_WR)
            await loop.connect_accepted_socket(protocol, theirs)
            while piece := await loop.sock_recv(ours, 1 << 16):
                heard += piece
        return heard

    logging.root.addHandler(faults := _Faults())
    try:
        heard = asyncio.run(converse())
    finally:
        logging.root.removeHandler(faults)
    assert not faults.seen, faults.seen[0]
    return heard


def check_smtp(data: bytes) -> None:
    options = SmtpOptions(xforward_from=(ip_network("127.0.0.1"),))
    setup = SmtpSetup(options, _RUNTIME, _Outbox(), Domains(["example.org"]), {}, "us", None)
    session = partial(SmtpSession, setup, Clients(1))
    heard = _converse(partial(Acceptor, session), b"EHLO a\r\n" + data)
    assert _REPLIES.fullmatch(heard), heard


def check_stamp(data: bytes) -> None:
    _check_stamped(Stamp(_VERDICT).on(as_message(data)))


def check_next_hop(data: bytes) -> None:
    async def listen() -> None:
        connection = Connection()
        connection.connection_made(_transport)
        connection.data_received(data)
        connection.connection_lost(None)
        [reply] = await connection.replies()
        assert _REPLIES.fullmatch(bytes(replies.passed_on(reply)))

    _transport: Any = SimpleNamespace(abort=lambda: None)
    asyncio.run(listen())


def check_milter(data: bytes) -> None:
    """A bar stands for the start of a packet, since a fuzzer seldom gets a length right."""

    async def attend(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, slot: ClientSlot
    ) -> None:
        await MilterSession(MilterOptions(), _RUNTIME, slot).run(reader, writer)

    *framed, rest = data.split(b"|")
    wire = b"".join(packets.packet(each[:1], each[1:]) for each in framed if each) + rest
    assert packets.split_packets(_converse(Clients(1).streams(attend, ()), wire))[1] == b""


def check_spamd(data: bytes) -> None:
    async def attend(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, slot: ClientSlot
    ) -> None:
        with suppress(RequestError):
            request = await read_request(reader, slot)
            "".join([request.context().sender, *request.context().recipients]).encode()
            writer.write(response(request, Stamp(_VERDICT)))

    head, _, body = _converse(Clients(1).streams(attend, ()), data).partition(b"\r\n\r\n")
    assert all(int(length) == len(body) for length in re.findall(rb"length: (\d+)", head))


#: Each check, with the pieces from which its inputs are likely to be made.
TARGETS: dict[str, tuple[Callable[[bytes], None], list[str]]] = {
    "smtp": (
        check_smtp,
        (
            "MAIL FROM:<a@b>\r\nRCPT TO:<a@example.org>\r\nDATA\r\n|\r\n.\r\n|MAIL FROM:<|RCPT TO:<"
            '|@example.org|>| SIZE=|"|\\|é|XFORWARD ADDR=|RSET|HELP|VRFY |HELO |' + _HEADERS
        ).split("|"),
    ),
    "stamp": (check_stamp, _HEADERS.split("|")),
    "next-hop": (check_next_hop, ["250", "421", "-", " ", "2.0.0 ", "é", "\r", "\n", "\r\n"]),
    "milter": (
        check_milter,
        ["|M<a>\0|R<b>\0|", "|LSubject\0", "|LX-Spam-Flag\0", "|E|", "|O" + "\xff" * 6, "\0", "é"]
        + [f"|{command}" for command in "ABCDKLMR"],
    ),
    "spamd": (
        check_spamd,
        (
            "PROCESS SPAMC/1.5\r\n\r\n|HEADERS SPAMC/1.2\r\n|REPORT SPAMC/1.5\r\n|Content-length: "
            "|9|Compress: zlib\r\n|User: |\nX-Envelope-To: |Return-Path: <|>|" + _HEADERS
        ).split("|"),
    ),
}

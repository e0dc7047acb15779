"""One mail server's connection to the milter: commands in, replies out."""

import asyncio
import logging
from collections.abc import Container
from dataclasses import replace

from rubricator.classifier.reading.mail.addresses import bare_address, split_address, unquoted
from rubricator.plugins.judge.judge import Ruling
from rubricator.plugins.mail import replies
from rubricator.plugins.mail.delivery.base import EnvelopeAddress, kept_envelope
from rubricator.plugins.mail.limits import MAX_MESSAGE_BYTES, MAX_RECIPIENTS
from rubricator.plugins.mail.lines import as_message
from rubricator.plugins.mail.milter import packets
from rubricator.plugins.mail.milter.message import MilterMessage
from rubricator.plugins.mail.milter.packets import MilterError, Permissions, packet
from rubricator.plugins.mail.quarantine.holding import hold
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.mail.stamping import Stamp
from rubricator.plugins.net.clients import PIECE_BYTES, ClientSlot
from rubricator.plugins.net.peers import client_address
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.mail import MilterOptions
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Action, Verdict

log = logging.getLogger(__name__)

_CONTINUE = packet(packets.CONTINUE)
_NEEDED = Permissions.ADD_HEADERS | Permissions.CHANGE_HEADERS | Permissions.HOLD
#: Roughly what Python needs to keep a header, however short it is.
_HEADER_OVERHEAD = 150


class MilterSession:
    def __init__(self, options: MilterOptions, runtime: Runtime, slot: ClientSlot) -> None:
        self._options = options
        self._runtime = runtime
        self._slot = slot
        self._version = 0
        #: The commands for which the server awaits no reply.
        self._unanswered: set[bytes] = set()
        self._can_delete = False
        #: Those that came with the latest MAIL or RCPT.
        self._macros: dict[str, str] = {}
        self._client = ""
        self._is_local = False
        self._user = ""
        self._message: MilterMessage | None = None

    async def run(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        rest = b""
        try:
            while data := await reader.read(4 * PIECE_BYTES):
                commands, rest = packets.split_packets(rest + data)
                for command, argument in commands:
                    if command == packets.QUIT:
                        return
                    if command == packets.END:
                        writer.write(await self._end(argument))
                        await asyncio.sleep(0)
                    elif (reply := self._take(command, argument)) is not None:
                        writer.write(reply)
                if commands:
                    self._slot.hear()
                await writer.drain()
        except MilterError as error:
            log.warning("Hung up on a milter client: %s", error)

    def _take(self, command: bytes, data: bytes) -> bytes | None:
        """Any command but the end of a message. None where the protocol has no reply."""
        match command:
            case packets.HEADER:
                name, _, value = data.removesuffix(b"\0").partition(b"\0")
                if self._count_bytes(len(data) + _HEADER_OVERHEAD):
                    self._current.headers.append((name, value))
            case packets.BODY:
                if self._count_bytes(len(data)):
                    self._current.body.write(data)
            case packets.MACROS:
                if data.startswith((packets.MAIL, packets.RECIPIENT)):
                    words = packets.strings(data[1:])
                    self._macros = dict(zip(words[::2], words[1::2], strict=False))
                return None
            case packets.OPTIONS:
                return self._negotiate(data)
            case packets.CONNECT:
                self._connect(data)
            case packets.MAIL:
                self._user = self._macros.get("{auth_authen}", "")
                self._message = MilterMessage(self._address(data, "{mail_addr}"))
                self._slot.mid_message = True
            case packets.RECIPIENT:
                return self._add(self._address(data, "{rcpt_addr}"), packets.strings(data)[0])
            case packets.ABORT | packets.NEW_CLIENT:
                self._end_message()
                return None
            case packets.HELO | packets.END_OF_HEADERS | packets.DATA | packets.UNKNOWN:
                pass
            case _:
                raise MilterError(f"it sent the unknown command {command!r}")
        return None if command in self._unanswered else _CONTINUE

    def _negotiate(self, data: bytes) -> bytes:
        version, permissions, steps = packets.read_options(data)
        if version < packets.OLDEST_VERSION or permissions & _NEEDED != _NEEDED:
            raise MilterError("it does not let a milter change headers and hold mail")
        self._version = min(version, packets.VERSION)
        self._unanswered = {command for command, flag in packets.NO_REPLY.items() if steps & flag}
        wanted = packets.LEAVE_OUT | sum(packets.NO_REPLY.values())
        deleting = permissions & Permissions.DELETE_RECIPIENTS
        self._can_delete = bool(deleting)
        return packets.options_packet(self._version, _NEEDED | deleting, steps & wanted)

    def _connect(self, data: bytes) -> None:
        # The client's name, then a letter for the address family, a port and the address.
        _, _, rest = data.partition(b"\0")
        self._client = client_address(packets.strings(rest[3:])[0])
        # Postfix makes up a client with port 0 for mail from the sendmail command.
        self._is_local = rest[1:3] in (b"", b"\0\0")

    @property
    def _current(self) -> MilterMessage:
        if self._message is None:
            raise MilterError("it sent part of a message before MAIL")
        return self._message

    @property
    def _is_server(self) -> bool:
        """Only a mail server comes back for a recipient that was put off."""
        return not (self._user or self._is_local)

    def _address(self, data: bytes, macro: str) -> EnvelopeAddress:
        """As written or, if that has a route or no domain, as the server reads it."""
        path, *words = packets.strings(data)
        address, resolved = bare_address(path), self._macros.pop(macro, "")
        local, domain = split_address(unquoted(address))
        if address and "@" in resolved and (not domain or any(mark in local for mark in "@%!")):
            address = resolved
        return EnvelopeAddress.of(address, words)

    def _add(self, recipient: EnvelopeAddress, path: str) -> bytes:
        message = self._current
        if self._is_server:
            audience = self._runtime.judge.audience(self._context([recipient]))
            if message.recipients and audience != message.audience:
                return _reply_packet(replies.OTHER_POLICY)
            if len(message.recipients) >= MAX_RECIPIENTS:
                return _reply_packet(replies.TOO_MANY_RECIPIENTS)
            message.audience = audience
        if self._count_bytes(len(path) + _HEADER_OVERHEAD):
            message.recipients.append(recipient)
            message.paths.append((recipient.address, path))
        return _CONTINUE

    def _count_bytes(self, more: int) -> bool:
        """Returns whether they may be kept."""
        message = self._current
        message.size += more
        if message.size <= PIECE_BYTES or message.refusal:
            return not message.refusal
        if message.size > MAX_MESSAGE_BYTES:
            message.refusal = replies.TOO_LARGE
        elif self._slot.reserve(message.size):
            return True
        else:
            message.refusal = replies.TOO_BUSY
        message.headers.clear()
        message.body.close()
        self._slot.release()
        return False

    def _end_message(self) -> None:
        self._message, self._user, self._macros = None, "", {}
        self._slot.end_message()

    def _context(self, recipients: list[EnvelopeAddress]) -> Context:
        return Context(
            Channel.MAIL,
            client=self._client,
            user=self._user,
            sender=self._current.sender.address,
            recipients=tuple([recipient.address for recipient in recipients]),
        )

    async def _end(self, last_chunk: bytes) -> bytes:
        self._take(packets.BODY, last_chunk)
        message = self._current
        self._slot.waiting = True
        try:
            return _reply_packet(message.refusal) if message.refusal else await self._act(message)
        except Exception:
            log.exception("A message could not be handled, so its sender must retry")
            return _reply_packet(replies.TRY_LATER)
        finally:
            self._end_message()

    def _judge(self, message: MilterMessage, context: Context) -> tuple[Verdict, list[Ruling]]:
        """The verdict on the server's one copy, and those on recipients to be taken off it."""
        judge = self._runtime.judge
        if not (self._is_server and self._can_delete and len(context.recipients) > 1):
            return judge.mail(message.raw(), context), []
        # They were alike at RCPT, but a rule on the From address may part them.
        rulings = judge.mail_each(message.raw(), context)
        if rulings[0][0].blocks:
            return rulings[0][0], []
        kept = sum(verdict.action in (Action.ALLOW, Action.TAG) for verdict, _ in rulings) or 1
        return rulings[kept - 1][0], rulings[kept:]

    async def _act(self, message: MilterMessage) -> bytes:
        judge, context = self._runtime.judge, self._context(message.recipients)
        verdict, apart = await judge.run(message.size, self._judge, message, context)
        if verdict.blocks:
            return _reply_packet(replies.refusal(verdict))
        deleted = frozenset[str]().union(*(names for _, names in apart))
        held = verdict.action is Action.QUARANTINE
        if discards := held and self._options.keep:
            apart.append((verdict, frozenset(context.recipients) - deleted))
        for theirs, names in apart:
            if not (reply := await self._hold(message, theirs, names)).ok:
                return _reply_packet(reply)
        if discards:
            return packet(packets.DISCARD)
        stamp = Stamp(verdict, judge.policy.settings.shadow, held)
        can_insert = self._version > packets.OLDEST_VERSION
        edits = await judge.run(message.size, lambda: message.edits(stamp, can_insert=can_insert))
        if held:
            edits += packet(packets.HOLD, b"Rubricator reference %b\0" % verdict.reference.encode())
        return message.deletions(deleted) + edits + _CONTINUE

    async def _hold(self, message: MilterMessage, verdict: Verdict, names: Container[str]) -> Reply:
        verdict = replace(verdict, action=Action.QUARANTINE)
        stamp = Stamp(verdict, held=True)
        raw = await self._runtime.judge.run(
            message.size, lambda: stamp.on(as_message(message.raw()))
        )
        recipients = [each for each in message.recipients if each.address in names]
        envelope = kept_envelope(message.sender, recipients, {})
        context = self._context(recipients)
        return await hold(self._runtime.store, raw, verdict, context, envelope, {})


def _reply_packet(reply: Reply) -> bytes:
    # The server reads the text as a format.
    return packet(packets.REPLY, str(reply).replace("%", "%%").encode() + b"\0")

"""One mail server's connection to the milter: commands in, replies out."""

import asyncio
import logging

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
from rubricator.policies.verdict import Action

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
                if data.startswith(packets.MAIL):
                    words = packets.strings(data[1:])
                    macros = dict(zip(words[::2], words[1::2], strict=False))
                    self._user = macros.get("{auth_authen}", "")
                return None
            case packets.OPTIONS:
                return self._negotiate(data)
            case packets.CONNECT:
                self._connect(data)
            case packets.MAIL:
                self._message = MilterMessage(_envelope_address(data))
                self._slot.mid_message = True
            case packets.RECIPIENT:
                return self._add(_envelope_address(data))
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
        return packets.options_packet(self._version, _NEEDED, steps & wanted)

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

    def _add(self, recipient: EnvelopeAddress) -> bytes:
        message = self._current
        # Only a mail server comes back for a recipient that was put off. For a user's own program,
        # the strictest of the recipients' verdicts holds.
        if not (self._user or self._is_local):
            audience = self._runtime.judge.audience(self._context([recipient]))
            if message.recipients and audience != message.audience:
                return _reply_packet(replies.OTHER_POLICY)
            if len(message.recipients) >= MAX_RECIPIENTS:
                return _reply_packet(replies.TOO_MANY_RECIPIENTS)
            message.audience = audience
        if self._count_bytes(len(recipient.address) + _HEADER_OVERHEAD):
            message.recipients.append(recipient)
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
        self._message, self._user = None, ""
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

    async def _act(self, message: MilterMessage) -> bytes:
        judge, context = self._runtime.judge, self._context(message.recipients)
        verdict = await judge.run(message.size, lambda: judge.mail(message.raw(), context))
        if verdict.blocks:
            return _reply_packet(replies.refusal(verdict))
        stamp = Stamp(verdict, judge.policy.settings.shadow)
        held = verdict.action is Action.QUARANTINE
        if held and self._options.keep:
            raw = await judge.run(message.size, lambda: stamp.on(as_message(message.raw())))
            envelope = kept_envelope(message.sender, message.recipients, {})
            reply = await hold(self._runtime.store, raw, verdict, context, envelope, {})
            return packet(packets.DISCARD) if reply.ok else _reply_packet(reply)
        can_insert = self._version > packets.OLDEST_VERSION
        edits = await judge.run(message.size, lambda: message.edits(stamp, can_insert=can_insert))
        if held:
            edits += packet(packets.HOLD, b"Rubricator reference %b\0" % verdict.reference.encode())
        return edits + _CONTINUE


def _envelope_address(data: bytes) -> EnvelopeAddress:
    path, *words = packets.strings(data)
    return EnvelopeAddress.of(path.strip().removeprefix("<").removesuffix(">"), words)


def _reply_packet(reply: Reply) -> bytes:
    # The server reads the text as a format.
    return packet(packets.REPLY, str(reply).replace("%", "%%").encode() + b"\0")

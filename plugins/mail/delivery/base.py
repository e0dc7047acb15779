"""What every next hop does. It answers with replies, not exceptions: a failure is a 4xx."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from rubricator.plugins.mail.lines import as_message
from rubricator.plugins.mail.replies import Reply


class EnvelopeAddress(NamedTuple):
    """A sender or a recipient. The null sender's address is empty."""

    address: str
    #: ESMTP parameters by upper-case name; a bare keyword has the empty value.
    parameters: Mapping[str, str] = {}

    @classmethod
    def of(cls, address: str, words: Iterable[str]) -> "EnvelopeAddress":
        pairs = (word.partition("=") for word in words if word)
        return cls(address, {name.upper(): value for name, _, value in pairs})


class Delivery(ABC):
    """One message on its way to the next hop."""

    @abstractmethod
    async def add(self, recipient: EnvelopeAddress) -> Reply: ...

    @abstractmethod
    async def send(self, raw: bytes) -> list[Reply]:
        """Hand on a message with CRLF line ends. There is a reply for each recipient accepted."""

    @abstractmethod
    def close(self) -> None: ...

    async def send_to(self, recipients: Sequence[EnvelopeAddress], raw: bytes) -> list[Reply]:
        """Add the recipients and send. There is a reply for each, accepted or not."""
        replies = [await self.add(recipient) for recipient in recipients]
        sent = iter(await self.send(raw) if any(reply.ok for reply in replies) else ())
        return [next(sent) if reply.ok else reply for reply in replies]


class NextHop(ABC):
    #: Whether DSN parameters (RFC 3461) will be acted on.
    takes_dsn = False

    @abstractmethod
    def begin(self, sender: EnvelopeAddress, origin: Mapping[str, str]) -> Delivery:
        """`origin` describes the real client, in XFORWARD's attributes."""

    @abstractmethod
    async def problem(self) -> str | None:
        """What keeps mail from being handed on, if anything does."""

    async def deliver(
        self, sender: str, recipients: Sequence[str], raw: bytes, envelope: Mapping[str, Any]
    ) -> dict[str, Reply]:
        """Hand on a message that was kept, and return the recipients who did not get it."""
        source = EnvelopeAddress(sender, envelope.get("sender", {}))
        parameters = envelope.get("recipients", {})
        each = [EnvelopeAddress(to, parameters.get(to, {})) for to in dict.fromkeys(recipients)]
        with closing(self.begin(source, envelope.get("origin", {}))) as delivery:
            replies = await delivery.send_to(each, as_message(raw))
        return {to.address: reply for to, reply in zip(each, replies, strict=True) if not reply.ok}


def kept_envelope(
    sender: EnvelopeAddress, recipients: Sequence[EnvelopeAddress], origin: Mapping[str, str]
) -> dict[str, Any]:
    """The `envelope` that `NextHop.deliver` reads, as JSON values."""
    return {
        "sender": dict(sender.parameters),
        "recipients": {recipient.address: dict(recipient.parameters) for recipient in recipients},
        "origin": dict(origin),
    }

"""A message as a mail server shows it to a milter, and the edits that put our stamp on it."""

from collections import Counter
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from io import BytesIO

from rubricator.plugins.mail.delivery.base import EnvelopeAddress
from rubricator.plugins.mail.milter import packets
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.mail.stamping import Stamp


@dataclass
class MilterMessage:
    sender: EnvelopeAddress
    recipients: list[EnvelopeAddress] = field(default_factory=list)
    #: Each recipient's address, and the path by which the server knows it.
    paths: list[tuple[str, str]] = field(default_factory=list)
    audience: Hashable = None
    headers: list[tuple[bytes, bytes]] = field(default_factory=list)
    body: BytesIO = field(default_factory=BytesIO)
    size: int = 0
    #: Why its content was dropped.
    refusal: Reply | None = None

    def raw(self) -> bytes:
        """Folded headers have bare LF, as the server sent them."""
        head = [b"%b: %b\r\n" % each for each in self.headers]
        return b"".join([*head, b"\r\n", self.body.getvalue()])

    def deletions(self, addresses: Container[str]) -> bytes:
        return b"".join(
            packets.packet(packets.DELETE_RECIPIENT, path.encode() + b"\0")
            for address, path in self.paths
            if address in addresses
        )

    def edits(self, stamp: Stamp, *, can_insert: bool) -> bytes:
        changes, fields = [], stamp.fields()
        seen: Counter[bytes] = Counter()
        for name, value in self.headers:
            key = name.lower()
            if key != b"subject" and not key.startswith(b"x-"):
                continue
            seen[key] += 1
            if key == b"subject" and stamp.tag:
                new = stamp.subject(value, b"\n")
            elif stamp.removes(key, value):
                new = b""
            else:
                continue
            changes.append(packets.header_packet(packets.CHANGE_HEADER, seen[key], name, new))
        if stamp.tag and not seen[b"subject"]:
            fields.append((b"Subject", stamp.subject(b"", b"\n")))
        # A header is named by its place among its namesakes, so the last is changed first.
        changes.reverse()
        code = packets.INSERT_HEADER if can_insert else packets.ADD_HEADER
        for place, (name, value) in enumerate(fields):
            changes.append(packets.header_packet(code, place if can_insert else None, name, value))
        return b"".join(changes)

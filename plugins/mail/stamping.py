"""The headers that carry a verdict, for every mail front end.

A message is never parsed and written out again, which would break DKIM signatures. Our headers go
in front of its bytes, and the only ones taken out are those that would pass for ours. Another
filter's `X-Spam-Flag: YES` stays: its spam is still spam, and no sender gains by forging it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.header import Header

from rubricator.classifier.reading.mail.head import REST_OF_FIELD, head_size
from rubricator.classifier.reading.mail.headers import decode_words
from rubricator.plugins.net.clients import PIECE_BYTES
from rubricator.policies.verdict import Action, Verdict

#: RFC 5322 2.1.1.
MAX_LINE = 998
#: A message should have one. Mail programs differ on which of several they show.
MAX_SUBJECTS = 100

_NEXT_FIELD = re.compile(rb"\n[^ \t]")
_SUBJECT = re.compile(rb"(\nsubject[ \t]*:)(" + REST_OF_FIELD + rb")", re.IGNORECASE)
_OUR_NAMES = rb"x-rubricator-[^\s:]*[ \t]*:"
_FLAG_NAME = rb"x-spam-flag[ \t]*:"
_NOT_RAISED = rb"(?!(?:[ \t]|\r?\n[ \t]){0,100}(?:yes|true)\b)"
_OURS, _OURS_OR_LOWERED_FLAG, _OURS_OR_ANY_FLAG = (
    re.compile(rb"\n(?:%b)%b" % (b"|".join([_OUR_NAMES, *flag]), REST_OF_FIELD), re.IGNORECASE)
    for flag in ([], [_FLAG_NAME + _NOT_RAISED], [_FLAG_NAME])
)
_FLAG_IN_STAMP = re.compile(
    rb"(\nX-Rubricator-Reference: \w+\r\n(?:X-Rubricator-Scan: \w+\r\n)?)X-Spam-Flag: YES\r\n"
)
#: First lines that would not stay apart from our headers, or would end the header section.
_STRAY_LINE = re.compile(rb"[ \t]|>?From [^:]")


@dataclass(frozen=True, slots=True)
class Stamp:
    verdict: Verdict
    #: The whole policy is on trial. Another filter's X-Spam-Flag then stays, whatever it says.
    shadow: bool = False
    #: The message is to be held. Whoever releases it wants it read, so it gets no flag or tag.
    held: bool = False

    @property
    def flags(self) -> bool:
        return self.verdict.spam and not self.held

    @property
    def tag(self) -> str:
        return "" if self.held else self.verdict.subject_tag

    def fields(self) -> list[tuple[bytes, bytes]]:
        verdict = self.verdict
        fields = [(b"X-Rubricator-Action", verdict.action.encode())]
        if verdict.topics or verdict.action is not Action.ALLOW:
            fields.append((b"X-Rubricator-Topics", _as_value(", ".join(verdict.topics))))
        fields.append((b"X-Rubricator-Reference", verdict.reference.encode()))
        if shortfall := verdict.shortfall:
            fields.append((b"X-Rubricator-Scan", shortfall.encode()))
        if self.flags:
            fields.append((b"X-Spam-Flag", b"YES"))
        return fields

    def removes(self, name: bytes, value: bytes) -> bool:
        return self._forged.match(b"\n%b:%b" % (name, value)) is not None

    def subject(self, value: bytes, line_end: bytes) -> bytes:
        """A Subject's value with the tag in front of it, once."""
        tag, old = self.tag.strip(), value.lstrip(b" \t\r\n")
        if decode_words(old[:MAX_LINE]).startswith(tag):
            return old
        encoded = old.startswith(b"=?")
        # Readers drop the space between two encoded words (RFC 2047 6.2), so it goes inside ours.
        new = _as_value(tag + " " * (encoded and not tag.isascii())).replace(b"\n", line_end)
        if not old:
            return new
        # A line that holds an encoded word may have 76 characters at most.
        first_line = old.partition(b"\n")[0]
        fold = b"=?" in new + first_line or len(b"Subject: " + new + first_line) >= MAX_LINE
        return new + line_end * fold + b" " + old

    def on(self, raw: bytes, trace: bytes = b"", line_end: bytes = b"\r\n") -> bytes:
        """The message as it is handed on. `trace` is a Received header, or nothing."""
        size = head_size(raw)
        # With a newline in front, the first field looks like the others.
        pieces = [self._forged.sub(b"", piece) for piece in _whole_fields(b"\n" + raw[:size])]
        fields = self.fields()
        if self.tag and not self._tag_subject(pieces, line_end):
            fields.append((b"Subject", self.subject(b"", b"\n")))
        head = b"".join(pieces)
        ours = b"".join([b"%b: %b\n" % field for field in fields]).replace(b"\n", line_end)
        # Postfix gives such a line this name too.
        stray = b"X-Mailbox-Line: " if _STRAY_LINE.match(head, 1) else b""
        return b"".join((trace, ours, stray, head[1:], memoryview(raw)[size:]))

    @property
    def _forged(self) -> re.Pattern[bytes]:
        if self.shadow:
            return _OURS
        return _OURS_OR_ANY_FLAG if self.flags else _OURS_OR_LOWERED_FLAG

    def _tag_subject(self, pieces: list[bytes], line_end: bytes) -> bool:
        """Whether there was one to tag."""

        def tagged(old: re.Match[bytes]) -> bytes:
            value = old[2].removesuffix(b"\r")
            return old[1] + b" " + self.subject(value, line_end) + old[2][len(value) :]

        left = MAX_SUBJECTS
        for place, piece in enumerate(pieces):
            if left:
                pieces[place], count = _SUBJECT.subn(tagged, piece, count=left)
                left -= count
        return left < MAX_SUBJECTS


def without_marks(stamped: bytes, tag: str) -> bytes:
    """A stamped message without our spam flag, and without `tag` in front of its subject."""
    size = head_size(stamped)
    head = _FLAG_IN_STAMP.sub(rb"\1", stamped[:size], count=1)
    if tag:
        # Before an encoded subject, a tag that is encoded too holds the space between them.
        spellings = [_as_value(text).replace(b"\n", b"\r\n") for text in (tag, tag + " ")]
        either = b"|".join(map(re.escape, spellings))
        head = re.sub(rb"(?i)(\nsubject[ \t]*:) (?:%b)(?:\r\n(?= ))?" % either, rb"\1", head)
    return head + stamped[size:]


def _whole_fields(head: bytes) -> Iterator[bytes]:
    """In pieces, since a regular expression keeps every other thread waiting while it runs."""
    start = 0
    while end := _NEXT_FIELD.search(head, start + PIECE_BYTES):
        yield head[start : end.start()]
        start = end.start()
    yield head[start:]


def _as_value(text: str) -> bytes:
    if text.isascii():
        return text.encode()
    return Header(text, "utf-8", maxlinelen=76, header_name="X-Rubricator-Topics").encode().encode()

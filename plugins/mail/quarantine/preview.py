"""A quarantined message as plain text. Its HTML is never shown as HTML, so it can load nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from rubricator.classifier.document import MailFacts
from rubricator.classifier.reading.links import MAX_MAIL_LINKS, split_written_links
from rubricator.classifier.reading.mail.head import head_size
from rubricator.classifier.reading.mail.message import read_mail

#: Characters shown of the text and of the header. The whole message can be saved to a file.
LONGEST_SHOWN = 50_000


@dataclass(frozen=True, slots=True)
class Preview:
    author: str
    reply_to: str
    text: str
    #: What the markup hides from a reader.
    hidden: str
    #: What each link says, and where it leads. An address written in the text says nothing.
    links: list[tuple[str, str]]
    attachments: tuple[str, ...]
    header: str
    #: Something was left out for its length.
    partial: bool


def preview(raw: bytes) -> Preview:
    document = read_mail(raw)
    mail = document.mail or MailFacts()
    header = raw[: head_size(raw[:LONGEST_SHOWN])].rstrip(b"\r\n")
    too_long = len(document.text) > LONGEST_SHOWN or len(mail.anchors) >= MAX_MAIL_LINKS
    return Preview(
        author=f"{mail.sender_name} <{mail.sender_address}>".strip(),
        reply_to=mail.reply_to,
        text=_lines(document.text),
        hidden=_lines(document.hidden),
        links=_links(mail.anchors + mail.other_anchors, document.links),
        attachments=mail.attachments,
        header=header.decode(errors="replace").replace("\r\n", "\n"),
        partial=document.partial or too_long,
    )


def _links(anchors: Sequence[tuple[str, str]], found: Sequence[str]) -> list[tuple[str, str]]:
    """The reader also finds the addresses that links merely show, which lead nowhere."""
    targets = {target for _, target in anchors}
    # In the message's text, such an address runs on into whatever follows it without a space.
    shown = tuple({url for says, _ in anchors for url in split_written_links(says)[1]})
    written = [url for url in found if url not in targets and not url.startswith(shown)]
    return [*dict.fromkeys(anchors), *(("", url) for url in written)]


def _lines(text: str) -> str:
    # The marks that begin a document's units are all line breaks to `splitlines`.
    return "\n".join(filter(None, map(str.strip, text[:LONGEST_SHOWN].splitlines())))

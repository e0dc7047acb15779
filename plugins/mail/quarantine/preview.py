"""A quarantined message as plain text. Its HTML is never shown as HTML, so it can load nothing."""

from dataclasses import dataclass

from rubricator.classifier.document import MailFacts
from rubricator.classifier.reading.mail.head import head_size
from rubricator.classifier.reading.mail.message import read_mail

#: Characters shown of the text and of the header. The whole message can be saved to a file.
LONGEST_SHOWN = 50_000
MOST_LINKS = 200


@dataclass(frozen=True, slots=True)
class Preview:
    author: str
    reply_to: str
    text: str
    #: What the markup hides from a reader.
    hidden: str
    #: What each link says, and where it leads.
    links: list[tuple[str, str]]
    attachments: tuple[str, ...]
    header: str
    #: Something was left out for its length.
    partial: bool


def preview(raw: bytes) -> Preview:
    document = read_mail(raw)
    mail = document.mail or MailFacts()
    says = {target: shown for shown, target in mail.anchors}
    header = raw[: head_size(raw[:LONGEST_SHOWN])].rstrip(b"\r\n")
    too_long = len(document.text) > LONGEST_SHOWN or len(document.links) > MOST_LINKS
    return Preview(
        author=f"{mail.sender_name} <{mail.sender_address}>".strip(),
        reply_to=mail.reply_to,
        text=_lines(document.text),
        hidden=_lines(document.hidden),
        links=[(says.get(target, ""), target) for target in document.links[:MOST_LINKS]],
        attachments=mail.attachments,
        header=header.decode(errors="replace").replace("\r\n", "\n"),
        partial=document.partial or too_long,
    )


def _lines(text: str) -> str:
    # The marks that begin a document's units are all line breaks to `splitlines`.
    return "\n".join(filter(None, map(str.strip, text[:LONGEST_SHOWN].splitlines())))

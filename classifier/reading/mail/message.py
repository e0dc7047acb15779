"""A message as its reader would see it.

`text` is the body, forwarded messages included. `margins` is the text of attached files. `hidden`
is what the markup hides, and a plain alternative that says something else than the HTML.
"""

import re
from dataclasses import dataclass, field

from rubricator.classifier.document import BLOCK, HEADING, Document, Kind, MailFacts
from rubricator.classifier.reading.charsets import decode_text
from rubricator.classifier.reading.html.markup import SHOWN, read_markup
from rubricator.classifier.reading.links import (
    MAX_MAIL_LINKS,
    Resolver,
    mail_links,
    split_written_links,
    spread,
)
from rubricator.classifier.reading.mail.headers import (
    decode_words,
    read_address,
    read_parameters,
)
from rubricator.classifier.reading.mail.mime import MESSAGE_TYPES, Budget, Part, PartWalker
from rubricator.classifier.reading.streams import MAX_TEXT_BYTES
from rubricator.classifier.reading.text import MAX_LINE_CHARACTERS, cut_into_units, to_utf8

#: Of an attached log, table or other plain text.
MAX_ATTACHED_TEXT_BYTES = 256_000
#: Of text and links in all parts together. One part cannot use it up.
MAX_MAIL_CHARACTERS = 3 * MAX_TEXT_BYTES
MAX_ATTACHMENT_NAMES = 200
#: Forwarded messages in base64 or quoted-printable, one inside another. Each is decoded anew.
MAX_ENCODED_DEPTH = 8

# A body shorter than this says too little to stand for the message.
_SCANT_CHARACTERS = 40
_PROBE_WORDS = 16
_BASE64 = "A-Za-z0-9+/="
_ARMOUR = re.compile(
    r"-----BEGIN PGP (MESSAGE|SIGNATURE|PUBLIC KEY BLOCK)-----\s*(?!\s)"
    r"(?:(?:Version|Comment|Charset): (?:.{100}|.{0,99}(?=\n))\s+(?!\s)){0,5}"
    # Only the last two lines may be short, or the frame would hide any text.
    rf"(?![{_BASE64}\s]*?(?<![{_BASE64}])[{_BASE64}]{{1,39}}\s+[{_BASE64}]+\s+[{_BASE64}])"
    rf"[{_BASE64}\s]*-----END PGP \1-----"
)
_CLEAR_SIGNED = re.compile(r"-----BEGIN PGP SIGNED MESSAGE-----(?:\s+Hash: \w+)?")
_LOOKS_LIKE_HTML = re.compile(r"(?i)<(?:html|body|div|table|p|br|font|a\s+href|!doctype)\b")
_TYPES_BY_SUFFIX = {
    "htm": b"text/html",
    "html": b"text/html",
    "shtml": b"text/html",
    "xhtml": b"text/html",
    "svg": b"text/html",
    "txt": b"text/plain",
    "eml": MESSAGE_TYPES[0],
}
_HTML_TYPES = (b"text/html", b"text/x-amp-html", b"application/xhtml+xml")
_HEADERS_ONLY = b"text/rfc822-headers"


@dataclass(slots=True)
class _Passage:
    text: str
    choice: tuple[int, int] | None = None
    is_html: bool = False


@dataclass(slots=True)
class _MessageReader:
    """Collects what the parts of one message hold."""

    fields: dict[bytes, bytes] | None = None
    charset: bytes = b""
    body: list[_Passage] = field(default_factory=list)
    attached: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    anchors: list[tuple[str, str]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    encrypted: bool = False
    partial: bool = False
    budget: Budget = field(default_factory=Budget)
    characters_left: int = MAX_MAIL_CHARACTERS

    def read(self, raw: bytes, depth: int = 0) -> None:
        if b"\n" not in raw:
            raw = raw.replace(b"\r", b"\n")
        walker = PartWalker(raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"), self.budget)
        for part in walker:
            self._read_part(part, depth)

    def _read_part(self, part: Part, depth: int) -> None:
        if part.starts_message:
            if self.fields is None:
                self.fields = part.fields
            elif subject := decode_words(part.fields.get(b"subject", b"")):
                self.body.append(_Passage(HEADING + subject))
        media_type = part.media_type
        self.encrypted |= media_type == b"multipart/encrypted" or (
            media_type.endswith(b"pkcs7-mime")
            and b"signed" not in part.parameters.get(b"smime-type", b"")
        )
        name, is_attached = self._note_name(part)
        if not part.body:
            return
        if not media_type.startswith(b"text/"):
            media_type = _TYPES_BY_SUFFIX.get(name.rpartition(".")[2].lower(), media_type)
        if media_type in MESSAGE_TYPES and depth < MAX_ENCODED_DEPTH:
            self.read(part.decoded(), depth + 1)
        elif media_type in MESSAGE_TYPES:
            self.partial = True
        elif not media_type or media_type.startswith((b"text/", b"multipart/", *_HTML_TYPES)):
            self._read_text(part, media_type, is_attached)

    def _note_name(self, part: Part) -> tuple[str, bool]:
        """The part's file name, and whether it is attached rather than shown."""
        disposition = part.fields.get(b"content-disposition", b"")
        written = read_parameters(disposition).get(b"filename") or part.parameters.get(b"name")
        name = decode_words(written, self.charset) if written else ""
        # Signatures and the envelope of encrypted mail are no files to the reader.
        if name and not (self.encrypted or part.media_type.endswith(b"-signature")):
            self.names.append(name)
        return name, disposition.lower().startswith(b"attachment")

    def _read_text(self, part: Part, media_type: bytes, is_attached: bool) -> None:
        if self.characters_left < 0:
            self.partial = True
            return
        is_html = media_type in _HTML_TYPES
        is_attached |= media_type in (b"text/calendar", _HEADERS_ONLY)
        limit = MAX_ATTACHED_TEXT_BYTES if is_attached and not is_html and self.body else None
        self.partial |= limit is not None and len(part.body) > limit
        charset = part.parameters.get(b"charset", b"")
        self.charset = self.charset or charset
        text = decode_text(part.decoded(limit), charset)
        if not (is_html or media_type.startswith(b"text/")):
            is_html = bool(_LOOKS_LIKE_HTML.search(text))
        if is_html:
            text = self._without_armour(self._read_html(text))
        else:
            text, partial = cut_into_units(self._without_armour(text))
            self.partial |= partial
        self.characters_left -= len(text)
        text, links = split_written_links(text)
        self.links += links
        if is_attached:
            self.attached.append(text)
        elif text:
            self.body.append(_Passage(text, part.choice, is_html))

    def _read_html(self, html: str) -> str:
        markup = read_markup(to_utf8(html), mail=True)
        resolver = Resolver("", markup.base)
        for link in dict.fromkeys(markup.links):
            written, _, shown = link.partition(SHOWN)
            if target := resolver.resolve(written):
                self.links.append(target)
                self.anchors.append((shown[:MAX_LINE_CHARACTERS], target))
        self.hidden.append(markup.hidden)
        self.characters_left -= sum(map(len, markup.links))
        self.partial |= markup.partial
        return markup.text

    def _without_armour(self, text: str) -> str:
        if "-----BEGIN PGP" not in text:
            return text
        self.encrypted |= "MESSAGE" in _ARMOUR.findall(text)
        return _CLEAR_SIGNED.sub("", _ARMOUR.sub("", text))


def read_mail(raw: bytes) -> Document:
    reader = _MessageReader()
    reader.read(bytes(raw))
    fields, charset = reader.fields or {}, reader.charset
    shown, passed_over = _choose_alternatives(reader.body)
    attached = reader.attached
    if sum(map(len, shown)) < _SCANT_CHARACTERS:
        shown, attached = shown + attached, []
    texts = [BLOCK.join(filter(None, t)) for t in (shown, attached, reader.hidden + passed_over)]
    text, margins, hidden = (whole[:MAX_TEXT_BYTES] for whole in texts)
    links, too_many = mail_links(reader.links)
    kept = set(links)
    anchors = [anchor for anchor in reader.anchors if anchor[1] in kept]
    sender_name, sender_address = read_address(fields.get(b"from", b""), charset)
    reply_to = fields.get(b"reply-to")
    facts = MailFacts(
        sender_name=sender_name,
        sender_address=sender_address,
        reply_to=read_address(reply_to, charset)[1] if reply_to else "",
        attachments=tuple(reader.names[:MAX_ATTACHMENT_NAMES]),
        anchors=tuple(anchors[:MAX_MAIL_LINKS]),
        encrypted=reader.encrypted,
    )
    too_long = max(map(len, texts)) > MAX_TEXT_BYTES or len(reader.names) > MAX_ATTACHMENT_NAMES
    return Document(
        kind=Kind.MAIL,
        title=decode_words(fields.get(b"subject", b""), charset),
        text=text,
        margins=margins,
        hidden=hidden,
        links=links,
        mail=facts,
        partial=reader.partial or reader.budget.exceeded or too_many or too_long,
    )


def _choose_alternatives(body: list[_Passage]) -> tuple[list[str], list[str]]:
    """The texts that a mail program shows, and those it passes over that say something else."""
    # Programs show the HTML, or else the last choice that they can (RFC 2046, 5.1.4).
    best: dict[int, _Passage] = {}
    for passage in body:
        if passage.choice:
            rival = best.get(passage.choice[0])
            if not rival or passage.is_html or not rival.is_html:
                best[passage.choice[0]] = passage
    shown: list[str] = []
    passed_over: list[str] = []
    for passage in body:
        chosen = best[passage.choice[0]] if passage.choice else passage
        if chosen.choice == passage.choice:
            shown.append(passage.text)
        elif not _repeats(passage.text, chosen.text):
            (shown if len(chosen.text) < _SCANT_CHARACTERS else passed_over).append(passage.text)
    return shown, passed_over


def _repeats(text: str, original: str) -> bool:
    probes = spread([word for word in text[:2000].split() if len(word) > 3], _PROBE_WORDS)
    start = original[:20_000]
    return 2 * sum(word in start for word in probes) > len(probes)

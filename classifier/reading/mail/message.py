"""A message as its reader would see it.

`text` is the body, forwarded messages included. `margins` is the text of attached files. `hidden`
is what the markup hides, and an alternative that says something else than the one shown.
A structure that exhausts a limit makes the message `unreadable`; mere length makes it `partial`.
"""

import re
from dataclasses import dataclass, field

from rubricator.classifier.document import BLOCK, HEADING, Document, Kind, MailFacts, Seen
from rubricator.classifier.reading.charsets import decode_text
from rubricator.classifier.reading.html.markup import SHOWN, Markup, read_markup
from rubricator.classifier.reading.links import (
    MAX_MAIL_LINKS,
    Resolver,
    mail_links,
    split_written_links,
    spread,
)
from rubricator.classifier.reading.mail.choices import Choice, Rank, Rivals
from rubricator.classifier.reading.mail.headers import (
    MAX_BASE64_RUNS,
    decode_words,
    read_address,
    read_parameters,
)
from rubricator.classifier.reading.mail.mime import MESSAGE_TYPES, Budget, Part, PartWalker
from rubricator.classifier.reading.streams import MAX_TEXT_BYTES
from rubricator.classifier.reading.text import MAX_LINE_CHARACTERS, cut_into_units, to_utf8

#: Of an attached log, table or other plain text.
MAX_ATTACHED_TEXT_BYTES = 256_000
#: Of text and links in all parts of the body, and again in all attachments.
MAX_MAIL_CHARACTERS = 3 * MAX_TEXT_BYTES
MAX_ATTACHMENT_NAMES = 200
#: Forwarded messages in base64 or quoted-printable, one inside another. Each is decoded anew.
MAX_ENCODED_DEPTH = 12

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
_NEVER_THE_BODY = (b"text/calendar", b"text/rfc822-headers")
_RANKS = {b"text/html": Rank.HTML, b"text/plain": Rank.PLAIN, b"": Rank.PLAIN}


@dataclass(slots=True)
class _Passage:
    text: str
    choice: Choice | None


@dataclass(slots=True)
class _MessageReader:
    """Collects what the parts of one message hold."""

    fields: dict[bytes, bytes] | None = None
    charset: bytes = b""
    body: list[_Passage] = field(default_factory=list)
    attached: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    #: For each text of which a part is veiled, the rest.
    seen: dict[str, str] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    anchors: list[tuple[str, str]] = field(default_factory=list)
    other_anchors: list[tuple[str, str]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    encrypted: bool = False
    partial: bool = False
    budget: Budget = field(default_factory=Budget)
    groups: list[list[Rivals]] = field(default_factory=list)
    #: Of the body, and of the attachments.
    characters: list[int] = field(default_factory=lambda: [0, 0])
    body_is_cut: bool = False

    def read(self, raw: bytes, depth: int = 0, choice: Choice | None = None) -> None:
        if b"\n" not in raw:
            raw = raw.replace(b"\r", b"\n")
        walker = PartWalker(raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"), self.budget, choice)
        self.groups.append(walker.groups)
        for part in walker:
            self._read_part(part, depth)

    def _read_part(self, part: Part, depth: int) -> None:
        if part.starts_message:
            if self.fields is None:
                self.fields = part.fields
            elif subject := decode_words(part.fields.get(b"subject", b"")):
                self.body.append(_Passage(HEADING + subject, part.choice))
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
            is_attached |= bool(part.media_type) and media_type != part.media_type
        if media_type in MESSAGE_TYPES and depth < MAX_ENCODED_DEPTH:
            self.read(self._decoded(part), depth + 1, part.choice)
        elif media_type in MESSAGE_TYPES:
            self.budget.unreadable = "it has too many encoded messages, one inside another"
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

    def _decoded(self, part: Part, limit: int | None = None) -> bytes:
        is_long = part.encoding == b"base64" and len(part.body) > MAX_BASE64_RUNS
        if is_long and bytes(part.body[:limit]).count(b"=") > MAX_BASE64_RUNS:
            self.budget.unreadable = "its base64 is in too many pieces"
        return part.decoded(limit)

    def _read_text(self, part: Part, media_type: bytes, is_attached: bool) -> None:
        is_html = media_type in _HTML_TYPES
        is_attached |= media_type in _NEVER_THE_BODY
        rank = _RANKS.get(media_type, Rank.OTHER)
        if self.characters[is_attached] > MAX_MAIL_CHARACTERS:
            self.partial = True
            self.body_is_cut |= not is_attached
            if part.choice and not is_attached:
                part.choice.offer("", rank)
            return
        limit = MAX_ATTACHED_TEXT_BYTES if is_attached and not is_html and self.body else None
        self.partial |= limit is not None and len(part.body) > limit
        charset = part.parameters.get(b"charset", b"")
        self.charset = self.charset or charset
        text = decode_text(self._decoded(part, limit), charset)
        if not is_html and part.parameters.get(b"delsp", b"").lower() == b"yes":
            # Such a line may end inside a word (RFC 3676 4.2).
            text = text.replace(" \r\n", "").replace(" \n", "")
        if not (is_html or media_type.startswith(b"text/")):
            is_html = bool(_LOOKS_LIKE_HTML.search(text))
        seen = None
        if is_html:
            markup = self._read_html(text, is_attached)
            text = self._without_armour(markup.text)
            seen = markup.seen_text if markup.seen_text != markup.text else None
        else:
            text, partial = cut_into_units(self._without_armour(text))
            self.partial |= partial
        self.characters[is_attached] += len(text)
        text, links = split_written_links(text)
        self.links += links
        if seen is not None:
            self.seen[text] = split_written_links(self._without_armour(seen))[0]
        if is_attached:
            self.attached.append(text)
        elif text:
            self.body.append(_Passage(text, part.choice))
            if part.choice:
                part.choice.offer(text, rank)

    def _read_html(self, html: str, is_attached: bool) -> Markup:
        markup = read_markup(to_utf8(html), mail=True)
        resolver = Resolver("", markup.base)
        for link in dict.fromkeys(markup.links):
            written, _, shown = link.partition(SHOWN)
            if target := resolver.resolve(written):
                self.links.append(target)
                self.anchors.append((shown[:MAX_LINE_CHARACTERS], target))
            elif shown:
                self.other_anchors.append(
                    (shown[:MAX_LINE_CHARACTERS], written[:MAX_LINE_CHARACTERS])
                )
        self.hidden.append(markup.hidden)
        self.characters[is_attached] += sum(map(len, markup.links))
        self.partial |= markup.partial
        self.budget.unreadable = self.budget.unreadable or markup.unreadable
        return markup

    def _without_armour(self, text: str) -> str:
        if "-----BEGIN PGP" not in text:
            return text
        self.encrypted |= "MESSAGE" in _ARMOUR.findall(text)
        return _CLEAR_SIGNED.sub("", _ARMOUR.sub("", text))


def read_mail(raw: bytes) -> Document:
    reader = _MessageReader()
    reader.read(bytes(raw))
    fields, charset = reader.fields or {}, reader.charset
    for groups in reader.groups:
        for group in groups:
            group.settle()
    shown, passed_over = _choose_alternatives(reader.body)
    unreadable = reader.budget.unreadable
    if reader.body_is_cut and _shown_size(reader.body) < MAX_TEXT_BYTES // 2:
        unreadable = "its text comes after too much that is not shown"
    attached = reader.attached
    if sum(map(len, shown)) < _SCANT_CHARACTERS:
        shown, attached = shown + attached, []
    texts = [BLOCK.join(filter(None, t)) for t in (shown, attached, reader.hidden + passed_over)]
    text, margins, hidden = (whole[:MAX_TEXT_BYTES] for whole in texts)
    seen = (BLOCK.join(reader.seen.get(t, t) for t in each) for each in (shown, attached))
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
        other_anchors=tuple(reader.other_anchors[:MAX_MAIL_LINKS]),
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
        partial=reader.partial or bool(unreadable) or too_many or too_long,
        unreadable=unreadable,
        seen=Seen(*(each[:MAX_TEXT_BYTES] for each in seen)) if reader.seen else None,
    )


def _choose_alternatives(body: list[_Passage]) -> tuple[list[str], list[str]]:
    """The texts that a mail program shows, and those it passes over that say something else."""
    shown: list[str] = []
    passed_over: list[str] = []
    for passage in body:
        if not (chosen := passage.choice and passage.choice.beaten_by):
            shown.append(passage.text)
        elif not _repeats(passage.text, chosen.text):
            (shown if len(chosen.text) < _SCANT_CHARACTERS else passed_over).append(passage.text)
    return shown, passed_over


def _shown_size(body: list[_Passage]) -> int:
    return sum(len(each.text) for each in body if not (each.choice and each.choice.beaten_by))


def _repeats(text: str, original: str) -> bool:
    probes = spread([word for word in text[:2000].split() if len(word) > 3], _PROBE_WORDS)
    start = original[:20_000]
    return 2 * sum(word in start for word in probes) > len(probes)

"""Which responses a browser would show as a page (WHATWG MIME Sniffing, sections 5 and 7)."""

import codecs
import re

from rubricator.plugins.web.headers import Headers

HTML = "text/html"
XML = "text/xml"
PLAIN = "text/plain"
#: The body must tell.
UNKNOWN = "unknown/unknown"

#: Browsers look no further than this.
SNIFFED_BYTES = 1024

_PAGES = {HTML: HTML, "application/xhtml+xml": XML, PLAIN: PLAIN}
_VAGUE = {
    UNKNOWN,
    "application/unknown",
    "*/*",
    "multipart/byteranges",
    "multipart/x-mixed-replace",
}
#: Data when a script or an image tag asks for them, but shown to a person who opens them.
_OPENED_AS_XML = re.compile(r".*[/+]xml|text/xsl")
_OPENED_AS_TEXT = re.compile(r"text/.*|application/(?:.*json|(?:x-)?(?:java|ecma)script)")
_DOCUMENTS = {"document", "iframe", "frame", "fencedframe", "embed", "object"}
#: Apache once gave these exact labels to every unknown file, so browsers doubt them.
_DOUBTFUL = {PLAIN} | {f"{PLAIN}; charset={name}" for name in ("ISO-8859-1", "iso-8859-1", "UTF-8")}

_QUOTED = re.compile(r'"[^"]*"')
_ESSENCE = re.compile(r"(?:^|,)\s*([\w.+*-]+/[\w.+*-]+)")
_BINARY = re.compile(rb"\A%PDF-|[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_STARTS_HTML = re.compile(
    rb"<(?:!doctype html|!--|[abp]|html|head|h1|script|iframe|div|font|table|style|title)", re.I
)
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def is_opened(request: Headers) -> bool:
    """Whether a browser asks for something to show in a window or a frame."""
    return (
        request.get("accept", "").startswith(HTML)
        or request.get("sec-fetch-dest", "") in _DOCUMENTS
    )


def declared_kind(content_type: str, opened: bool) -> str | None:
    """HTML, XML, PLAIN or UNKNOWN; None for what is not text to read.

    Browsers differ over a header with several types, so the last that is text counts.
    """
    types = _ESSENCE.findall(_QUOTED.sub("", content_type.lower()))
    for essence in reversed(types):
        if essence in _PAGES:
            return _PAGES[essence]
        if opened and _OPENED_AS_XML.fullmatch(essence):
            return XML
        if opened and _OPENED_AS_TEXT.fullmatch(essence):
            return PLAIN
    return UNKNOWN if not types or not _VAGUE.isdisjoint(types) else None


def is_doubtful(content_type: str, content_type_options: str) -> bool:
    return content_type in _DOUBTFUL and "nosniff" not in content_type_options.lower()


def sniffed_kind(start: bytes) -> str | None:
    """HTML, XML, PLAIN or None, by the first SNIFFED_BYTES of a body."""
    start = start.lstrip()
    if _STARTS_HTML.match(start):
        return HTML
    if start.startswith(b"<?xml"):
        return XML
    return None if _BINARY.search(start) and not start.startswith((b"<", *_MARKS)) else PLAIN

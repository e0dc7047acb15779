"""Which responses a browser would show as a page (WHATWG MIME Sniffing, sections 5 and 7)."""

import codecs
import re

HTML = "text/html"
PLAIN = "text/plain"
#: The body must tell.
UNKNOWN = "unknown/unknown"

#: Browsers look no further than this.
SNIFFED_BYTES = 1024

_MARKUP = {HTML, "application/xhtml+xml"}
#: Data when a script or an image tag asks for them, but able to hold a page when opened.
_XML = {"text/xml", "application/xml", "image/svg+xml"}
_VAGUE = {
    UNKNOWN,
    "application/unknown",
    "*/*",
    "multipart/byteranges",
    "multipart/x-mixed-replace",
}
#: Apache once gave these exact labels to every unknown file, so browsers doubt them.
_DOUBTFUL = {PLAIN} | {f"{PLAIN}; charset={name}" for name in ("ISO-8859-1", "iso-8859-1", "UTF-8")}

_ESSENCE = re.compile(r"(?:^|,)\s*([\w.+*-]+/[\w.+*-]+)")
_BINARY = re.compile(rb"\A%PDF-|[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def declared_kind(content_type: str, accept: str) -> str | None:
    """HTML, PLAIN or UNKNOWN; None for what is not text to read.

    Browsers differ over a header with several types, so any one of them counts.
    """
    types = set(_ESSENCE.findall(content_type.lower()))
    if types & _MARKUP or (types & _XML and accept.startswith(HTML)):
        return HTML
    if PLAIN in types:
        return PLAIN
    return UNKNOWN if not types or types & _VAGUE else None


def is_doubtful(content_type: str, content_type_options: str) -> bool:
    return content_type in _DOUBTFUL and "nosniff" not in content_type_options.lower()


def sniffed_kind(start: bytes) -> str | None:
    """HTML, PLAIN or None, by the first SNIFFED_BYTES of a body."""
    if start.lstrip().startswith((b"<", *_MARKS)):
        return HTML
    return None if _BINARY.search(start) else PLAIN

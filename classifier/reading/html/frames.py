"""Pages that are written inside a frame's tag as a `data:` URL."""

import re
from binascii import a2b_base64
from urllib.parse import unquote_to_bytes

from rubricator.classifier.reading.charsets import decode, encoding_of
from rubricator.classifier.reading.text import to_utf8

_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]")
_NOT_TEXT = re.compile(r"image/(?!svg)|audio/|video/|application/(?:pdf|octet)")


def page_in(url: str) -> bytes:
    """The HTML, in UTF-8, that a frame shows for a `data:` URL (Fetch standard, section 6)."""
    # Browsers drop line breaks and tabs from a URL, which have become spaces by now.
    head, _, rest = url.partition(",")
    scheme, _, label = head.replace(" ", "").lower().partition(":")
    if scheme != "data" or _NOT_TEXT.match(label):
        return b""
    body = unquote_to_bytes(rest)
    if label.endswith(";base64"):
        digits = _NOT_BASE64.sub(b"", body)
        body = a2b_base64(digits + b"A" * (-len(digits) % 4))
    is_markup = label.partition(";")[0].endswith(("html", "xml"))
    return (b"" if is_markup else b"<plaintext>") + to_utf8(decode(body, encoding_of(body, label)))

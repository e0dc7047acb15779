"""A page of any length, read through a window of fixed size.

Nearly every page fits in the first window. One that fills it without showing its text, with
inline images, scripts or mere padding, is read on: the text so far is kept, the markup dropped.
"""

import re
from dataclasses import replace

from rubricator.classifier.document import BLOCK, Document
from rubricator.classifier.reading.charsets import decode, encoding_of
from rubricator.classifier.reading.html.page import read_html, read_page
from rubricator.classifier.reading.text import read_text
from rubricator.plugins.web.gate.sniffing import HTML

#: Even, so that UTF-16 stays in step.
WINDOW = 1 << 20

_MAX_KEPT_TEXT = 1 << 16
#: Room for the part of a closing tag that a window's edge cuts off.
_OVERLAP = 16

_OPENING = re.compile(r"(<!(?=--)|<script\b|<style\b)|<(?:[a-z]|!?-?\Z)", re.IGNORECASE | re.ASCII)
_CLOSINGS = {
    "<!": re.compile("--!?>"),
    "<script": re.compile("</script", re.IGNORECASE),
    "<style": re.compile("</style", re.IGNORECASE),
}
_IN_TAG = re.compile(r"""(>)|=\s*(?:"[^"]*"|'[^']*'|(["']))""")


class Windows:
    def __init__(self, content_type: str, url: str) -> None:
        self.content = bytearray()
        self._content_type = content_type
        self._url = url
        self._earlier: Document | None = None
        self._encoding = ""
        self._reopened = ""

    @property
    def full(self) -> bool:
        return len(self.content) >= WINDOW

    def read(self, kind: str) -> Document:
        """All that has been seen, as HTML or as plain text."""
        if self._earlier is None:
            return read_page(bytes(self.content), self._label(kind), self._url)
        read = read_html if kind == HTML else read_text
        return _joined(self._earlier, read(self._text(kind), self._url))

    def slide(self, kind: str, document: Document) -> None:
        """Empty the window, of which `document` is the reading."""
        self._reopened = unfinished(self._text(kind)) if kind == HTML else ""
        self._earlier = document
        self.content.clear()

    def _label(self, kind: str) -> str:
        return kind + "".join(self._content_type.partition(";")[1:])

    def _text(self, kind: str) -> str:
        content = bytes(self.content)
        self._encoding = self._encoding or encoding_of(content, self._label(kind))
        return self._reopened + decode(content, self._encoding)


def unfinished(html: str) -> str:
    """Brief markup that leaves a parser where `html` does: in a comment, script, style or tag."""
    at = 0
    while opening := _OPENING.search(html, at):
        if opening[1]:
            end = _CLOSINGS[opening[1].lower()].search(html, opening.end())
            brief = f"{opening[1].replace('!', '!--')} >{html[-_OVERLAP:]}"
        else:
            mark = next((m for m in _IN_TAG.finditer(html, opening.end()) if m.lastindex), None)
            end = mark if mark and mark[1] else None
            brief = f"<x a={mark[2] if mark else ''}"
        if not end:
            return html[opening.start() :] if len(html) - opening.start() <= 2 * _OVERLAP else brief
        at = end.end()
    return ""


def _joined(earlier: Document, later: Document) -> Document:
    def both(first: str, second: str) -> str:
        return f"{first.strip()[-_MAX_KEPT_TEXT:]}{BLOCK}{second}"

    return replace(
        earlier,
        title=earlier.title or later.title,
        description=earlier.description or later.description,
        text=both(earlier.text, later.text),
        margins=both(earlier.margins, later.margins),
        hidden=both(earlier.hidden, later.hidden),
        links=max(earlier.links, later.links, key=len),
        partial=earlier.partial or later.partial,
    )

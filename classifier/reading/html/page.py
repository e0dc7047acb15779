"""Web pages, whole or as they arrive, and cut off at any byte.

A body is read in windows of one size, counted from its start. So what is read of it does not
depend on the pieces in which it came.
"""

import codecs
import re
from dataclasses import replace
from functools import partial

from rubricator.classifier.document import BLOCK, SCANT_TEXT, Document, Seen, Wording
from rubricator.classifier.reading.charsets import decode, encoding_of
from rubricator.classifier.reading.html import scan
from rubricator.classifier.reading.html.consent import split_wall
from rubricator.classifier.reading.html.embedded import embedded_text
from rubricator.classifier.reading.html.markup import Markup, MarkupReader
from rubricator.classifier.reading.html.metadata import read_metadata
from rubricator.classifier.reading.links import (
    MAX_URL_CHARACTERS,
    Resolver,
    page_sample,
    split_written_links,
)
from rubricator.classifier.reading.streams import MAX_TEXT_BYTES
from rubricator.classifier.reading.text import cut_into_units, to_utf8

#: Bytes. Nearly every page fits into one.
WINDOW = 1 << 20

#: Windows kept for `restyled`. A longer page is read with its style sheets at once.
_MAX_UNSTYLED = 2
_MAX_LINKS = 10_000
# With this share of its prose in the margins, a page has wrapped its content in one of them.
_WRAPPED_IN_MARGINS = 0.85
_MAX_NOTES = 100_000
_SCRIPT = re.compile(rb"<(?i:script)")


def read_page(body: bytes, content_type: str = "", url: str = "") -> Document:
    """Read a body as plain text or XML if its type says so, and otherwise as HTML."""
    return PageReader(content_type, url).read_all(bytes(body))


def read_html(html: str, url: str = "") -> Document:
    return PageReader("", url, "utf-8").read_all(to_utf8(html))


class PageReader:
    def __init__(
        self, content_type: str, url: str, encoding: str = "", *, styled: bool = False
    ) -> None:
        """Unless `styled`, style sheets are left for the document's `restyled` to apply."""
        self._content_type, self._url, self._encoding = content_type, url, encoding
        essence = content_type.partition(";")[0].strip().lower()
        self._is_plain = essence == "text/plain"
        self._dialect = scan.XML if essence.endswith("xml") else scan.PAGE
        self._begin(styled)

    def _begin(self, styled: bool) -> None:
        #: The texts that came after the document was full. A caller may thin them out.
        self.rest: list[str] = []
        self._markup = MarkupReader(self._dialect, styled=styled)
        self._unstyled: list[bytes] | None = None if styled or self._is_plain else []
        self._decoder: codecs.IncrementalDecoder | None = None
        self._kept: Markup | None = None
        self._links: list[str] = []
        self._link_step = 1
        #: The first window in UTF-8, where embedded data is looked for.
        self._start = b""

    @property
    def unreadable(self) -> str:
        """Once it is set, no further window may be added."""
        return self._kept.unreadable if self._kept else ""

    def read_all(self, body: bytes) -> Document:
        start = 0
        while start + WINDOW <= len(body) and not self.unreadable:
            self.add(body[start : start + WINDOW])
            start += WINDOW
        return self.document(b"" if self.unreadable else body[start:])

    def add(self, window: bytes) -> None:
        if self._unstyled is not None and len(earlier := self._unstyled) == _MAX_UNSTYLED:
            self._begin(styled=True)
            for each in earlier:
                self.add(each)
        elif self._unstyled is not None:
            self._unstyled.append(window)
        self._encoding = self._encoding or encoding_of(window, self._content_type)
        self._decoder = self._decoder or codecs.getincrementaldecoder(self._encoding)("replace")
        later = self._read(window, is_last=False)
        self._links += [link[:MAX_URL_CHARACTERS] for link in later.links[:: self._link_step]]
        while len(self._links) > _MAX_LINKS:
            self._links, self._link_step = self._links[::2], 2 * self._link_step
        self._kept, rest = _joined(self._kept, replace(later, links=[]))
        self.rest += rest

    def document(self, tail: bytes) -> Document:
        """The page, if it ends with `tail` after its last whole window. More can be added after."""
        later = self._read(tail, is_last=True)
        markup, rest = _joined(self._kept, later)
        links = self._links + later.links[:: self._link_step]
        text, margins = markup.text, markup.margins
        seen = Seen(markup.seen_text, markup.seen_margins)
        if markup.marginal_prose > _WRAPPED_IN_MARGINS * (markup.prose + markup.marginal_prose):
            text, margins = text + BLOCK + margins, ""
            seen = Seen(BLOCK.join(seen), "")
        is_veiled = seen != (text, margins)
        declared = read_metadata(markup.title, markup.notes)
        wording = Wording(markup.title, text.lstrip(BLOCK), declared.first_description)
        text, wall = split_wall(text)
        text = text.lstrip(BLOCK)
        margins += wall
        seen_text, wall = split_wall(seen.text) if is_veiled else (text, wall)
        seen = Seen(seen_text, seen.margins + wall if is_veiled else margins)
        is_shell = len(text) < SCANT_TEXT and bool(_SCRIPT.search(self._start))
        # As hidden text, the data cannot wash out what is seen: that is judged alone as well.
        data = embedded_text(self._start) if is_shell else ""
        windows = self._unstyled or ()
        return Document(
            url=self._url,
            title=declared.title,
            description=declared.description,
            text=text,
            margins=margins,
            hidden=data + BLOCK + markup.hidden if data else markup.hidden,
            links=page_sample(links, Resolver(self._url, markup.base)),
            partial=markup.partial,
            unreadable=markup.unreadable,
            seen=seen if is_veiled else None,
            restyled=partial(self._restyled, (*windows, tail)) if markup.lacks_styles else None,
            rest=(*self.rest, *rest),
            site_name=declared.site_name,
            adult_label=declared.adult_label,
            asks_password=declared.asks_password,
            is_shell=is_shell,
            wording=None if wording == (declared.title, text, declared.description) else wording,
        )

    def _restyled(self, windows: tuple[bytes, ...]) -> Document:
        reader = PageReader(self._content_type, self._url, self._encoding, styled=True)
        return reader.read_all(b"".join(windows))

    def _read(self, data: bytes, *, is_last: bool) -> Markup:
        encoding = self._encoding or encoding_of(data, self._content_type)
        if self._is_plain:
            text = self._decoded(data, encoding, is_last)
            units, links = split_written_links(cut_into_units(text)[0])
            units = BLOCK + units if self._kept and units else units
            return Markup(units, links=links, seen_text=units)
        # Most pages are UTF-8 already, and decoding one would cost half as much as reading it.
        if encoding != "utf-8":
            data = to_utf8(self._decoded(data, encoding, is_last))
        if self._kept is None:
            self._start = data
        return self._markup.read(data, is_last=is_last)

    def _decoded(self, data: bytes, encoding: str, is_last: bool) -> str:
        if not self._decoder:
            return decode(data, encoding)
        state = self._decoder.getstate()
        text = self._decoder.decode(data, is_last)
        if is_last:
            self._decoder.setstate(state)
        return text


def _joined(earlier: Markup | None, later: Markup) -> tuple[Markup, list[str]]:
    """Both as one, and the texts for which that has no room."""
    if earlier is None:
        return later, []
    both = replace(
        earlier,
        title=earlier.title or later.title,
        base=earlier.base or later.base,
        partial=earlier.partial or later.partial,
        lacks_styles=earlier.lacks_styles or later.lacks_styles,
        unreadable=earlier.unreadable or later.unreadable,
    )
    if len(earlier.notes) < _MAX_NOTES:
        both.notes += later.notes
    if len(earlier.hidden) < MAX_TEXT_BYTES:
        both.hidden += later.hidden
    if len(earlier.text) + len(earlier.margins) >= MAX_TEXT_BYTES:
        both.partial = True
        texts = later.text, later.margins, later.seen_text, later.seen_margins
        return both, list(filter(None, dict.fromkeys(texts)))
    both.text += later.text
    both.margins += later.margins
    both.seen_text += later.seen_text
    both.seen_margins += later.seen_margins
    both.prose += later.prose
    both.marginal_prose += later.marginal_prose
    return both, []

"""A response's body on its way through the reader, in memory that does not grow with it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rubricator.classifier.document import Document
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.html.metadata import adult_label
from rubricator.classifier.reading.html.page import WINDOW, PageReader
from rubricator.plugins.web.gate import sniffing
from rubricator.plugins.web.gate.decoding import Decoder
from rubricator.plugins.web.headers import Headers

#: Of markup, once decoded. Plain text has no limit, since logs and tables can be larger.
MAX_MARKUP = 1 << 30

# NUL stands in UTF-16.
_WEB_NAMESPACE = re.compile(rb"/1999/xhtml|/2000/svg|\0")


class Body:
    def __init__(self, response: Headers, kind: str, url: str, model: Model) -> None:
        #: What the body is read as; None once it has turned out not to be text.
        self.kind: str | None = kind
        #: Bytes of content that the reader is done with, and those that follow them.
        self.passed = 0
        self.window = bytearray()

        content_type = response.get("content-type", "")
        self._parameters = "".join(content_type.partition(";")[1:])
        self._url, self._model = url, model
        self._window_size = WINDOW
        self._rating = response.get("rating", "")
        self._declared = kind
        self._sniffs = kind == sniffing.UNKNOWN or sniffing.is_doubtful(
            content_type, response.get("x-content-type-options", "")
        )
        if self._sniffs:
            self.kind = sniffing.PLAIN
        self._decoder = Decoder(response.get("content-encoding", ""))
        self._reader: PageReader | None = None
        #: Of the texts past the document's own, the one that shows each topic most.
        self._worst: dict[str, tuple[float, str]] = {}

    @property
    def is_full(self) -> bool:
        return len(self.window) >= WINDOW

    @property
    def unreadable(self) -> str:
        """Why nothing more can be read."""
        if self.passed >= MAX_MARKUP and self.kind != sniffing.PLAIN:
            return f"it is larger than {MAX_MARKUP >> 30} GB"
        return (self._reader and self._reader.unreadable) or self._decoder.error

    def add(self, data: bytes) -> None:
        self._decoder.add(data)
        self._fill()

    def slide(self) -> None:
        """Read the full window for good, and start the next."""
        self._reader = reader = self._reader or self._new_reader()
        reader.add(bytes(self.window))
        self._worst = self._with_worst(reader.rest)
        reader.rest.clear()
        self.passed += len(self.window)
        self.window.clear()
        self._fill()

    def document(self, *, with_window: bool = True) -> Document:
        reader = self._reader or self._new_reader()
        document = reader.document(bytes(self.window) if with_window else b"")
        if document.rest or self._worst:
            worst = self._with_worst(document.rest)
            document = replace(document, rest=tuple(dict.fromkeys(t for _, t in worst.values())))
        if self._rating and (label := adult_label(self._rating)):
            document = replace(document, adult_label=label)
        return replace(document, unreadable=self.unreadable) if self.unreadable else document

    def _new_reader(self) -> PageReader:
        # Browsers show the source of XML that is neither XHTML nor SVG.
        is_source = self.kind == sniffing.XML and not _WEB_NAMESPACE.search(self.window)
        return PageReader(
            f"{sniffing.PLAIN if is_source else self.kind}{self._parameters}", self._url
        )

    def _with_worst(self, texts: Iterable[str]) -> dict[str, tuple[float, str]]:
        worst = dict(self._worst)
        for text in texts:
            for topic, finding in self._model.search(text).items():
                if topic not in worst or finding.score > worst[topic][0]:
                    worst[topic] = finding.score, text
        return worst

    def _fill(self) -> None:
        self._decoder.read_into(self.window, self._window_size)
        if self._sniffs:
            found = sniffing.sniffed_kind(bytes(self.window[: sniffing.SNIFFED_BYTES]))
            if found is None or self._declared == sniffing.UNKNOWN:
                self.kind = found
            self._sniffs = found is not None and len(self.window) < sniffing.SNIFFED_BYTES

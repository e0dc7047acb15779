"""The JSON answers from which an unknown site builds the page that it sent as an empty shell."""

import re

from rubricator.classifier.document import Document
from rubricator.classifier.reading.html.embedded import json_text
from rubricator.classifier.reading.urls import host_in
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.web.gate import sniffing
from rubricator.plugins.web.gate.body import Body
from rubricator.plugins.web.headers import Headers
from rubricator.policies.context import Context

#: Bytes of an answer that are read, and that are held as they came. The rest streams.
MAX_ANSWER = 256 << 10

#: Not the types of JSON that comes as a stream of events.
_JSON = re.compile(r"\s*(?:application|text)/(?!stream)(?:[\w.-]+\+)?json\s*(?:;|\Z)", re.I)


def shell_behind(judge: Judge, context: Context, request: Headers, response: Headers) -> str:
    """The host of the shell for which this response is to be read, or ""."""
    if not _JSON.match(response.get("content-type", "")):
        return ""
    if "event-stream" in request.get("accept", ""):
        return ""
    own = host_in(context.url)
    asker = request.get("origin", "") or request.get("referer", "")
    for host in dict.fromkeys((host_in(asker) if asker else own, own)):
        if judge.shells.left(context, host):
            return "" if judge.model.lists(own) else host
    return ""


class JsonAnswer(Body):
    """The start of a JSON body. It never fills a window, and what cannot be decoded has no text."""

    def __init__(self, response: Headers, url: str, judge: Judge) -> None:
        super().__init__(response, sniffing.PLAIN, url, judge.model)
        self._window_size = MAX_ANSWER
        self._received = 0

    @property
    def is_complete(self) -> bool:
        return self._received >= MAX_ANSWER or len(self.window) >= MAX_ANSWER

    @property
    def unreadable(self) -> str:
        return ""

    def add(self, data: bytes) -> None:
        super().add(data[: max(MAX_ANSWER - self._received, 0)])
        self._received += len(data)

    def document(self, *, with_window: bool = True) -> Document:
        text = json_text([self.window.decode("utf-8", "replace")])
        return Document(url=self._url, text=text, partial=self.is_complete)

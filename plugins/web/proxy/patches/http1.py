"""HTTP/1 with what mitmproxy lacks: a browser's leniency, trailers, and a limit on heads."""

import re
import time

import h11
from h11._readers import ChunkedReader
from h11._receivebuffer import ReceiveBuffer
from mitmproxy import http
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http._base import HttpEvent
from mitmproxy.proxy.layers.http._events import (
    RequestEndOfMessage,
    RequestHeaders,
    RequestTrailers,
    ResponseEndOfMessage,
    ResponseTrailers,
)
from mitmproxy.proxy.layers.http._http1 import Http1Client, Http1Connection, Http1Server

from rubricator.plugins.web.headers import MAX_HEAD, stamped
from rubricator.plugins.web.proxy.heads import mended_http1, trailer_fields
from rubricator.plugins.web.proxy.patches.connections import HEAD_SECONDS, stall_reader

_BLANK_LINES = re.compile(rb"[\r\n]+")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]+)[ \t]*(;.*)?\r?\n")


class _Chunks(ChunkedReader):
    """Lines may end in a bare LF. Trailers go on the message, as mitmproxy keeps HTTP/2's."""

    def __init__(self, message: http.Message) -> None:
        super().__init__()
        self._message = message
        self._left = 0
        self._after_data = self._after_last = False

    def __call__(self, buf: ReceiveBuffer) -> h11.Data | h11.EndOfMessage | None:
        while not (self._left or self._after_last):
            if not (end := buf._data.find(b"\n") + 1):
                return None
            self._take_line(bytes(buf._extract(end)))
        if self._after_last:
            return self._end(buf)
        if not (data := buf.maybe_extract_at_most(self._left)):
            return None
        self._left -= len(data)
        return h11.Data(data=bytes(data))

    def _take_line(self, line: bytes) -> None:
        if self._after_data and line in (b"\r\n", b"\n"):
            self._after_data = False
        elif not self._after_data and (found := _CHUNK_SIZE.fullmatch(line)):
            self._left = int(found[1], 16)
            self._after_data, self._after_last = True, not self._left
        else:
            raise h11.RemoteProtocolError("malformed chunk")

    def _end(self, buf: ReceiveBuffer) -> h11.EndOfMessage | None:
        if (lines := buf.maybe_extract_lines()) is None:
            return None
        if lines and (fields := stamped(trailer_fields(b"\n".join(lines)), None)):
            self._message.trailers = http.Headers(fields)
        return h11.EndOfMessage()


class _Mended(Http1Connection):
    _trailers: http.Headers | None = None

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, RequestTrailers | ResponseTrailers):
            self._trailers = event.trailers
        elif self._trailers and isinstance(event, RequestEndOfMessage | ResponseEndOfMessage):
            yield from self._end_with_trailers(event, self._trailers)
        else:
            yield from super()._handle_event(event)
            if len(self.buf) > MAX_HEAD and isinstance(event, events.DataReceived):
                yield from self._overflow()

    def read_body(self, event: events.Event) -> CommandGenerator[None]:
        if type(self.body_reader) is ChunkedReader:
            message = self.request if self.conn is self.context.client else self.response
            assert message
            self.body_reader = _Chunks(message)
        return super().read_body(event)

    def _overflow(self) -> CommandGenerator[None]:
        if self.state == self.wait:
            stall_reader(lambda: self.state == self.wait)  # Pipelined requests wait their turn.
        else:
            self.buf = ReceiveBuffer()
            yield commands.CloseConnection(self.conn)

    def _end_with_trailers(self, end: HttpEvent, trailers: http.Headers) -> CommandGenerator[None]:
        self._trailers = None
        for command in self.send(end):
            if isinstance(command, commands.SendData) and command.data == b"0\r\n\r\n":
                command.data = b"0\r\n%s\r\n" % bytes(trailers)
            yield command


class Http1FromClient(Http1Server, _Mended):
    _head_deadline: float | None = None

    def read_headers(self, event: events.ConnectionEvent) -> CommandGenerator[None]:
        deadline, self._head_deadline = self._head_deadline, None
        if deadline and time.monotonic() > deadline:
            yield commands.CloseConnection(self.conn)
            return
        _skip_blank_lines(self.buf)
        yield from super().read_headers(event)
        if self.buf and self.request is None:
            self._head_deadline = deadline or time.monotonic() + HEAD_SECONDS


class Http1ToOrigin(Http1Client, _Mended):
    def send(self, event: HttpEvent) -> CommandGenerator[None]:
        if isinstance(event, RequestHeaders) and not event.end_stream:
            headers = event.request.headers
            # HTTP/2 needs neither header, but HTTP/1 would take the body for the next request.
            if "content-length" not in headers and "transfer-encoding" not in headers:
                headers["transfer-encoding"] = "chunked"
        return super().send(event)

    def read_headers(self, event: events.ConnectionEvent) -> CommandGenerator[None]:
        _skip_blank_lines(self.buf)
        while self.request and (lines := self.buf.maybe_extract_lines()):
            status, head = mended_http1(b"\n".join(lines))
            # Interim responses are dropped, as mitmproxy drops those of HTTP/2: early hints must
            # not outrun the verdict. 101 is final, since another protocol follows it.
            if status // 100 != 1 or status == 101:
                self.buf._data[:0] = head
                break
            _skip_blank_lines(self.buf)
        if self.buf or not isinstance(event, events.DataReceived):
            yield from super().read_headers(event)


def _skip_blank_lines(buf: ReceiveBuffer) -> None:
    """Before a head (RFC 9112, section 2.2), mitmproxy would wait at each for another packet."""
    if blank := _BLANK_LINES.match(buf._data):
        buf._extract(blank.end())

"""HTTP/1 with what mitmproxy lacks: interim responses, trailers, and a limit on heads."""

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
from rubricator.plugins.web.proxy.patches.connections import HEAD_SECONDS, stall_reader

#: 101 is final: the connection speaks another protocol after it.
_INTERIM = re.compile(rb"HTTP/1\.\d 1(?!01)\d\d")


class _TrailerReader(ChunkedReader):
    """Puts trailers on the message, where mitmproxy keeps those of HTTP/2."""

    def __init__(self, message: http.Message) -> None:
        super().__init__()
        self._message = message

    def __call__(self, buf: ReceiveBuffer) -> h11.Data | h11.EndOfMessage | None:
        event = super().__call__(buf)
        if isinstance(event, h11.EndOfMessage) and event.headers:
            fields = stamped(tuple(event.headers.raw_items()), None)
            self._message.trailers = http.Headers(fields)
            return h11.EndOfMessage()
        return event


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
            self.body_reader = _TrailerReader(message)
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
        # Dropped, as mitmproxy drops those of HTTP/2. Early hints must not outrun the verdict.
        while _INTERIM.match(self.buf._data) and self.buf.maybe_extract_lines():
            pass
        return super().read_headers(event)

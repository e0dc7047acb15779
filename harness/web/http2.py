"""An HTTP/2 site that sends exactly the fields it is told to, which nginx would tidy."""

import itertools
import socketserver
import ssl
from contextlib import suppress

from hpack import Decoder, Encoder
from hyperframe.frame import DataFrame, Frame, HeadersFrame, SettingsFrame

from harness.web.origin import Origin

_PREFACE_BYTES, _FRAME_HEAD_BYTES = 24, 9


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        decoder, encoder = Decoder(), Encoder()
        with suppress(OSError):
            self.rfile.read(_PREFACE_BYTES)
            self._send(SettingsFrame())
            while head := self.rfile.read(_FRAME_HEAD_BYTES):
                frame, length = Frame.parse_frame_header(memoryview(head))
                frame.parse_body(memoryview(self.rfile.read(length)))
                if isinstance(frame, SettingsFrame) and "ACK" not in frame.flags:
                    self._send(SettingsFrame(flags=["ACK"]))
                elif isinstance(frame, HeadersFrame):
                    path = dict(decoder.decode(frame.data))[":path"]
                    fields, body = self.server.pages.get(path, ([], b""))
                    block = encoder.encode([(":status", "200"), *fields])
                    self._send(HeadersFrame(frame.stream_id, block, flags=["END_HEADERS"]))
                    self._send(DataFrame(frame.stream_id, body, flags=["END_STREAM"]))

    def _send(self, frame):
        self.wfile.write(frame.serialize())


class Http2Site(Origin):
    def __init__(self, identity):
        super().__init__(identity)
        self.RequestHandlerClass, self.pages, self._paths = _Handler, {}, itertools.count()
        assert isinstance(self.socket, ssl.SSLSocket)
        self.socket.context.set_alpn_protocols(["h2"])

    def page(self, fields, body):
        """Its URL. The body must fit one frame."""
        path = f"/{next(self._paths)}"
        self.pages[path] = fields, body
        return self.base + path

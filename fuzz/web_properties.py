"""What must hold of the web parsers for any bytes."""

import asyncio
import gzip
import zlib
from contextlib import suppress
from functools import cache
from types import SimpleNamespace

import brotli

from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.net.clients import Clients
from rubricator.plugins.web.gate.decoding import Decoder, zstd
from rubricator.plugins.web.icap import service
from rubricator.plugins.web.icap.adapter import Adapter
from rubricator.plugins.web.icap.exchange import Link

_CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd.compress,
}


def _decoded(coding, body, step):
    decoder, content = Decoder(coding), bytearray()
    for start in range(0, len(body), step):
        decoder.add(body[start : start + step])
        decoder.read_into(content, 1 << 18)
    return bytes(content)


def check_decoding(data):
    """Nothing raises, sound bodies come back whole, and cutting a body up changes no byte."""
    if not data:
        return
    coding, step = list(_CODINGS)[data[0] % 4], data[0] // 4 + 1
    sound = _CODINGS[coding](data)
    assert _decoded(coding, sound, step) == data
    for body in (data[1:], sound[: len(sound) // 2] + data):
        short, long = sorted((_decoded(coding, body, size) for size in (step, 1 << 20)), key=len)
        assert long.startswith(short)


@cache
def _adapter():
    return Adapter(
        SimpleNamespace(judge=Judge.load(), store=None), hold=1.0
    ), asyncio.new_event_loop()


def check_icap(data):
    """Every request is answered, and none with a 500. "|" parts the ICAP fields and HTTP heads."""
    adapter, loop = _adapter()
    fields, request, response, body = [*data.split(b"|", 3), b"", b"", b""][:4]
    request, response = (
        (b"GET %s\r\n\r\n" % request),
        response and b"HTTP/1.1 %s\r\n\r\n" % response,
    )
    start = b"RESPMOD icap://a/response" if response else b"REQMOD icap://a/request"
    layout = b"req-hdr=0, res-hdr=%d, res-body=%d" if response else b"req-hdr=0, req-body=%d%.0a"
    layout %= (len(request), len(request + response))
    framed = b"%s ICAP/1.0\r\nEncapsulated: %s%s\r\n\r\n" % (start, layout, fields)
    for wire in (data, framed + request + response + body):
        loop.run_until_complete(_serve(adapter, wire))


async def _serve(adapter, wire):
    async def drain():
        pass

    reader, answers = asyncio.StreamReader(), []
    reader.feed_data(wire)
    reader.feed_eof()
    link = Link(reader, SimpleNamespace(write=answers.append, drain=drain), lambda: None)
    with suppress(ConnectionResetError):
        await service._serve_one(link, Clients(1).admit(lambda: None), adapter, b'"tag"')
        assert answers[0].startswith(b"ICAP/1.0 ")
    assert not any(answer.startswith(b"ICAP/1.0 500") for answer in answers)


_ICAP_WORDS = (
    "|~\r\n~\r\n\r\n~\r\nPreview: 0~\r\nAllow: 204~0\r\n\r\n~0; ieof\r\n\r\n~1\r\na\r\n~200 OK~304 "
    "~\r\nContent-Type: ~text/html~\r\nContent-Encoding: gzip~\r\nAccept-Encoding: ~http://~[::1]"
    "~\r\nX-Client-IP: ~\r\nHost: ~OPTIONS icap://a/request ICAP/1.0\r\n~Encapsulated: ~null-body=0"
    "~/.well-known/rubricator/review~\r\nX-Rubricator-Action: a"
)
TARGETS = {
    "icap": (check_icap, _ICAP_WORDS.split("~")),
    "decoding": (check_decoding, ["aaaaaaaaaaaaaaaa"]),
}

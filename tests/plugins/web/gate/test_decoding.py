import gzip
import random
import zlib

import brotli
import pytest

from rubricator.plugins.web.gate import decoding
from rubricator.plugins.web.gate.decoding import Decoder, readable_codings, zstd

CONTENT = b" ".join(b"%d" % number for number in random.Random(0).choices(range(999), k=50_000))
CODINGS = [
    ("gzip", gzip.compress),
    ("X-GZIP", lambda data: gzip.compress(data[:999]) + gzip.compress(data[999:]) + b"\r\n"),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", lambda data: zstd.compress(data[:999]) + zstd.compress(data[999:])),
    ("deflate, gzip", lambda data: gzip.compress(zlib.compress(data))),
    ("utf-8", bytes),
]


def decoded(coding, body, step):
    decoder, content = Decoder(coding), bytearray()
    for start in range(0, len(body), step):
        decoder.add(body[start : start + step])
        decoder.read_into(content, len(content) + 1000)
    decoder.read_into(content, 1 << 30)
    return content, decoder.error


@pytest.mark.parametrize(("coding", "encode"), CODINGS)
@pytest.mark.parametrize("step", [7, 1460, 1 << 20])
def test_content_is_the_same_however_the_body_arrives(coding, encode, step):
    assert decoded(coding, encode(CONTENT), step) == (CONTENT, "")


@pytest.mark.parametrize(("coding", "encode"), CODINGS[:-1])
def test_a_bomb_is_read_no_further_than_the_limit(coding, encode, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_DECODED", 1 << 20)

    content, error = decoded(coding, encode(bytes(20 << 20)), 1 << 20)

    assert len(content) < 4 << 20
    assert "expands too far" in str(error)


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", gzip.compress(CONTENT)[:-8] + bytes(8)),
        ("br", brotli.compress(CONTENT, quality=1) + b"junk"),
    ],
    ids=["bad checksum", "trailing junk"],
)
def test_damage_that_browsers_overlook_hides_nothing(coding, body):
    content, error = decoded(coding, body, 1 << 20)

    assert content == CONTENT
    assert bool(error) == (coding == "br")


def test_too_many_codings_are_refused():
    assert decoded("gzip," * 100, gzip.compress(CONTENT), 1000)[1]


@pytest.mark.parametrize(
    ("offered", "kept"),
    [("gzip, deflate", "gzip, deflate"), ("dcz, GZIP;q=1", "GZIP;q=1"), ("*", "identity")],
)
def test_only_readable_codings_are_offered(offered, kept):
    assert readable_codings(offered) == kept

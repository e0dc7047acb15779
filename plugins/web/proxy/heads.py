"""A site's response head, read as browsers read it and rewritten so that all read it alike.

What leaves here has token names, values on one line, and at most one framing. Lengths that
contradict each other are left so, and mitmproxy refuses them, as browsers do.
"""

import re
from collections.abc import Iterable

from rubricator.plugins.web.headers import Field

# Chromium allows four stray bytes first, and takes a missing status for 200.
_STATUS_LINE = re.compile(rb".{0,4}?HTTP(?:/(\d)\.?(\d)?)?\S*[ \t]*(\d{3})?(.*)", re.I | re.S)
_TOKEN = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_HTTP1_FIELD = re.compile(rb"\n(%s)[ \t]*:(.*)" % _TOKEN)
_HTTP2_NAME = re.compile(rb":?" + _TOKEN)
_FOLD = re.compile(rb"\n[ \t]+")
_ONE_LINE = bytes.maketrans(b"\0\r\n", b"   ")
#: Browsers end a line at a bare CR too.
_PLAIN_LINES = bytes.maketrans(b"\0\r", b" \n")
_FRAMING = (b"content-length", b"transfer-encoding")
#: RFC 9113, section 8.2.2.
_NOT_IN_HTTP2 = {
    b"connection",
    b"keep-alive",
    b"proxy-connection",
    b"te",
    b"transfer-encoding",
    b"upgrade",
}


def mended_http1(text: bytes) -> tuple[int, bytes]:
    """The status and the whole head. What is no HTTP at all has status 0, and stays as it is."""
    first, _, rest = text.translate(_PLAIN_LINES).partition(b"\n")
    if not (found := _STATUS_LINE.match(first)):
        return 0, text + b"\r\n\r\n"
    status = int(found[3] or 200)
    modern = (found[1] or b"1", found[2] or b"0") >= (b"1", b"1")
    start = b"HTTP/1.%d %03d %s" % (modern, status, found[4].strip())
    framed = _framed(_parsed(rest), status, may_chunk=modern)
    return status, b"\r\n".join([start, *map(b": ".join, framed), b"\r\n"])


def mended_http2(fields: Iterable[Field]) -> list[Field]:
    kept = [
        (name, value.translate(_ONE_LINE).strip())
        for name, value in fields
        if _HTTP2_NAME.fullmatch(name) and name.lower() not in _NOT_IN_HTTP2
    ]
    status = dict(kept).get(b":status", b"")
    framed = _framed(kept, int(status) if status.isdigit() else 0, may_chunk=False)
    return [(name.lower(), value) for name, value in framed]


def trailer_fields(text: bytes) -> tuple[Field, ...]:
    fields = _parsed(text.translate(_PLAIN_LINES))
    return tuple(field for field in fields if field[0].lower() not in _FRAMING)


def _parsed(text: bytes) -> list[Field]:
    found = _HTTP1_FIELD.findall(b"\n" + _FOLD.sub(b" ", text))
    return [(name, value.strip()) for name, value in found]


def _framed(fields: list[Field], status: int, *, may_chunk: bool) -> list[Field]:
    """Browsers undo only chunking, and read to the end if a length is no number."""
    others = []
    values: dict[bytes, list[bytes]] = {name: [] for name in _FRAMING}
    for name, value in fields:
        if (listed := values.get(name.lower())) is None:
            others.append((name, value))
        else:
            listed += map(bytes.strip, value.lower().split(b","))
    lengths, codings = values.values()
    if status < 200 or status == 204:
        return others
    if may_chunk and b"chunked" in codings and status != 304:
        return [*others, (b"Transfer-Encoding", b"chunked")]
    distinct = {each.lstrip(b"0") or b"0" for each in lengths if each}
    if len(distinct) == 1 and not min(distinct).isdigit():
        return others
    return others + [(b"Content-Length", length) for length in sorted(distinct)]

"""Running the ICAP server. A request that we cannot read gets a 4xx, and its connection ends."""

import asyncio
import logging
import socket
import zlib
from contextlib import AbstractAsyncContextManager
from functools import lru_cache
from pathlib import Path

from rubricator.classifier.reading.urls import parse_url
from rubricator.plugins.net.clients import ClientSlot, serve_streams
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.web import IcapOptions
from rubricator.plugins.web.icap.adapter import Adapter
from rubricator.plugins.web.icap.exchange import Exchange, Link
from rubricator.plugins.web.icap.messages import Head, IcapError

log = logging.getLogger(__name__)

#: As Squid's read_timeout, since a page may fall silent for that long.
IDLE_SECONDS = 900.0

_METHODS = {"/request": "REQMOD", "/response": "RESPMOD"}
# With an empty preview the head alone decides, so what is not text never waits nor reaches us.
_OPTIONS = (
    b"Methods: %s\r\nService: Rubricator\r\nAllow: 204\r\nPreview: 0\r\nTransfer-Preview: *\r\n"
    b"X-Include: X-Client-IP, X-Client-Username\r\nOptions-TTL: 3600\r\n"
)


def describe(options: IcapOptions, state: Path) -> list[str]:
    return [f"{method}: icap://{options.listen}{path}" for path, method in _METHODS.items()]


def serving(
    options: IcapOptions, runtime: Runtime, sockets: list[socket.socket]
) -> AbstractAsyncContextManager[None]:
    adapter = Adapter(runtime, options.hold)

    async def attend(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, slot: ClientSlot
    ) -> None:
        link = Link(reader, writer, slot.hear)
        while not await _serve_one(link, slot, adapter, _tag(runtime.judge.policy.text)):
            await writer.drain()
            slot.mid_message = False
        await link.linger()

    return serve_streams(attend, sockets, options.allow, IDLE_SECONDS)


async def _serve_one(link: Link, slot: ClientSlot, adapter: Adapter, tag: bytes) -> bool:
    """Returns whether the connection must end."""
    exchange = None
    try:
        exchange = Exchange(link, await link.head(), tag)
        slot.mid_message = True
        await _dispatch(exchange, adapter)
        return exchange.last
    except OSError:
        raise
    except IcapError as error:
        status = f"{error.status} {error}"
    except Exception:
        log.exception("An ICAP request failed")
        status = "500 Server Error"
    exchange = exchange or Exchange(link, Head(b"", ()), tag)
    if not exchange.answered:
        exchange.last = True
        exchange.reply(status.encode())
    return True


async def _dispatch(exchange: Exchange, adapter: Adapter) -> None:
    """The statuses are those of RFC 3507 section 4.3.3."""
    method, uri, version = exchange.icap.parts
    if version != "ICAP/1.0":
        raise IcapError("Only ICAP/1.0 is spoken", 505 if version.startswith("ICAP/") else 400)
    if method != "OPTIONS" and method not in _METHODS.values():
        raise IcapError("Method not implemented", 501)
    if not (expected := _METHODS.get(parse_url(uri).path.rstrip("/"))):
        raise IcapError("The services are /request and /response", 404)
    if method not in ("OPTIONS", expected):
        raise IcapError(f"This service takes {expected}", 405)
    await exchange.read_heads()
    if method == "OPTIONS":
        while await exchange.read():
            pass
        exchange.reply(b"200 OK", _OPTIONS % expected.encode())
    elif method == "REQMOD":
        await adapter.request(exchange)
    else:
        await adapter.response(exchange)


@lru_cache(1)
def _tag(policy: str) -> bytes:
    """A new tag tells proxies that answers which they keep are stale (section 4.7)."""
    return b'"rubricator-%08x"' % zlib.crc32(policy.encode(errors="replace"))

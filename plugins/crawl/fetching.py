"""Fetching one page politely, within bounds, and from public addresses only."""

import asyncio
import socket
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple

import aiohttp
from yarl import URL

from rubricator.classifier.reading.charsets import decode, encoding_of
from rubricator.classifier.reading.urls import parse_url, web_link
from rubricator.plugins.crawl.robots import Robots
from rubricator.policies.patterns import Network

AGENT = "Rubricator"
#: After decompression. The rest of a page is left unread.
MOST_PAGE_BYTES = 5_000_000
#: RFC 9309, section 2.5.
MOST_ROBOTS_BYTES = 512_000
MOST_REDIRECTS = 5
#: A host whose robots.txt asks for more seconds between requests is left alone.
LONGEST_DELAY = 60.0

_FIELD_OF_TYPE = {"text/html": "html", "application/xhtml+xml": "html", "text/plain": "text"}
_REDIRECTS, _OVERLOADED = (301, 302, 303, 307, 308), (429, 503)
_NAT64 = IPv6Network("64:ff9b::/96")


class NotFetched(Exception):
    """Says why."""


class FetchedPage(NamedTuple):
    #: After redirects.
    url: str
    #: "html" or "text".
    field: str
    content: str


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = address.ipv4_mapped or address.sixtofour
        if address in _NAT64:
            inner = IPv4Address(address.packed[-4:])
        if inner:
            return is_public(inner)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


def web_url(text: str, base: URL | None = None) -> URL:
    """Without fragment and credentials."""
    parts = parse_url(web_link(text, str(base or "")))
    if parts.host and parts.port != ":0":
        return URL(parts.origin + parts.path + parts.query, encoded=True)
    raise NotFetched(f"{text[:200]!r} is no http or https URL")


@dataclass(slots=True)
class _Host:
    #: One request at a time.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_request: float = float("-inf")
    delay: float = 0.0
    #: Why no more requests go to it.
    closed: str = ""


class _Reply(NamedTuple):
    url: URL
    status: int
    content_type: str
    location: str
    body: bytes


class Fetcher:
    def __init__(self, session: aiohttp.ClientSession, delay: float) -> None:
        self._session = session
        self._hosts: defaultdict[str | None, _Host] = defaultdict(lambda: _Host(delay=delay))
        self._robots: dict[URL, asyncio.Task[Robots]] = {}

    async def page(self, url: URL) -> FetchedPage:
        reply = await self._follow(url, robots=False)
        if reply.status != 200:
            raise NotFetched(f"status {reply.status}")
        if not (kind := _field_of(reply.content_type)):
            raise NotFetched(f"not a page but {reply.content_type[:100]}")
        content = decode(reply.body, encoding_of(reply.body, reply.content_type))
        return FetchedPage(str(reply.url), kind, content)

    async def _follow(self, url: URL, *, robots: bool) -> _Reply:
        """Each redirect is a request like any other, so it passes every check again."""
        for _ in range(MOST_REDIRECTS + 1):
            if not robots and not (await self._rules(url)).allows(url.raw_path_qs):
                raise NotFetched("robots.txt forbids it")
            reply = await self._request(url, robots)
            if reply.status not in _REDIRECTS or not reply.location:
                return reply
            url = web_url(reply.location, url)
        raise NotFetched(f"more than {MOST_REDIRECTS} redirects")

    async def _rules(self, url: URL) -> Robots:
        if (origin := url.origin()) not in self._robots:
            self._robots[origin] = asyncio.create_task(self._read_rules(origin))
        return await self._robots[origin]

    async def _read_rules(self, origin: URL) -> Robots:
        """RFC 9309, section 2.3.1: a missing file allows all, and a failing server nothing."""
        reply = await self._follow(origin / "robots.txt", robots=True)
        if reply.status >= 500:
            raise NotFetched(f"robots.txt has status {reply.status}")
        rules = Robots(reply.body, AGENT)
        host, asked = self._hosts[origin.host], rules.delay
        if asked > LONGEST_DELAY:
            raise NotFetched(f"robots.txt asks for {asked:g} seconds between requests")
        host.delay = max(host.delay, asked)
        return rules

    async def _request(self, url: URL, robots: bool) -> _Reply:
        host = self._hosts[url.host]
        async with host.turn:
            if host.closed:
                raise NotFetched(host.closed)
            await asyncio.sleep(max(host.last_request + host.delay - time.monotonic(), 0))
            try:
                reply = await self._get(url, robots)
            except TimeoutError:
                raise NotFetched("it took too long") from None
            except (aiohttp.ClientError, OSError, ValueError) as error:
                raise NotFetched(str(getattr(error, "strerror", None) or error)) from error
            finally:
                host.last_request = time.monotonic()
            if reply.status in _OVERLOADED:
                host.closed = f"the host asks for a pause (status {reply.status}); resume later"
                raise NotFetched(host.closed)
            return reply

    async def _get(self, url: URL, robots: bool) -> _Reply:
        async with self._session.get(url, allow_redirects=False) as response:
            content_type = response.headers.get("Content-Type", "text/html")
            wanted = response.status // 100 == 2 and (robots or _field_of(content_type))
            body, most = bytearray(), MOST_ROBOTS_BYTES if robots else MOST_PAGE_BYTES
            while wanted and len(body) < most:
                if not (block := await response.content.read(most - len(body))):
                    break
                body += block
            location = response.headers.get("Location", "")
            return _Reply(url, response.status, content_type, location, bytes(body))


def _field_of(content_type: str) -> str | None:
    return _FIELD_OF_TYPE.get(content_type.partition(";")[0].strip().lower())


@asynccontextmanager
async def open_fetcher(
    delay: float, timeout: float, allowed: Sequence[Network]
) -> AsyncIterator[Fetcher]:
    """Private addresses are refused unless they are in an `allowed` network."""

    # Checking here covers names, literals, redirects and names that change their address.
    def open_socket(target: aiohttp.AddrInfoType) -> socket.socket:
        address = ip_address(target[4][0])
        if not (is_public(address) or any(address in network for network in allowed)):
            raise PermissionError(1, f"{address} is a private address (see --allow-private)")
        return socket.socket(*target[:3])

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=open_socket),
        timeout=aiohttp.ClientTimeout(total=timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": f"{AGENT}/{version('rubricator')}"},
    ) as session:
        yield Fetcher(session, delay)

"""The PROXY protocol, by which a load balancer names the client behind its connection."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from aiosmtpd.proxy_protocol import AF, V2_CMD, get_proxy

from rubricator.plugins.net.peers import is_within, peer_address
from rubricator.plugins.web.proxy.patches.connections import HEAD_SECONDS
from rubricator.policies.patterns import Network

Accept = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


def behind_balancers(accept: Accept, balancers: tuple[Network, ...]) -> Accept:
    async def accept_client(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            relayed = is_within(peer_address(writer.get_extra_info("peername")), balancers)
            if not relayed or await _read_header(reader, writer):
                await accept(reader, writer)

    return accept_client


async def _read_header(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
    with suppress(OSError, EOFError):
        async with asyncio.timeout(HEAD_SECONDS):
            header = await get_proxy(reader)
        # A header that names no client, as a health check's, must not borrow the balancer's trust.
        if header and header.command != V2_CMD.LOCAL and header.family in (AF.INET, AF.INET6):
            # mitmproxy learns the client's address from here alone.
            facts = writer.transport._extra  # type: ignore[attr-defined]
            facts["peername"] = (str(header.src_addr), header.src_port)
            return True
    return False

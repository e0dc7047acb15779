"""Running the milter."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from rubricator.plugins.mail.milter.options import MilterOptions
from rubricator.plugins.mail.milter.session import MilterSession
from rubricator.plugins.net.clients import Clients, ClientSlot
from rubricator.plugins.runtime import Runtime

#: As libmilter. The server says nothing to us while its own client uploads a message.
IDLE_SECONDS = 7210.0


def describe(options: MilterOptions, state: Path) -> list[str]:
    address = options.listen if options.listen.path else f"inet:{options.listen}"
    return [f"In Postfix's main.cf: smtpd_milters = {address}"]


@asynccontextmanager
async def serving(
    options: MilterOptions, runtime: Runtime, sockets: list[socket.socket]
) -> AsyncIterator[None]:
    clients = Clients(IDLE_SECONDS)

    async def attend(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, slot: ClientSlot
    ) -> None:
        await MilterSession(options, runtime, clients, slot).run(reader, writer)

    async with clients.listening(sockets, clients.streams(attend, options.allow)):
        yield

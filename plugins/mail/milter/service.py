"""Running the milter."""

import socket
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from rubricator.plugins.mail.milter.session import MilterSession
from rubricator.plugins.net.clients import serve_streams
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.mail import MilterOptions

#: As libmilter. The server says nothing to us while its own client uploads a message.
IDLE_SECONDS = 7210.0


def describe(options: MilterOptions, state: Path) -> list[str]:
    address = options.listen if options.listen.path else f"inet:{options.listen}"
    return [f"In Postfix's main.cf: smtpd_milters = {address}"]


def serving(
    options: MilterOptions, runtime: Runtime, sockets: list[socket.socket]
) -> AbstractAsyncContextManager[None]:
    return serve_streams(
        lambda reader, writer, slot: MilterSession(options, runtime, slot).run(reader, writer),
        sockets,
        options.allow,
        IDLE_SECONDS,
    )

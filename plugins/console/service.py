"""Runs the console in a worker."""

import asyncio
import socket
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from rubricator.plugins.console.access import Access, read_token
from rubricator.plugins.console.app import make_app
from rubricator.plugins.console.console import Console
from rubricator.plugins.net.tls import server_context
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.web import ConsoleOptions

#: Requests at work at one time. The rest wait.
THREADS = 6
#: Seconds for those to finish when the daemon stops.
GRACE = 20


def prepare(options: ConsoleOptions, state: Path) -> None:
    read_token(options, state)
    server_context(options.tls_cert, options.tls_key)


def describe(options: ConsoleOptions, state: Path) -> list[str]:
    address, token = options.listen, read_token(options, state)
    if address.path:
        return [f"The token is {token}"]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address.host, address.host)
    scheme = "https" if options.tls_cert else "http"
    lines = [f"Log in: {scheme}://{replace(address, host=host)}/login?token={quote(token)}"]
    if not (address.is_loopback or options.tls_cert):
        lines.append("Without a certificate, the token crosses the network unencrypted.")
    return lines


@asynccontextmanager
async def serving(
    options: ConsoleOptions, runtime: Runtime, sockets: list[socket.socket]
) -> AsyncIterator[None]:
    tls = server_context(options.tls_cert, options.tls_key)
    threads = ThreadPoolExecutor(THREADS, thread_name_prefix="console")
    app = make_app(Console(runtime), Access(options, runtime.state), threads)
    # An access log would record the token of each login link.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=GRACE)
    await runner.setup()
    try:
        for each in sockets:
            await web.SockSite(runner, each, ssl_context=tls).start()
        yield
    finally:
        await runner.cleanup()
        await asyncio.to_thread(threads.shutdown)

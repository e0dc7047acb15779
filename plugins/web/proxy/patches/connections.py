"""One client's sockets. A side is read only as fast as what it sends can be passed on."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from mitmproxy import connection, ctx
from mitmproxy.flow import Flow
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.mode_servers import ProxyConnectionHandler

#: For a client to send a request's head. mitmproxy then allows ten minutes of silence.
HEAD_SECONDS = 30
#: A client that asks and does not read is itself not read once this much waits for it.
MAX_UNSENT = 16 << 20

#: As much as asyncio takes from a socket at once.
READ_BYTES = 256 << 10
#: Pieces of a body that may queue up while their stream waits for a verdict or for its origin.
MAX_WAITING_EVENTS = 8

_QUIET_SECONDS = 0.3
_SIGNS_OF_LIFE = {"requestheaders", "http_connect", "server_connect"}

_stalls: WeakKeyDictionary[asyncio.Task[Any], Callable[[], bool]] = WeakKeyDictionary()


def stall_reader(while_: Callable[[], bool]) -> None:
    """Stop reading the socket whose data is being handled. Layers run in its reader's task."""
    if task := asyncio.current_task():
        _stalls[task] = while_


def hang_up(client: connection.Client) -> None:
    """End a client's connections. Not one more byte is written to any of them."""
    client.error = "refused by the filter"
    if handler := ctx.master.addons.get("proxyserver").connections.get(client.id):
        handler.close()


class PacedHandler(ProxyConnectionHandler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)  # type: ignore[no-untyped-call]
        self._flows: WeakSet[Flow] = WeakSet()
        self._progress = asyncio.Event()
        self._to_client = self.transports[self.client].writer
        self._idle_seconds = self.timeout_watchdog.timeout
        self.timeout_watchdog.timeout = HEAD_SECONDS
        # mitmproxy's five would leave a page waiting for ever behind five event streams.
        self.max_conns.default_factory = lambda: asyncio.Semaphore(100)

    @property
    def busy(self) -> bool:
        """Whether closing now would cut something off."""
        return (
            any(flow.live for flow in self._flows)
            or time.time() - self.timeout_watchdog.last_activity < _QUIET_SECONDS
            or _unsent(self._to_client) > 0
        )

    def close(self) -> None:
        for each in list(self.transports.values()):
            if each.writer:
                each.writer.close()
            if each.handler and each.handler is not asyncio.current_task():
                each.handler.cancel()

    async def handle_client(self) -> None:
        """A client counts until it has taken our last bytes, or has been too long about it."""
        await super().handle_client()
        if isinstance(self._to_client, asyncio.StreamWriter) and _unsent(self._to_client):
            with suppress(OSError):
                await asyncio.wait_for(self._to_client.wait_closed(), self._idle_seconds)
            self._to_client.transport.abort()

    async def handle_connection(self, conn: connection.Connection) -> None:
        if conn is self.client:
            # mitmproxy notes this task only once it first waits, and crashes if it ends sooner.
            await asyncio.sleep(0)
        if isinstance(reader := self.transports[conn].reader, asyncio.StreamReader):
            _widen(reader)
        await super().handle_connection(conn)

    async def handle_hook(self, hook: commands.StartHook) -> None:
        if hook.name in _SIGNS_OF_LIFE:
            self.timeout_watchdog.timeout = self._idle_seconds
            if hook.name == "requestheaders":
                self._flows.add(hook.args()[0])
        await super().handle_hook(hook)

    async def server_event(self, event: events.Event) -> None:
        await super().server_event(event)
        self._progress.set()

    async def drain_writers(self) -> None:
        """Wait for the other side only.

        mitmproxy waits for both, which hangs when a peer, too, stops reading while it cannot write.
        """
        task = asyncio.current_task()
        assert task
        client = self.transports.get(self.client)
        from_client = client is not None and client.handler is task
        for each in list(self.transports.values()):
            opposite = (each is client) != from_client
            if each.writer and (opposite or _unsent(each.writer) > MAX_UNSENT):
                try:
                    await each.writer.drain()
                except OSError as error:
                    if each.handler:
                        each.handler.cancel(f"Error sending data: {error}")
        stalled = _stalls.pop(task, None)
        while stalled and stalled():
            self._progress.clear()
            await self._progress.wait()


def _widen(reader: asyncio.StreamReader) -> None:
    """mitmproxy asks for 64 kB at a time, and each piece makes a trip through every layer."""
    read = reader.read
    vars(reader).update(_limit=READ_BYTES, read=lambda _: read(READ_BYTES))


def _unsent(writer: object) -> int:
    if isinstance(writer, asyncio.StreamWriter):
        return writer.transport.get_write_buffer_size()
    return 0  # UDP, or one of mitmproxy's own network stacks.

"""The clients of one front end: how many, how slow, how much memory, and shutting down.

Slow or idle clients can neither lock others out nor hold memory for ever. One sweep a second
serves them all, since a timer for each command costs more than the command.
"""

import asyncio
import resource
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from operator import attrgetter

from rubricator.plugins.net.accepting import Listener
from rubricator.plugins.net.peers import LOOPBACK, is_within, peer_address
from rubricator.plugins.net.sockets import BACKLOG
from rubricator.policies.patterns import Network

#: Messages are read and written in pieces of this size, so that others get a turn between them.
PIECE_BYTES = 1 << 16
#: Of all large messages being received at once: four of the largest. Past it, senders must retry.
MAX_HELD_BYTES = 256 << 20
#: Past this, each new client takes the place of the one that has been silent longest.
MAX_CONNECTIONS = 2000
#: For unfinished messages at shutdown. The worker itself is killed after 30.
GRACE_SECONDS = 20.0


@dataclass(slots=True, eq=False)
class ClientSlot:
    clients: "Clients"
    dismiss: Callable[[], None]
    #: When the client last finished a command or a piece of a message. A trickle is silence.
    heard: float = field(default_factory=time.monotonic)
    #: Bytes of a large message.
    held: int = 0
    #: A message has begun and has not had its answer.
    mid_message: bool = False
    #: The client is waiting for us, so its silence is not its fault.
    waiting: bool = False

    def hear(self) -> None:
        self.heard = time.monotonic()

    def reserve(self, size: int) -> bool:
        """Whether there is room for a message that has grown to `size`. Small ones always fit."""
        more = max(size - 2 * PIECE_BYTES - self.held, 0)
        if self.clients.held + more > MAX_HELD_BYTES:
            return False
        self.clients.held += more
        self.held += more
        return True

    def release(self) -> None:
        self.clients.held -= self.held
        self.held = 0

    def end_message(self) -> None:
        self.mid_message = self.waiting = False
        self.release()


StreamHandler = Callable[[asyncio.StreamReader, asyncio.StreamWriter, ClientSlot], Awaitable[None]]


class Clients:
    def __init__(self, idle_seconds: float) -> None:
        self.idle_seconds = idle_seconds
        self.closing = False
        # A client may need a second descriptor for the next hop, and others need some too.
        self._capacity = min(MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 3)
        self._slots: set[ClientSlot] = set()
        #: Bytes of all large messages.
        self.held = 0

    def admit(self, dismiss: Callable[[], None]) -> ClientSlot:
        slot = ClientSlot(self, dismiss)
        self._slots.add(slot)
        if len(self._slots) > self._capacity:
            silent = (each for each in self._slots if not each.waiting)
            self._dismiss(min(silent, key=attrgetter("heard")))
        return slot

    def leave(self, slot: ClientSlot) -> None:
        slot.release()
        self._slots.discard(slot)

    @asynccontextmanager
    async def listening(
        self, sockets: list[socket.socket], protocol: Callable[[], asyncio.BaseProtocol]
    ) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        for each in sockets:
            if isinstance(each, Listener):
                # A sender that is cut off before its answer sends the message again.
                each.patience = self.idle_seconds
        # create_server takes Unix sockets too, and leaves their files to the parent process.
        servers = [await loop.create_server(protocol, sock=s, backlog=BACKLOG) for s in sockets]
        sweeping = asyncio.create_task(self._sweep())
        try:
            yield
        finally:
            sweeping.cancel()
            for server in servers:
                server.close()
            await self._shut_down()

    def streams(
        self, handler: StreamHandler, allow: tuple[Network, ...]
    ) -> Callable[[], asyncio.BaseProtocol]:
        """A protocol that runs `handler` for each client from loopback or an allowed network."""

        async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            if not is_within(peer_address(writer.get_extra_info("peername")), LOOPBACK + allow):
                return writer.transport.abort()
            slot = self.admit(writer.transport.abort)
            try:
                with suppress(OSError, asyncio.IncompleteReadError):
                    await handler(reader, writer, slot)
                    # The slot is kept until the client has read its answer.
                    writer.close()
                    await writer.wait_closed()
            finally:
                writer.transport.abort()
                self.leave(slot)

        return lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(PIECE_BYTES), attend)

    def _dismiss(self, slot: ClientSlot) -> None:
        self.leave(slot)
        slot.dismiss()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(1)
            long_ago = time.monotonic() - self.idle_seconds
            for slot in [s for s in self._slots if s.heard < long_ago and not s.waiting]:
                self._dismiss(slot)

    async def _shut_down(self) -> None:
        self.closing = True
        deadline = time.monotonic() + GRACE_SECONDS
        while True:
            late = time.monotonic() > deadline
            for slot in [each for each in self._slots if late or not each.mid_message]:
                self._dismiss(slot)
            await asyncio.sleep(0.02)
            if not self._slots:
                return


def serve_streams(
    handler: StreamHandler,
    sockets: list[socket.socket],
    allow: tuple[Network, ...],
    idle_seconds: float,
) -> AbstractAsyncContextManager[None]:
    """The whole service of a front end that is one coroutine for each connection."""
    clients = Clients(idle_seconds)
    return clients.listening(sockets, clients.streams(handler, allow))

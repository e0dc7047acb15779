"""Accepts no more connections than this process has descriptors for, on all front ends together.

When it is full, the quietest connections are closed. If none is quiet, new clients wait in the
kernel's queue. What is left over serves next hops, sites, the database and reloads.
"""

import asyncio
import errno
import logging
import resource
import socket
import time
from contextlib import suppress
from operator import attrgetter
from typing import Any
from weakref import WeakSet

log = logging.getLogger(__name__)

#: Of the limit on open files. Each client may need a second descriptor.
CLIENT_SHARE = 3 / 8
#: Seconds of silence before a client may lose its place; and if it is waiting for our answer.
IDLE_SECONDS, UNANSWERED_SECONDS = 2.0, 10.0
WARNING_SECONDS = 60.0

#: Room is made once in this long, which is also how long asyncio pauses a listener.
_ROUND_SECONDS = 1.0
#: For the front ends to notice the connections that were shut, and close them.
_CLOSING_SECONDS = 0.1


class _Connection(socket.socket):
    """Knows from when on it counts as quiet."""

    patience = UNANSWERED_SECONDS
    quiet_from = 0.0

    def recv(self, *arguments: Any) -> bytes:
        self.quiet_from = time.monotonic() + self.patience
        return super().recv(*arguments)

    def recv_into(self, *arguments: Any) -> int:
        self.quiet_from = time.monotonic() + self.patience
        return super().recv_into(*arguments)

    def send(self, *arguments: Any) -> int:
        self.quiet_from = time.monotonic() + IDLE_SECONDS
        return super().send(*arguments)

    def sendmsg(self, *arguments: Any) -> int:
        self.quiet_from = time.monotonic() + IDLE_SECONDS
        return super().sendmsg(*arguments)

    def close(self) -> None:
        _room.connections.discard(self)
        super().close()


class _Room:
    def __init__(self) -> None:
        self.connections: WeakSet[_Connection] = WeakSet()
        self._made = self._warned = float("-inf")

    def is_full(self) -> bool:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return 0 < limit * CLIENT_SHARE <= len(self.connections)

    def make(self) -> bool:
        """Say whether some may be free in a moment."""
        now = time.monotonic()
        if now - self._warned > WARNING_SECONDS:
            self._warned = now
            log.warning(
                "%d connections are all that the limit on open files allows. Quiet ones are "
                "closed and new ones wait. Raise the limit, or add workers.",
                len(self.connections),
            )
        if now - self._made >= _ROUND_SECONDS:
            self._made = now
            quietest = sorted(self.connections, key=attrgetter("quiet_from"))
            for each in quietest[: len(quietest) // 2]:
                if each.quiet_from < now:
                    with suppress(OSError):
                        each.shutdown(socket.SHUT_RDWR)
        return now - self._made < _CLOSING_SECONDS


_room = _Room()


class Listener(socket.socket):
    """asyncio calls `accept` in a loop until it would block, whichever library serves."""

    #: How long a client that waits for our answer keeps its place.
    patience = UNANSWERED_SECONDS
    _pausing = False

    def accept(self) -> tuple[socket.socket, Any]:
        # After a lack of descriptors asyncio would go on calling, and set a timer for each call.
        if self._pausing:
            self._pausing = False
            raise BlockingIOError
        try:
            if _room.is_full():
                raise OSError(errno.EMFILE, "no room for another connection")
            descriptor, address = self._accept()  # type: ignore[attr-defined]
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM):
                if _room.make():
                    raise BlockingIOError from None
                self._pausing = True
            raise
        connection = _Connection(self.family, self.type, self.proto, descriptor)
        connection.patience, connection.quiet_from = self.patience, time.monotonic() + IDLE_SECONDS
        _room.connections.add(connection)
        return connection, address


def report_unless_pausing(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """An exception handler. asyncio reports each pause, and one that ends after its server did."""
    message = context["message"]
    if not (message.startswith("socket.accept() out of") or "._start_serving(" in message):
        loop.default_exception_handler(context)

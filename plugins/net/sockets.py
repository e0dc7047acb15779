"""Listening sockets. The parent holds them, so clients wait in line while a worker restarts."""

import errno
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.accepting import Listener
from rubricator.plugins.net.address import Address

#: Connections that may wait for each worker. The kernel lowers it to net.core.somaxconn.
BACKLOG = 4096

#: Open to local users, as a loopback port is. The socket's folder says who may reach it.
_UNIX_MODE = 0o666

_CURES = {
    errno.EADDRINUSE: "Stop the program that uses it, or choose another address.",
    errno.EACCES: "Choose a port above 1023, or a folder that this user may write to.",
    errno.EADDRNOTAVAIL: "Choose an address of this machine.",
    errno.ENOENT: "Create its folder.",
}


def listen(address: Address) -> list[socket.socket]:
    """One listening socket for each address that the host's name stands for."""
    return listen_for_workers(address, 1)[0]


def listen_for_workers(address: Address, workers: int) -> list[list[socket.socket]]:
    """Each worker's sockets.

    Workers that share a socket race for it, and the winner takes a whole burst of connections.
    So each gets its own where the kernel deals connections out, which is for TCP on Linux.
    """
    copies = workers if sys.platform == "linux" and not address.path else 1
    try:
        with ExitStack() as opened:
            first = [_bind_unix(address.path, opened)] if address.path else _bind(address, opened)
            groups = [first] + [
                [_share_port(each, opened) for each in first] for _ in range(copies - 1)
            ]
            for group in groups:
                for each in group:
                    each.listen(BACKLOG)
                    each.setblocking(False)
            opened.pop_all()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        cure = _CURES.get(getattr(error, "errno", 0), "Check the address.")
        raise RubricatorError(f"cannot listen on {address}: {reason}. {cure}") from error
    return [groups[worker % copies] for worker in range(workers)]


def bound_address(listener: socket.socket) -> Address:
    name = listener.getsockname()
    return Address(path=name) if listener.family == socket.AF_UNIX else Address(*name[:2])


def _bind(address: Address, opened: ExitStack) -> list[socket.socket]:
    found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    places = list(dict.fromkeys((family, place) for family, *_, place in found))
    listeners: list[socket.socket] = []
    for number, (family, place) in enumerate(places, 1):
        port = listeners[0].getsockname()[1] if listeners else address.port
        try:
            listener = _tcp_socket(family, opened)
            listener.bind((place[0], port, *place[2:]))
        except OSError as error:
            # localhost stands for ::1 even where IPv6 is off.
            absent = error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
            if not absent or (number == len(places) and not listeners):
                raise
        else:
            listeners.append(listener)
    return listeners


def _tcp_socket(family: socket.AddressFamily, opened: ExitStack) -> socket.socket:
    # asyncio turns Nagle's delay off only on sockets that name their protocol.
    listener = opened.enter_context(Listener(family, socket.SOCK_STREAM, socket.IPPROTO_TCP))
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    if family == socket.AF_INET6:
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    return listener


def _share_port(original: socket.socket, opened: ExitStack) -> socket.socket:
    # The original was bound without SO_REUSEPORT, so that it could not join another daemon's port.
    sharer = _tcp_socket(original.family, opened)
    for each in (original, sharer):
        each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    sharer.bind(original.getsockname())
    return sharer


def _bind_unix(path: str, opened: ExitStack) -> socket.socket:
    if Path(path).is_socket():
        try:
            with socket.socket(socket.AF_UNIX) as probe:
                probe.settimeout(1)
                probe.connect(path)
        except ConnectionRefusedError:
            Path(path).unlink()  # Left by a daemon that has ended.
    listener = opened.enter_context(Listener(socket.AF_UNIX))
    listener.bind(path)
    Path(path).chmod(_UNIX_MODE)
    return listener

"""Where the proxy must not lead: our own ports and, for remote clients, the host's inside."""

import asyncio
import errno
import socket
from collections.abc import Iterable

from rubricator.plugins.net.address import Address
from rubricator.plugins.net.peers import IpAddress, parse_address

#: Behind an upstream proxy there may be no name server that answers.
_RESOLVE_SECONDS = 3


class Destinations:
    def __init__(self, own: Iterable[Address]) -> None:
        self._own_ports = {address.port for address in own if not address.path}

    def forbids(self, address: str, port: int, *, remote: bool) -> bool:
        parsed = parse_address(address)
        # A connection to 0.0.0.0 or :: arrives at loopback.
        inside = parsed.is_loopback or parsed.is_unspecified
        if remote and (inside or parsed.is_link_local):
            return True
        return port in self._own_ports and (inside or _is_this_machine(parsed))

    async def forbids_name(self, host: str, port: int, *, remote: bool) -> bool:
        """A name may resolve otherwise next time, so ask `forbids` again once connected."""
        if not remote and port not in self._own_ports:
            return False
        try:
            async with asyncio.timeout(_RESOLVE_SECONDS):
                loop = asyncio.get_running_loop()
                found = await loop.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (OSError, ValueError):
            return False
        return any(self.forbids(str(place[0]), port, remote=remote) for *_, place in found)


def _is_this_machine(address: IpAddress) -> bool:
    if address.is_link_local:
        return True  # Without its interface's name we cannot tell.
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(address), 0))
    except OSError as error:
        return error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
    return True

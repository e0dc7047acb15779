"""Who is at the other end of a connection, and whether they are trusted."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address
from rubricator.policies.patterns import Network

IpAddress = IPv4Address | IPv6Address

LOOPBACK = (ip_network("127.0.0.0/8"), ip_network("::1"))


def peer_address(peername: object) -> str:
    """The IP address in a socket's peer name. A Unix socket's peer counts as 127.0.0.1."""
    if isinstance(peername, tuple):
        return str(peername[0])
    # Without a name, the peer has hung up already.
    return "" if peername is None else "127.0.0.1"


def parse_address(text: str) -> IpAddress:
    address = ip_address(text.partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address


def is_within(address: str, networks: tuple[Network, ...]) -> bool:
    if not (address and networks):
        return False
    parsed = parse_address(address)
    return any(parsed in network for network in networks)


def client_address(text: str) -> str:
    """The IP address that a mail server reports, as in RFC 5321 4.1.3; empty if it is none."""
    try:
        return str(ip_address(text.lower().removeprefix("ipv6:").partition("%")[0]))
    except ValueError:
        return ""


def check_closed(listen: Address, allow: tuple[Network, ...]) -> None:
    if not listen.is_loopback and not allow:
        raise RubricatorError(
            f"Listening on {listen} would let anyone in. Name your servers' networks with --allow."
        )

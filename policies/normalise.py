"""One spelling for each host, URL and mail address, so that no other spelling dodges a rule."""

import ipaddress
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from rubricator.classifier.reading.mail.addresses import bare_address, split_address, unquoted
from rubricator.classifier.reading.urls import PLAIN_HOST, as_written, host_in, parse_url
from rubricator.policies.tokens import masked

#: RFC 1035 section 2.3.4.
MAX_HOST_LENGTH = 253

HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*")

_PLAIN_HOST = re.compile(PLAIN_HOST)
_PLAIN_ADDRESS = re.compile(rf"[a-z0-9_.+=-]+@(?!.{{{MAX_HOST_LENGTH}}}){PLAIN_HOST}")
_MORE_THAN_A_HOST = re.compile(r"[\s/\\?#@:]")


class Location(NamedTuple):
    host: str
    #: Starts with a slash and ends without one; empty for a site's front page.
    path: str = ""
    #: With its question mark.
    query: str = ""


def plain_host(host: str) -> str:
    """As browsers read it, with no final dot. An IPv6 address is short and has no brackets."""
    if not (_PLAIN_HOST.fullmatch(host) or _MORE_THAN_A_HOST.search(host)):
        host = host_in(f"http://{host}")
    return _trimmed(host)


def _trimmed(host: str) -> str:
    if ":" in host:
        with suppress(ValueError):
            address = ipaddress.IPv6Address(host.strip("[]"))
            return str(address.ipv4_mapped or address)
    return host.lower().rstrip(".")[-MAX_HOST_LENGTH:]


def domains_of(host: str) -> Iterator[str]:
    """A plain host and each domain above it."""
    while host:
        yield host
        host = host.partition(".")[2]


def host_of(url: str) -> str:
    return _trimmed(host_in(url))


def public_part(url: str) -> str:
    """Without credentials, query string and fragment, and with the path's secrets masked."""
    parts = as_written(url)
    # After a semicolon, servlets put a session's key in the path.
    return parts.origin + masked(parts.path.partition(";")[0])


def locate(url: str) -> Location:
    """Scheme, port, credentials and fragment are dropped; the rest is decoded and lower-cased."""
    _, _, host, _, path, query = parse_url(url)
    # Servers decode a path before they follow it, and most take two slashes for one.
    if "%" in path or "/." in path or "//" in path or "\\" in path:
        path = posixpath.normpath("/" + unquote(path).replace("\\", "/").lstrip("/"))
    if query:
        query = unquote(query).replace(" ", "+").lower()
    return tuple.__new__(Location, (_trimmed(host), path.rstrip("/").lower(), query))


def plain_address(address: str) -> str:
    if _PLAIN_ADDRESS.fullmatch(address):
        return address
    address = unquoted(bare_address(address))
    local, domain = split_address(address)
    return f"{local.lower()}@{plain_host(domain)}" if domain else address.lower()


def mailboxes(address: str) -> tuple[str, ...]:
    """The plain address and, for ann+news@example.org, the mailbox that it reaches."""
    address = plain_address(address)
    if "+" not in address:
        return (address,)
    local, domain = split_address(address)
    return address, f"{local.partition('+')[0]}@{domain}"

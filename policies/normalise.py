"""One spelling for each host, URL and mail address, so that no other spelling dodges a rule."""

import ipaddress
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

#: RFC 1035 section 2.3.4.
MAX_HOST_LENGTH = 253

HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*")

# RFC 3986 appendix B, with the scheme optional and a backslash read as browsers read it.
_URL = re.compile(
    r"(?:[a-zA-Z*][a-zA-Z0-9+.-]*://)?(?:[^/\\?#]*@)?"
    r"(?P<host>\[[^\]/]*\]|[^/\\?#:]*)(?::(?P<port>[^/\\?#]*))?"
    r"(?P<path>[^?#]*)(?P<query>\?[^#]*)?"
)


class Location(NamedTuple):
    host: str
    #: Starts with a slash and ends without one; empty for a site's front page.
    path: str = ""
    #: With its question mark.
    query: str = ""


def plain_host(host: str) -> str:
    """Lower case, punycode, no final dot; an IPv6 address short and without brackets."""
    if not host.isascii():
        host = ".".join(map(_punycode, re.split("[.。．｡]", host[-MAX_HOST_LENGTH:])))
    if ":" in host:
        with suppress(ValueError):
            address = ipaddress.IPv6Address(host.strip("[]"))
            return str(address.ipv4_mapped or address)
    return host.lower().rstrip(".")[-MAX_HOST_LENGTH:]


def _punycode(label: str) -> str:
    import idna  # Its tables take longer to load than most policies do.

    try:
        label = idna.uts46_remap(label, std3_rules=False)
    except UnicodeError:
        return label
    # Not idna.encode, which refuses names that browsers open, such as those with emoji.
    return label if label.isascii() else "xn--" + label.encode("punycode").decode()


def domains_of(host: str) -> Iterator[str]:
    """A plain host and each domain above it."""
    while host:
        yield host
        host = host.partition(".")[2]


def url_parts(url: str) -> re.Match[str]:
    """The groups `host`, `port`, `path` and `query`, as they were written."""
    parts = _URL.match(url)
    assert parts, "every part of the pattern is optional"
    return parts


def host_of(url: str) -> str:
    return plain_host(url_parts(url)["host"])


def public_part(url: str) -> str:
    """Without credentials, query string and fragment."""
    return re.sub(r"(?<=//)[^/]*@", "", url[: url_parts(url).end("path")], count=1)


def locate(url: str) -> Location:
    """Scheme, port, credentials and fragment are dropped; the rest is decoded and lower-cased."""
    host, path, query = url_parts(url).group("host", "path", "query")
    if "%" in path or "/." in path or "//" in path or "\\" in path:
        path = posixpath.normpath("/" + unquote(path).replace("\\", "/").lstrip("/"))
    return Location(
        plain_host(host), path.rstrip("/").lower(), unquote(query).lower() if query else ""
    )


def plain_address(address: str) -> str:
    local, at, domain = address.strip("<> ").rpartition("@")
    if not at:
        return domain.lower()
    return local.strip('"').lower() + "@" + plain_host(domain)


def mailboxes(address: str) -> tuple[str, ...]:
    """The plain address and, for ann+news@example.org, the mailbox that it reaches."""
    address = plain_address(address)
    if "+" not in address:
        return (address,)
    local, _, domain = address.rpartition("@")
    return address, f"{local.partition('+')[0]}@{domain}"

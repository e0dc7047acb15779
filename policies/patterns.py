"""Hosts, networks and patterns as an administrator types them.

The only wildcard is `*`. Matching never backtracks, so no pattern can run away.
Each parser raises ValueError with the cure.
"""

import ipaddress
import re
from dataclasses import dataclass

from rubricator.classifier.reading.urls import as_written
from rubricator.policies.normalise import HOST, Location, locate, plain_address, plain_host

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

#: In front of a URL pattern: that page alone, with no subdomain and nothing below it.
EXACT = "="


class Glob:
    __slots__ = ("first", "last", "middle", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.first, *rest = text.split("*")
        self.last = rest.pop() if rest else None
        self.middle = [piece for piece in rest if piece]

    def matches(self, value: str) -> bool:
        if self.last is None:
            return value == self.first
        start, end = len(self.first), len(value) - len(self.last)
        if start > end or not value.startswith(self.first) or not value.endswith(self.last):
            return False
        for piece in self.middle:
            start = value.find(piece, start, end)
            if start < 0:
                return False
            start += len(piece)
        return True


@dataclass(frozen=True, slots=True)
class UrlPattern:
    """Host and path are matched apart, so that a path cannot pose as a trusted host."""

    text: str
    host: Glob
    subdomains: Glob
    page: Glob
    below: Glob
    #: The pattern itself, read as an address.
    sample: Location
    exact: bool = False

    def matches(self, location: Location) -> bool:
        if self.exact:
            return self._matches_exactly(location)
        if not (self.host.matches(location.host) or self.subdomains.matches(location.host)):
            return False
        page = location.path + location.query if self.sample.query else location.path
        return self.page.matches(page) or self.below.matches(page)

    def _matches_exactly(self, location: Location) -> bool:
        """A star stays within its segment. `;jsessionid=1` at the end makes no other page."""
        path, query = location.path, location.query if self.sample.query else ""
        return (
            self.host.matches(location.host)
            and path.count("/") == self.sample.path.count("/")
            and any(self.page.matches(each + query) for each in (path, path.partition(";")[0]))
        )


def parse_url_pattern(text: str) -> UrlPattern:
    exact, text = text.startswith(EXACT), text.removeprefix(EXACT)
    if "*" in text and "/" not in text:
        raise ValueError(
            f"{text!r} could be a host or a path. Write {text + '/*'!r} for a host, "
            f"or {'*/' + text!r} for a path on any host."
        )
    if as_written(text).port:
        raise ValueError(f"{text!r} has a port, but rules hold for every port. Remove it.")
    host, path, query = locate(text)
    if text.startswith("^") or not HOST.fullmatch(host.replace("*", "x")):
        raise ValueError(f"{text!r} is not a URL pattern. Write it like example.org/games/*.")
    sample = Location(host, path if exact else path.removesuffix("/*"), query)
    page = sample.path + query
    below = page + ("&*" if query else "/*")
    globs = Glob(host), Glob(f"*.{host}"), Glob(page), Glob(below)
    return UrlPattern(EXACT * exact + host + page, *globs, sample, exact)


def parse_host(text: str) -> str:
    if HOST.fullmatch(host := plain_host(text)):
        return host
    parts = as_written(text)
    if parts.path.strip("/*") or parts.query:
        raise ValueError(f"{text!r} is more than a host. Cut it to the host, or use `url`.")
    if parts.port:
        raise ValueError(f"{text!r} has a port, but rules hold for every port. Remove it.")
    host = plain_host(parts.host).removeprefix("*.").removeprefix(".")
    if "@" in text or not HOST.fullmatch(host):
        raise ValueError(
            f"{text!r} is not a host name. Write it like example.org, which covers its "
            "subdomains; `url` takes wildcards and `sender` takes mail addresses."
        )
    return host


def parse_address_pattern(text: str) -> Glob:
    """A bare domain stands for every address at it, and <> for the null sender."""
    if text == "<>":
        return Glob("")
    address = plain_address(text if "@" in text or "*" in text else f"*@{text}")
    if re.search(r"[\s<>]|@$", address) or not ("@" in text or "*" in text or "." in text):
        raise ValueError(
            f'{text!r} is not an address. Write it like ann@example.org or "*@example.org".'
        )
    return Glob("*" + address if address.startswith("@") else address)


def parse_user_pattern(text: str) -> Glob:
    return Glob(text.lower())


def parse_network(text: str) -> Network:
    try:
        interface = ipaddress.ip_interface(text)
    except ValueError:
        raise ValueError(
            f"{text!r} is not an IP address or network. Write it like 10.1.2.3 or 10.1.0.0/16."
        ) from None
    return interface.network

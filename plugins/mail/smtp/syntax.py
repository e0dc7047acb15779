"""The arguments of MAIL, RCPT and XFORWARD, and which recipients are ours.

An address is checked only as far as is needed to pass it on safely. It loses comments and routes
but keeps its spelling, and whether it exists is for the next hop to say.
"""

import re
from collections.abc import Iterable

from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.reading.mail.addresses import split_address, split_path
from rubricator.plugins.mail.delivery.base import EnvelopeAddress
from rubricator.policies.normalise import plain_host

# Control characters, and the surrogates that stand for bytes that are not UTF-8.
_NEVER = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_XFORWARD_NAMES = ("NAME", "ADDR", "PORT", "PROTO", "HELO", "IDENT", "SOURCE")
# Postfix passes on a HELO of any length. A value is cut at 255 characters, but not inside a `+XX`.
_ATTRIBUTE = re.compile(
    rf"({'|'.join(_XFORWARD_NAMES)})=([!-~]{{0,255}})(?:\Z|(?<!\+)(?<!\+.)[!-~]+)",
    re.IGNORECASE | re.ASCII,
)

XFORWARD = " ".join(("XFORWARD", *_XFORWARD_NAMES))


def parse_path(argument: str | None, keyword: str) -> EnvelopeAddress | None:
    """Read what follows MAIL or RCPT, which begins with `keyword`. None if it is malformed."""
    if not argument or argument[: len(keyword)].upper() != keyword:
        return None
    argument = argument.replace("\t", " ")
    path = None if _NEVER.search(argument) else split_path(argument[len(keyword) :])
    return EnvelopeAddress.of(path[0], path[1].split(" ")) if path else None


def parse_xforward(argument: str | None) -> dict[str, str] | None:
    """The attributes, still in xtext (Postfix's XFORWARD_README). None if any is malformed."""
    found = [_ATTRIBUTE.fullmatch(word) for word in (argument or "").split()]
    if not found or not all(found):
        return None
    return {each[1].upper(): each[2] for each in found if each}


class Domains:
    """The domains for which mail is taken; with none given, every one."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: set[str] = set()
        self._suffixes: tuple[str, ...] = ()
        for name in names:
            plain = _in_ascii(name.strip().lstrip("*.@"))
            if not plain:
                raise RubricatorError(f"--domains: {name!r} is not a domain, such as example.org.")
            if name.strip().startswith((".", "*.")):
                self._suffixes += (f".{plain}",)
            else:
                self._exact.add(plain)

    def __contains__(self, address: str) -> bool:
        if not (self._exact or self._suffixes):
            return True
        local, domain = split_address(address)
        if not domain:
            # RFC 5321 4.5.1.
            return address.lower() == "postmaster"
        # A next hop that trusts us would route user%elsewhere@ours, and its kin, to elsewhere.
        if any(mark in local for mark in "@%!"):
            return False
        domain = _in_ascii(domain)
        return domain in self._exact or domain.endswith(self._suffixes)


def _in_ascii(domain: str) -> str:
    """Empty if it is no domain."""
    return host if re.fullmatch(r"[a-z0-9_.-]+", host := plain_host(domain)) else ""

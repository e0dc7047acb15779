"""The one URL parser: ada, which follows the WHATWG standard as browsers do.

A text that ada refuses is split as it was written. Other clients may still open it, and a rule on
its host must hold. Policies import this module, so it loads nothing heavy.
"""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ada_url import join_url, normalize_url

#: A host that ada leaves as it is. A call to ada takes microseconds, and most URLs need none.
#: It ends in a letter that no number has, as 0x7f is one, or has such a letter just before its end.
PLAIN_HOST = r"[a-z0-9_.-]+(?:(?<=[g-wyz])|(?<=[g-wyz.][a-fx])|(?<=[g-wyz.][a-fx]{2}))"

#: A path and a query that ada leaves as they are, after an origin that it may rewrite.
_PLAIN_URL = re.compile(r"(https?://[a-z0-9_.:-]{1,300})(/[!$-;=@-Z_a-z~]*|\Z)(\?[!$-&(-;=?-~]*|)")
_PLAIN_ORIGIN = re.compile(rf"(?:https?://|)({PLAIN_HOST})(?![^/?#])")
_SCHEME = r"[\x00-\x20]*(https?(?=:)|[a-z*][a-z0-9+.-]*(?=://)):"
_HAS_SCHEME = re.compile(_SCHEME, re.IGNORECASE)
# RFC 3986 appendix B, with the scheme optional and a backslash read as a slash.
_PARTS = re.compile(
    rf"(?:{_SCHEME}[/\\]{{0,2}})?(?:([^/\\?#]*)@)?(\[[^\]/]*\]|[^/\\?#:]*)(:[^/\\?#]*)?"
    r"([^?#]*)(\?[^#]*)?",
    re.IGNORECASE,
)


class UrlParts(NamedTuple):
    scheme: str
    credentials: str
    #: An IPv6 address has its brackets.
    host: str
    #: With its colon.
    port: str
    path: str
    #: With its question mark.
    query: str

    @property
    def origin(self) -> str:
        return f"{self.scheme}{self.scheme and '://'}{self.host}{self.port}"


def parse_url(text: str) -> UrlParts:
    """What a browser would ask for. A text with no scheme is read as http."""
    plain = _PLAIN_URL.match(text)
    if plain and plain.end() == len(text) and "/." not in text and "/%2" not in text:
        origin, path, query = plain.groups()
        return tuple.__new__(UrlParts, (*_origin_parts(origin), path or "/", query))
    return _by_ada(text)


@lru_cache(maxsize=4096)
def _origin_parts(origin: str) -> tuple[str, ...]:
    """A page's links and requests share a few origins."""
    if plain := _PLAIN_ORIGIN.match(origin):
        return origin.partition(":")[0], "", plain[1], ""
    return _by_ada(origin)[:4]


def _by_ada(text: str) -> UrlParts:
    if text and (text[0] != "/" or text[:2] == "//"):
        with suppress(ValueError):
            return as_written(normalize_url(with_scheme(text)))
    return as_written(text)


def as_written(text: str) -> UrlParts:
    """The parts in the writer's own spelling: to show or to check, never to match."""
    parts = _PARTS.match(text)
    assert parts, "every part of the pattern is optional"
    return tuple.__new__(UrlParts, parts.groups(""))


def with_scheme(text: str, scheme: str = "http") -> str:
    return text if _HAS_SCHEME.match(text) else f"{scheme}://{text}"


def host_in(url: str) -> str:
    """`parse_url(url).host`, sooner."""
    return plain[1] if (plain := _PLAIN_ORIGIN.match(url)) else parse_url(url).host


def web_link(link: str, base: str = "") -> str:
    """Where a link leads, without its fragment, or "" if that is no web page."""
    try:
        url = join_url(base, link) if base else normalize_url(link)
    except ValueError:
        return ""
    return url.partition("#")[0] if url.startswith(("http://", "https://")) else ""


def unicode_host(host: str) -> str:
    return ".".join(map(unicode_label, host.split("."))) if "xn--" in host else host


def unicode_label(label: str) -> str:
    if label.startswith("xn--") and len(label) < 64:
        with suppress(UnicodeError):
            return label[4:].encode("ascii").decode("punycode")
    return label

"""The address inside that of a translator, an archive, a cache or a redirector.

Only known services count. Were any `?url=` believed, a site could pass for another by adding one.
Policies import this module, so it loads nothing heavy.
"""

import re
from base64 import urlsafe_b64decode
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from rubricator.classifier.reading.urls import parse_url, with_scheme

#: A mail gateway's link to a search result for a translated archive page is four deep.
MOST_LAYERS = 8


class _Wrapper(NamedTuple):
    #: A label of the host. With a slash, also the first segment of the path, where the site has
    #: many other pages.
    mark: str
    #: Matched against host, path and query. Its groups are handed to `decode`.
    pattern: str
    decode: Callable[..., str] = unquote


def _from_label(label: str, page: str) -> str:
    """A dot of the host is written as a hyphen, and a hyphen as two."""
    return "-".join(part.replace("-", ".") for part in label.split("--")) + page


def _from_base64(text: str) -> str:
    return urlsafe_b64decode(text + "==").decode(errors="replace") if len(text) % 4 != 1 else ""


def _from_proofpoint(text: str) -> str:
    return unquote(text.replace("-", "%").replace("_", "/"))


def _parameter(name: str) -> str:
    return rf"\?(?:[^&]*&)*?(?:{name})=([^&]+)"


_GOOGLE = r"google\.(?:com|(?:com?\.)?[a-z]{2})"
_SUB = r"(?:[\w-]+\.)*"
_WRAPPERS = (
    _Wrapper("goog", r"([\w-]+)\.translate\.goog(/.*)", _from_label),
    _Wrapper("translate", rf"translate\.{_GOOGLE}/\w*{_parameter('u')}"),
    _Wrapper("translate", rf"translate\.yandex\.(?:com|ru)/\w*{_parameter('url')}"),
    _Wrapper("turbopages", r"translated\.turbopages\.org/proxy_u/[^/]+/https?/(.+)", str),
    _Wrapper("translatetheweb", rf"translatetheweb\.com/{_parameter('a')}"),
    _Wrapper("archive", r"(?:web\.|wayback\.)?archive\.org/web/(?:[\d*][\w*]*/)?(.+)"),
    _Wrapper("archive", r"archive\.(?:today|is|ph|li|md|vn|fo)/(?:[\w.-]+/){0,2}(https?:.+)"),
    _Wrapper(
        "webcache",
        r"webcache\.googleusercontent\.com/search\?(?:[^&]*&)*?"
        r"q=cache(?::|%3[aA])(?:[\w-]{12}(?::|%3[aA]))?([^&+]+)",
    ),
    _Wrapper("ampproject", r"(?:[\w-]+\.)?cdn\.ampproject\.org/[a-z]{1,2}/(?:s/)?(.+)", str),
    _Wrapper("google/amp", rf"{_GOOGLE}/amp/(?:s/)?(.+)"),
    _Wrapper("google/url", rf"{_GOOGLE}/url{_parameter('url')}"),
    _Wrapper("google/url", rf"{_GOOGLE}/url{_parameter('q')}"),
    _Wrapper("bing/ck", r"bing\.com/ck/a\?(?:[^&]*&)*?u=a1([A-Za-z0-9_-]+)", _from_base64),
    _Wrapper("duckduckgo", rf"duckduckgo\.com/l/{_parameter('uddg')}"),
    _Wrapper("safelinks", rf"{_SUB}safelinks\.protection\.outlook\.com/[^?]*{_parameter('url')}"),
    _Wrapper("urldefense", r"urldefense\.(?:proofpoint\.)?com/v3/__(.+?)__;", str),
    _Wrapper(
        "urldefense", rf"urldefense\.proofpoint\.com/v2/url{_parameter('u')}", _from_proofpoint
    ),
    _Wrapper("cudasvc", rf"linkprotect\.cudasvc\.com/url{_parameter('a')}"),
    _Wrapper("facebook/l.php", rf"{_SUB}facebook\.com/l\.php{_parameter('u')}"),
    _Wrapper("l", rf"l\.instagram\.com/{_parameter('u')}"),
    _Wrapper("youtube/redirect", rf"(?:m\.)?youtube\.com/redirect{_parameter('q')}"),
    _Wrapper("vk/away.php", rf"{_SUB}vk\.com/away\.php{_parameter('to')}"),
    _Wrapper("out", rf"out\.reddit\.com/[^?]*{_parameter('url')}"),
    _Wrapper("href", r"href\.li/\?(.+)"),
)
_LABELS = frozenset(wrapper.mark.partition("/")[0] for wrapper in _WRAPPERS)
#: Every wrapping URL has one of these as a label of its host or as its path's first segment.
MARKS = frozenset(wrapper.mark.rpartition("/")[2] for wrapper in _WRAPPERS)


def may_wrap(host: str) -> bool:
    """A quick test of a lower-case host, which spares ordinary URLs the call of `inner_url`."""
    return not _LABELS.isdisjoint(host.split("."))


def inner_url(url: str) -> str:
    """The innermost address, or "" if the URL wraps none."""
    inner = ""
    for _ in range(MOST_LAYERS):
        if not (url := _unwrapped(url)):
            break
        inner = url
    return inner


def _unwrapped(url: str) -> str:
    parts = parse_url(url)
    host = parts.host.lower().rstrip(".").removeprefix("www.")
    labels, whole = host.split("."), host + (parts.path or "/") + parts.query
    for mark, pattern, decode in _WRAPPERS:
        if mark.partition("/")[0] in labels and (found := re.match(pattern, whole)):
            inner = with_scheme(decode(*found.groups()), "https")
            if "." in parse_url(inner).host:
                return inner
    return ""

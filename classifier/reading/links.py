"""Finding, resolving and sampling links. None is ever followed."""

import re
from collections.abc import Iterable, Sequence

from rubricator.classifier.reading.urls import host_in, parse_url, web_link

#: A page's topics show in a few dozen of its links as well as in all of them.
PAGE_LINKS = 32
MAX_MAIL_LINKS = 1000
#: Longer URLs are cut: what follows is tracking data.
MAX_URL_CHARACTERS = 2048

# Classes in place of IGNORECASE let the engine skip to a first letter.
_WRITTEN = re.compile(
    r"[hHwW](?:[tT][tT][pP][sS]?://|(?<![\w.@/-].)[wW][wW]\.)"
    r"([^\x00-\x20<>\"/?#\u3000-\u303f\uff00-\uff20]+)[^\x00-\x20<>\"\u3000-\u303f\uff00-\uff20]*"
)
_NO_PAGE = re.compile(r"(?i)#|(?!https?:)[a-z][a-z0-9+.-]*:|\Z")
#: Links that need only be put after the page's origin or folder. Whoever reads one parses it.
_PLAIN_LINK = re.compile(r"/(?![/\\])|[\w-][^:\\]*\Z")
_TRAILING = ".,;:!?'*)]}»”"


def split_written_links(text: str) -> tuple[str, list[str]]:
    """The text with each URL cut down to its host, and the URLs."""
    links: list[str] = []

    def take(match: re.Match[str]) -> str:
        url = match[0].rstrip(_TRAILING)
        links.append(url if url[0] in "hH" else "http://" + url)
        return match[1].rstrip(_TRAILING) + match[0][len(url) :]

    # Looking for a fixed string is ten times faster than the pattern.
    may_have_links = "://" in text or "ww." in text or "WW." in text
    return _WRITTEN.sub(take, text) if may_have_links else text, links


class Resolver:
    """Makes the links of one page absolute."""

    def __init__(self, url: str, base: str = "") -> None:
        page = parse_url((base and Resolver(url).resolve(base)) or url[:MAX_URL_CHARACTERS])
        is_known = page.scheme in ("http", "https")
        self.scheme = page.scheme + ":" if is_known else "http:"
        self.origin = page.origin if is_known else ""
        self.url = self.origin and self.origin + page.path
        self.folder = self.url[: self.url.rfind("/") + 1]

    def resolve(self, link: str) -> str:
        """The absolute URL without its fragment, or "" if the link leads to no web page."""
        # Browsers drop line breaks and tabs from a URL, which have become spaces by now.
        link = link[:MAX_URL_CHARACTERS].partition("#")[0].replace(" ", "")
        if link.startswith(("https://", "http://")) or not link:
            return link
        if link.startswith("//"):
            return self.scheme + link
        if not self.origin:
            # Mail programs open these, though there is no page for them to start from.
            has_host = link[:4].lower() == "www." or link[:2].replace("\\", "/") == "//"
            return web_link("http:" * has_host + link)
        if _PLAIN_LINK.match(link):
            return (self.origin if link[0] == "/" else self.folder) + link
        return web_link(link, self.url)


def spread(items: Sequence[str], count: int) -> Sequence[str]:
    """At most `count` items, evenly spaced."""
    if len(items) <= count:
        return items
    return [items[(2 * step + 1) * len(items) // (2 * count)] for step in range(count)]


def page_sample(links: Iterable[str], resolver: Resolver) -> tuple[str, ...]:
    """Only the sample is resolved, so links that cannot count are left out first."""
    starts = ("http", "/") if resolver.origin else ("http", "//")
    usable = [
        link
        for link in dict.fromkeys(links)
        if link.startswith(starts)
        or (not _NO_PAGE.match(link) and (resolver.origin or resolver.resolve(link)))
    ]
    return tuple(dict.fromkeys(filter(None, map(resolver.resolve, spread(usable, PAGE_LINKS)))))


def mail_links(links: Iterable[str]) -> tuple[tuple[str, ...], bool]:
    """The distinct links, and whether some had to be left out."""
    distinct = dict.fromkeys(link[:MAX_URL_CHARACTERS] for link in links)
    if len(distinct) <= MAX_MAIL_LINKS:
        return tuple(distinct), False
    # One link for each host first, so that a flood of links to one site cannot bury another.
    by_host = {host_in(link): link for link in distinct}
    chosen = dict.fromkeys([*spread(list(by_host.values()), MAX_MAIL_LINKS), *distinct])
    return tuple(chosen)[:MAX_MAIL_LINKS], True

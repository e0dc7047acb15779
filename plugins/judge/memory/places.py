"""Where an address lies: its site and its directories, as numbers that every node agrees on."""

import re
from functools import lru_cache
from hashlib import blake2b

from rubricator.classifier.corrections.origins import split_site
from rubricator.classifier.reading.urls import host_in, parse_url
from rubricator.classifier.reading.wrappers import inner_url, may_wrap

#: Deeper directories count as the one above them at this depth.
DEPTH = 3
_LONGEST_CACHED = 300
#: The folder below one of these is a member's own.
_MEMBERS = frozenset(("u", "user", "users", "people", "members", "profile"))
#: What follows a page's own name in its other addresses: a view of it, or a tail that is ignored.
_VIEW = re.compile(r"/(?:(?:index(?:\.\w+)?|amp|print|comments|page/\d+)$|(?<=\.html/).*)")


def place_of_page(url: str) -> tuple[tuple[int, ...], str]:
    """The page's site and, if it lies in one, its directory; and its path in one spelling."""
    site, steps = _locate(url)
    path = _VIEW.sub("", "/".join(("", *steps)))
    if folders := path.split("/")[1:-1][:DEPTH]:
        return (_number(site), _number("/".join((site, *folders)))), path
    return (_number(site),), path


def places_above(url: str) -> tuple[int, ...]:
    """The site, and then the directories that an address lies in, the nearest first."""
    folder, _, name = url.partition("?")[0].rpartition("/")
    # A page's pictures share a few folders, but a name may be that of a tenant.
    if len(folder) < _LONGEST_CACHED and not name.startswith(("~", "@", "%")):
        return _places_in(folder) or _places(*_locate(url))
    return _places(*_locate(url))


@lru_cache(maxsize=1024)
def _places_in(folder: str) -> tuple[int, ...]:
    """Empty unless all that the folder holds is of one site."""
    url = f"{folder}/name"
    site, steps = _locate(url)
    return _places(site, steps) if steps and not may_wrap(host_in(url)) else ()


def _places(site: str, steps: list[str]) -> tuple[int, ...]:
    names = [site]
    for step in steps[:-1][:DEPTH]:
        names.append(f"{names[-1]}/{step}")
    return _number(site), *map(_number, names[:0:-1])


def _locate(url: str, *, unwrap: bool = True) -> tuple[str, list[str]]:
    """The site, which on a shared host is one tenant's, and the steps of the path below it."""
    parts = parse_url(url)
    if unwrap and may_wrap(parts.host) and (inner := inner_url(url)):
        # An archive's copy may be years old, so it says nothing of the site itself.
        site, steps = _locate(inner, unwrap=False)
        return f"{parts.host} {site}", steps
    site, steps = split_site(parts.host, parts.path.partition(";")[0])
    if len(steps) > 1 and steps[0] in _MEMBERS:
        site, steps = "/".join((site, *steps[:2])), steps[2:]
    return f"{parts.port} {site}", steps


def _number(name: str) -> int:
    digest = blake2b(name.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)

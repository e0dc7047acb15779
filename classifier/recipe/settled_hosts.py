"""The recipe's own files of hosts. `hosts/README.md` has their format."""

from pathlib import Path
from typing import NamedTuple

from rubricator.classifier.errors import InputError
from rubricator.classifier.recipe.topics import URL_TOPICS

FOLDER = Path(__file__).with_name("hosts")
_SHARED = "shared.txt"


class Listing(NamedTuple):
    #: An empty set says only that the host is harmless.
    topics: frozenset[str]
    #: From the recipe's own files, not from lists.
    settled: bool = False
    #: Its pages' words give it no barred topic.
    trusted: bool = False


def _lines(path: Path) -> list[str]:
    return [line.partition("#")[0].strip() for line in path.read_text("utf-8-sig").splitlines()]


def shared_hosts(folder: Path = FOLDER) -> list[str]:
    return " ".join(_lines(folder / _SHARED)).lower().split()


def settled_hosts(folder: Path = FOLDER) -> dict[str, Listing]:
    listed: dict[str, Listing] = {}
    for path in sorted({*folder.glob("*.txt")} - {folder / _SHARED}):
        listing = None
        for number, line in enumerate(map(str.lower, _lines(path)), 1):
            place = f"{path}:{number}"
            if line.startswith("["):
                listing = _heading(line, place)
                continue
            for host in (name.removeprefix("www.") for name in line.replace(",", " ").split()):
                if listing is None:
                    raise InputError(f"{place}: put a heading such as [games] above {host}.")
                if "." not in host or {*"/:*"} & {*host}:
                    raise InputError(f"{place}: {host} is not a host, such as example.org.")
                if listed.setdefault(host, listing) != listing:
                    raise InputError(f"{place}: {host} is under another heading too. Keep one.")
    return listed


def _heading(line: str, place: str) -> Listing:
    words = frozenset(line.strip("[]").replace(",", " ").split())
    if unknown := words - {*URL_TOPICS, "trusted"}:
        raise InputError(f"{place}: no topic {min(unknown)!r}. Use: {', '.join(URL_TOPICS)}.")
    return Listing(words - {"trusted"}, settled=True, trusted="trusted" in words)

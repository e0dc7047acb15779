"""The links within a corpus, and the study's fixed schemes for following them."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote

from rubricator.classifier.datasets.example import Example
from rubricator.classifier.datasets.tables import read_text_file
from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.urls import parse_url

SCHEMES = ("base", "same-dir", "same-server", "greedy", "modified", "auto")
#: The nearest this many join a page: a few links deep, a page reaches its whole site.
MOST_NEIGHBOURS = 100

_INDEX_PAGE = re.compile(r"(?i)(?<=/)(?:index|default)\.(?:s?html?|php|aspx?)$")


class Relation(IntEnum):
    """Where a link leads, seen from its page."""

    SAME_DIRECTORY = 0
    BELOW = 1
    ABOVE = 2
    SAME_SERVER = 3
    ELSEWHERE = 4


_FARTHEST = {"same-dir": Relation.SAME_DIRECTORY, "same-server": Relation.SAME_SERVER}


class Place(NamedTuple):
    server: str
    directory: str
    #: The same for the usual spellings of one URL.
    key: str

    @classmethod
    def of(cls, url: str) -> Self:
        parts = parse_url("".join(url.split()))
        server = parts.host.removeprefix("www.") + parts.port.removesuffix(":443")
        path = _INDEX_PAGE.sub("", unquote(parts.path or "/"))
        return cls(server, path[: path.rfind("/") + 1], server + path.rstrip("/") + parts.query)

    def relation(self, target: "Place") -> Relation:
        if target.server != self.server:
            return Relation.ELSEWHERE
        if target.directory == self.directory:
            return Relation.SAME_DIRECTORY
        if target.directory.startswith(self.directory):
            return Relation.BELOW
        return (
            Relation.ABOVE if self.directory.startswith(target.directory) else Relation.SAME_SERVER
        )


class Neighbourhood:
    """The examples that have a URL, numbered from 0. Their topics are never read.

    `struck_out` lists pages that are nobody's neighbour under `modified` and `auto`. An entry
    that ends in `*` stands for all URLs that begin so.
    """

    def __init__(
        self,
        examples: Iterable[Example],
        scheme: str = "auto",
        depth: int = 1,
        struck_out: Sequence[str] | None = None,
    ) -> None:
        if scheme not in SCHEMES:
            raise InputError(f"There is no scheme {scheme!r}. Use one of: {', '.join(SCHEMES)}.")
        if scheme == "modified" and struck_out is None:
            raise InputError("The scheme modified needs the pages to leave out: --struck-out FILE.")
        if depth < 1:
            raise InputError("The depth must be at least 1.")
        self.scheme, self.depth = scheme, depth
        pages = {Place.of(each.document.url).key: each for each in examples if each.document.url}
        if not pages and scheme != "base":
            raise InputError(
                "Neighbours need pages with URLs, such as `rubricator crawl` collects."
            )
        self._examples, self._struck_out = list(pages.values()), struck_out
        self.documents = [page.document for page in pages.values()]
        self.places = [Place.of(document.url) for document in self.documents]
        self._rows = {key: row for row, key in enumerate(pages)}
        struck = self._struck(struck_out or ()) if scheme in ("modified", "auto") else set()
        #: For each page, the pages that it links to.
        self.targets: list[list[int]] = []
        for row, page in enumerate(pages.values()):
            linked = dict.fromkeys(map(self.row_of, page.links or page.document.links))
            self.targets.append([t for t in linked if t not in (row, -1) and t not in struck])

    def __sklearn_clone__(self) -> Self:
        return self

    def among(self, wanted: Callable[[Example], bool]) -> "Neighbourhood":
        """As if the corpus held only these pages."""
        examples = filter(wanted, self._examples)
        return Neighbourhood(examples, self.scheme, self.depth, self._struck_out)

    def row_of(self, url: str) -> int:
        """-1 for a page that the corpus lacks."""
        return self._rows.get(Place.of(url).key, -1)

    def _struck(self, entries: Sequence[str]) -> set[int]:
        starts = tuple(
            Place.of(entry[:-1]).key + "/" * entry.endswith("/*")
            for entry in entries
            if entry.endswith("*")
        )
        under = {row for key, row in self._rows.items() if f"{key}/".startswith(starts)}
        return under | set(map(self.row_of, entries))

    def reached(self, row: int) -> list[int]:
        """The pages that the scheme joins to one, nearest first. No path leaves the scheme."""
        if row < 0 or self.scheme == "base":
            return []
        place, farthest = self.places[row], _FARTHEST.get(self.scheme, Relation.ELSEWHERE)
        found, distances = [row], {row: 0}
        for source in found:
            if distances[source] == self.depth or len(found) > MOST_NEIGHBOURS:
                break
            for target in self.targets[source]:
                if target not in distances and place.relation(self.places[target]) <= farthest:
                    distances[target] = distances[source] + 1
                    found.append(target)
        return found[1 : MOST_NEIGHBOURS + 1]

    def neighbours(self, document: Document) -> list[Document]:
        return [self.documents[row] for row in self.reached(self.row_of(document.url))]


def read_struck_out(path: Path) -> list[str]:
    """A URL a line. Lines that begin with # are comments."""
    lines = map(str.strip, read_text_file(path).splitlines())
    return [line for line in lines if line and not line.startswith("#")]

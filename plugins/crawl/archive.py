"""The crawl's output, a JSON Lines corpus. It is also all the state that resuming needs."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from rubricator.classifier.datasets.example import all_links
from rubricator.classifier.errors import InputError
from rubricator.classifier.neighbours.neighbourhood import MOST_NEIGHBOURS
from rubricator.plugins.crawl.fetching import FetchedPage
from rubricator.plugins.crawl.seeds import SeedTopics

_LINE_START = b'{"requested": '


class Stored(NamedTuple):
    labelled: bool
    links: tuple[str, ...]


class Archive:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        #: By the URL that was asked for, and by the one that answered.
        self.pages: dict[str, Stored] = {}
        self.count = 0

    def add(self, requested: str, page: FetchedPage, topics: SeedTopics) -> None:
        record = {"requested": requested, "id": page.url, "url": page.url, "topics": topics}
        record[page.field] = page.content
        self._file.write(json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")
        self._file.flush()
        self.note(record)

    def note(self, record: dict[str, Any]) -> None:
        links = all_links(record.get("html", ""), record["url"])[:MOST_NEIGHBOURS]
        self.pages[record["requested"]] = Stored(record["topics"] is not None, links)
        self.pages.setdefault(record["url"], Stored(False, links))
        self.count += 1


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: the corpus is JSON Lines, so its name must end in .jsonl.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{path}: another crawl is writing to it.") from None
        archive, whole = Archive(file), 0
        file.seek(0)
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n") and _LINE_START.startswith(line[: len(_LINE_START)]):
                # The crawl was stopped in the middle of this line.
                file.truncate(whole)
                break
            try:
                archive.note(json.loads(line))
            except (ValueError, KeyError, AttributeError):
                message = f"{path}:{number}: no crawl wrote this line. Name another file."
                raise InputError(message) from None
            whole += len(line)
        yield archive

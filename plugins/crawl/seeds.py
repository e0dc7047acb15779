"""The user's list of URLs and their topics."""

import re
from collections.abc import Iterator
from pathlib import Path

from rubricator.classifier.datasets.example import topic_names
from rubricator.classifier.datasets.formats import NoHeader
from rubricator.classifier.datasets.inputs import Unreadable
from rubricator.classifier.datasets.records import FIELDS
from rubricator.classifier.datasets.tables import (
    is_table,
    labels_of,
    read_records,
    read_text_file,
)
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.urls import with_scheme
from rubricator.plugins.crawl.fetching import NotFetched, web_url

#: None for a page whose topics are not known.
SeedTopics = tuple[str, ...] | None

_LINE = re.compile(r'"?([^\s"]+?)"?(?:[,;]?\s+(.*)|[,;]([^/=]*))?')


def read_seeds(path: Path, label_field: str | None = None) -> dict[str, SeedTopics]:
    """A bad line is an error, since nothing has been fetched yet and it is quickly put right."""
    seeds: dict[str, SeedTopics] = {}
    for place, text, labels in _entries(path, label_field):
        try:
            url = str(web_url(with_scheme(text, "https")))
            if labels is None:
                seeds.setdefault(url, None)
            else:
                seeds[url] = topic_names([*(seeds.get(url) or ()), *labels])
        except (NotFetched, InputError) as error:
            raise InputError(f"{place}: {error}.") from error
    if not seeds:
        raise InputError(f"{path}: it lists no URL.")
    return seeds


def _entries(path: Path, label_field: str | None) -> Iterator[tuple[str, str, list[str] | None]]:
    try:
        records = read_records(path, label_field, labelled=False) if is_table(path) else None
        for item in records or ():
            if isinstance(item, Unreadable):
                raise InputError(f"{item.id}: {item.reason}.")
            place, record = item
            url = next(filter(None, map(record.get, FIELDS["url"])), "")
            yield place, str(url).strip(), labels_of(record)
    except NoHeader:
        records = None
    if records is None:
        yield from _plain_entries(path)


def _plain_entries(path: Path) -> Iterator[tuple[str, str, list[str] | None]]:
    for number, line in enumerate(map(str.strip, read_text_file(path).splitlines()), 1):
        if line.strip(",;") and not line.startswith("#"):
            parts = _LINE.fullmatch(line)
            if not parts or not re.search(r"[.:]", parts[1]):
                raise InputError(f"{path}:{number}: a line must be a URL and then its topics.")
            yield f"{path}:{number}", parts[1], labels_of({"topics": parts[2] or parts[3]})

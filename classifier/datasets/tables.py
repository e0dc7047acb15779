"""Records with their topics, for training and crawling."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rubricator.classifier.datasets.example import Example
from rubricator.classifier.datasets.formats import NoHeader, as_text, csv_rows, json_rows
from rubricator.classifier.datasets.inputs import (
    READ_ERRORS,
    Unreadable,
    failure,
    file_blocks,
    record_input,
    split_ending,
)
from rubricator.classifier.datasets.records import plain_name
from rubricator.classifier.errors import InputError

TOPICS = "topics"
_LABELS = (TOPICS, "topic", "labels", "label", "categories", "category", "class", "tags")
_JSON_ENDINGS, _CSV_ENDINGS = ("jsonl", "ndjson", "json"), ("csv", "tsv")

Record = dict[str, Any]


def is_table(path: Path) -> bool:
    return split_ending(path.name)[0] in (*_JSON_ENDINGS, *_CSV_ENDINGS)


def read_table(
    path: Path, label_field: str | None = None, topic: str | None = None
) -> Iterator[Example | Unreadable]:
    """With `topic`, that is every record's label."""
    for item in read_records(path, label_field, labelled=topic is None):
        if isinstance(item, Unreadable):
            yield item
            continue
        place, record = item
        try:
            labels = labels_of(record) if topic is None else [topic]
            source = record_input(place, record)
            yield Example.read(source, labels, str(record.get("split") or "").strip().lower())
        except InputError as error:
            yield Unreadable(place, str(error))


def read_records(
    path: Path, label_field: str | None = None, *, labelled: bool = True
) -> Iterator[tuple[str, Record] | Unreadable]:
    """Each record's file and line, and the record with its label under `TOPICS`."""
    labels = (plain_name(label_field),) if label_field else _LABELS
    blocks = file_blocks(str(path))
    is_json = split_ending(path.name)[0] in _JSON_ENDINGS
    try:
        for number, row in json_rows(blocks) if is_json else csv_rows(blocks, labels * labelled):
            if isinstance(row, str):
                yield Unreadable(f"{path}:{number}", row)
            else:
                label = next((row[name] for name in labels if name in row), None)
                yield f"{path}:{number}", row | {TOPICS: label}
    except READ_ERRORS as error:
        kind = NoHeader if isinstance(error, NoHeader) else InputError
        raise kind(str(failure(str(path), error))) from error


def labels_of(record: Record) -> list[str] | None:
    value = record.get(TOPICS)
    if value is None or record.get("labels_by") == "none":
        return None
    if isinstance(value, str):
        return [label for label in re.split(r"[,;|\n]", value) if label.strip(" \t\r[]")] or None
    labels = value if isinstance(value, list) else [value]
    if not all(isinstance(label, str | int) for label in labels):
        raise InputError("the topics must be a name or a list of names")
    return list(map(str, labels))


def read_text_file(path: Path) -> str:
    try:
        return as_text(b"".join(file_blocks(str(path))))
    except READ_ERRORS as error:
        raise InputError(str(failure(str(path), error))) from error

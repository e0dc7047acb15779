"""Labelled records: JSON Lines, and CSV as spreadsheets save it."""

import csv
import io
import json
import lzma
import re
import zlib
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from rubricator.classifier.datasets.example import Example
from rubricator.classifier.datasets.inputs import (
    DECOMPRESSORS,
    MAX_DOCUMENT_BYTES,
    Form,
    Input,
    Unreadable,
)
from rubricator.classifier.datasets.records import record_fields
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.charsets import decode, encoding_of

TOPICS = "topics"
#: Each field's names, the likeliest first.
_NAMES = {
    TOPICS: ("topics", "topic", "labels", "label", "categories", "category", "class", "tags"),
    "text": ("text", "body", "content", "message"),
    "title": ("title", "subject", "headline"),
    "url": ("url", "urls", "link", "address"),
    "html": ("html",),
}
_JSON_ENDINGS, _CSV_ENDINGS = ("jsonl", "ndjson", "json"), ("csv", "tsv")
#: A title and notes may stand above the header.
_HEADER_WITHIN = 20

Record = dict[str, Any]
Records = Iterator[tuple[str, Record] | Unreadable]


class NoHeader(InputError):
    pass


def is_table(path: Path) -> bool:
    return _ending(path) in (*_JSON_ENDINGS, *_CSV_ENDINGS)


def _ending(path: Path) -> str:
    stem, _, ending = path.name.lower().rpartition(".")
    return stem.rpartition(".")[2] if ending in DECOMPRESSORS else ending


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
            fields = record_fields(record)
            labels = labels_of(record) if topic is None else [topic]
            source = Input(str(record.get("id") or place), Form.RECORDS, fields)
            yield Example.read(source, labels, str(record.get("split") or "").strip().lower())
        except InputError as error:
            yield Unreadable(place, str(error))


def read_records(path: Path, label_field: str | None = None, *, labelled: bool = True) -> Records:
    """Each record's file and line, and its fields under their usual names."""
    names = _NAMES | ({TOPICS: (_plain(label_field),)} if label_field else {})
    text = read_text_file(path)
    if _ending(path) in _JSON_ENDINGS:
        return _json_records(path, text, names)
    return _csv_records(path, text, names, labelled)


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
    decompress = DECOMPRESSORS.get(path.suffix[1:].lower())
    try:
        with decompress(str(path)) if decompress else path.open("rb") as stream:
            data: bytes = stream.read()
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    # A <meta> tag in a record speaks of its own page, not of this file.
    return decode(data, encoding_of(data.replace(b"<", b" ")))


def _plain(name: str) -> str:
    return "_".join(name.lower().split())


def _renamed(record: Mapping[str, Any], names: Mapping[str, tuple[str, ...]]) -> Record:
    plain = {_plain(name): value for name, value in record.items()}
    renamed = {name: value for name, value in plain.items() if name not in names}
    for field, choices in names.items():
        if found := [name for name in choices if name in plain]:
            renamed[field] = plain[found[0]]
    return renamed


def _json_records(path: Path, text: str, names: Mapping[str, tuple[str, ...]]) -> Records:
    if text.lstrip().startswith("["):
        raise InputError(f"{path}: this is one JSON list. Save it as JSON Lines, an object a line.")
    for number, line in enumerate(
        re.split(r"\r\n?|\n", text) if "\r" in text else text.split("\n")
    ):
        place = f"{path}:{number + 1}"
        if not line or line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield Unreadable(place, f"not JSON: {getattr(error, 'msg', error)}")
            continue
        if isinstance(record, dict):
            yield place, _renamed(record, names)
        else:
            yield Unreadable(place, "each line must hold one JSON object")


def _csv_records(
    path: Path, text: str, names: Mapping[str, tuple[str, ...]], labelled: bool
) -> Records:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    lines = io.StringIO(text, newline="")
    header, delimiter, above = _find_header(path, lines, names, labelled)
    # Strictly, or one quote that is not closed would swallow the rows after it.
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"{path}:{above + 1}"
    try:
        for cells in rows:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("more cells than the header has")
            if any(cell.strip() for cell in cells) and cells[: len(header)] != header:
                yield place, _renamed(dict(zip(header, map(str.strip, cells), strict=False)), names)
            place = f"{path}:{above + rows.line_num + 1}"
    except csv.Error as error:
        raise InputError(
            f"{place}: {error}. Put a cell that holds {delimiter!r} or a double quote in double "
            "quotes, and write the quotes inside it twice."
        ) from error


def _find_header(
    path: Path, lines: Iterator[str], names: Mapping[str, tuple[str, ...]], labelled: bool
) -> tuple[list[str], str, int]:
    """The header's cells, its separator and its line."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        readings = [
            (next(csv.reader([line], delimiter=mark, skipinitialspace=True), []), mark)
            for mark in ",;\t|"
        ]
        cells, mark = max(readings, key=lambda reading: len(reading[0]))
        found = _renamed(dict.fromkeys(cells), names).keys() & names.keys()
        if found - {TOPICS} and (TOPICS in found or not labelled):
            while not cells[-1].strip():
                cells.pop()
            if len(set(named := [_plain(cell) for cell in cells if cell.strip()])) < len(named):
                raise InputError(f"{path}:{number}: two columns have the same name. Rename one.")
            return cells, mark, number
    raise NoHeader(
        f"{path}: no header row names the columns. It needs text, title, url or html"
        + (
            f", and {names[TOPICS][0]} (or name that column with --label-field)."
            if labelled
            else "."
        )
    )

"""Files of many records: JSON Lines, CSV as spreadsheets save it, and lists of URLs.

Each reader takes blocks of whole lines, and gives each record with the number of its line.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from rubricator.classifier.datasets.records import FIELDS, plain_name, with_plain_names
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.charsets import decode, encoding_of
from rubricator.classifier.reading.urls import with_scheme

#: A string says why the line is no record.
NumberedRecords = Iterator[tuple[int, dict[str, Any] | str]]

#: Of one page, message or record. Mail servers stop at 25 to 150 MB.
MAX_DOCUMENT_BYTES = 256_000_000
#: A title and notes may stand above the header.
_HEADER_WITHIN = 20
#: The encoding is guessed from this many blocks at a time.
_BLOCKS_DECODED = 16
_CONTENT_NAMES = frozenset(name for names in FIELDS.values() for name in names)
_URL_LINE = re.compile(
    r'(?i)"?(https?://[^\s"]+?|(?:[-\w]+\.){1,127}(?:[^\W\d][-\w]+|(?<=\d\.)\d+(?=[:/]))'
    r'(?:[:/][^\s"]*?)?|\d+(?:\.\d+){3})"?[,;]{0,64}'
)


class NoHeader(InputError):
    pass


class BadRow(InputError):
    def __init__(self, number: int, reason: str) -> None:
        super().__init__(reason)
        self.number = number


def as_text(data: bytes) -> str:
    # A <meta> tag in a record speaks of its own page, not of this file.
    return decode(data, encoding_of(data.replace(b"<", b" ")))


def _lines(blocks: Iterable[bytes]) -> Iterator[str]:
    blocks = iter(blocks)
    while data := b"".join(islice(blocks, _BLOCKS_DECODED)):
        yield from io.StringIO(as_text(data), newline="")


def json_rows(blocks: Iterable[bytes]) -> NumberedRecords:
    for number, line in enumerate((line for block in blocks for line in block.splitlines()), 1):
        if not line or line.isspace():
            continue
        if number == 1 and re.match(rb"\s*\[\s*(?:\{|$)", line):
            raise InputError("this is one JSON list. Save it as JSON Lines, an object a line.")
        try:
            record = json.loads(line.decode() if line.isascii() else as_text(line))
        except json.JSONDecodeError as error:
            yield number, f"not JSON: {error.msg} (column {error.colno})"
        except (ValueError, RecursionError):
            yield number, "the JSON is nested too deeply, or has too long a number"
        else:
            is_object = isinstance(record, dict)
            yield (
                number,
                with_plain_names(record) if is_object else "each line must hold one JSON object",
            )


def url_rows(blocks: Iterable[bytes]) -> NumberedRecords:
    for place, (number, line) in enumerate(_entries(_lines(blocks))):
        if url := _URL_LINE.fullmatch(line):
            yield number, {"id": url[1], "url": with_scheme(url[1])}
        elif place:
            yield number, "not a URL: give one on each line"


def _entries(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    numbered = enumerate(map(str.strip, lines), 1)
    return ((number, line) for number, line in numbered if line.strip(",;") and line[0] != "#")


def lists_urls(start: bytes) -> bool:
    """Whether every line is a URL, but for a heading over several."""
    lines = _entries(start.decode(errors="ignore").splitlines())
    found = [bool(_URL_LINE.fullmatch(line)) for _, line in islice(lines, _HEADER_WITHIN)]
    return any(found) and all(found[1:] if len(found) > 2 else found)


def is_csv(start: bytes) -> bool:
    """Whether a header names a field, and the next row has as many cells."""
    lines = io.StringIO(start.decode(errors="ignore"), newline="")
    with suppress(InputError, csv.Error):
        header, delimiter, _ = _find_header(lines, ())
        row = next(filter(any, csv.reader(lines, delimiter=delimiter)), [])
        return 1 < len(header) <= len(row) and not any(row[len(header) :])
    return False


def csv_rows(blocks: Iterable[bytes], labels: Sequence[str] = ()) -> NumberedRecords:
    """With `labels`, the header must have a column by one of those names."""
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    lines = _lines(blocks)
    header, delimiter, above = _find_header(lines, labels)
    names = list(map(plain_name, header))
    # Strictly, or one quote that is not closed would swallow the rows after it.
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = above + 1
    try:
        for cells in rows:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("more cells than the header has")
            if any(cell.strip() for cell in cells) and cells[: len(header)] != header:
                record = dict(zip(names, map(str.strip, cells), strict=False))
                yield number, record | {"id": record.get("id") or None}
            number = above + rows.line_num + 1
    except csv.Error as error:
        raise BadRow(
            number,
            f"{error}. Put a cell that holds {delimiter!r} or a double quote in double "
            "quotes, and write the quotes inside it twice.",
        ) from error


def _find_header(lines: Iterator[str], labels: Sequence[str]) -> tuple[list[str], str, int]:
    """The header's cells, its separator and its line."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        readings = [
            (next(csv.reader([line], delimiter=mark, skipinitialspace=True), []), mark)
            for mark in ",;\t|"
        ]
        cells, mark = max(readings, key=lambda reading: len(reading[0]))
        named = [plain_name(cell) for cell in cells if cell.strip()]
        if _CONTENT_NAMES.intersection(named) and (not labels or set(labels).intersection(named)):
            while not cells[-1].strip():
                cells.pop()
            if len(set(named)) < len(named):
                raise BadRow(number, "two columns have the same name. Rename one.")
            return cells, mark, number
    raise NoHeader(
        "no header row names the columns. It needs text, title, url or html"
        + (f", and {labels[0]} (or name that column with --label-field)." if labels else ".")
    )

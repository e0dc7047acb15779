"""What users name on a command line: files, mailboxes, folders, URLs and standard input.

Inputs come one at a time and still as bytes, so that memory stays flat and the reading can be
done by other processes or machines.
"""

# Ids keep paths as the user wrote them, and pathlib costs a tenth of a message's time.
# ruff: noqa: PTH110, PTH112, PTH113, PTH114, PTH118, PTH120, PTH121, PTH123, PTH208

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain
from typing import Any

from w3lib.encoding import read_bom

from rubricator.classifier.datasets import formats
from rubricator.classifier.datasets.formats import MAX_DOCUMENT_BYTES
from rubricator.classifier.datasets.records import FIELDS, bare_url, read_record, record_fields
from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.head import head_size
from rubricator.classifier.reading.mail.message import read_mail


class Form(Enum):
    HTML = auto()
    TEXT = auto()
    MAIL = auto()
    MBOX = auto()
    RECORDS = auto()
    CSV = auto()
    URLS = auto()


_FORMS = {
    **dict.fromkeys(("html", "htm", "xhtml"), Form.HTML),
    **dict.fromkeys(("jsonl", "ndjson"), Form.RECORDS),
    **dict.fromkeys(("csv", "tsv"), Form.CSV),
    "eml": Form.MAIL,
}
_ROWS: dict[Form, Callable[[Iterable[bytes]], formats.NumberedRecords]] = {
    Form.RECORDS: formats.json_rows,
    Form.CSV: formats.csv_rows,
    Form.URLS: formats.url_rows,
}
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error, InputError)
DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    "gz": gzip.open,
    "xz": lzma.open,
    "bz2": bz2.open,
}
_SNIFFED_BYTES = 4096
_BLOCK_BYTES = 65_536
_URL = re.compile(r"(?i)https?://|www\.")
_MBOX_SEPARATOR = re.compile(rb"From (?:\S* .*\d:\d\d.*|\S*\s*$)")
_FIELD = re.compile(rb"[!-9;-~]+:")
_MAIL_FIELD = re.compile(
    rb"(?im)^(?:from|subject|received|return-path|delivered-to|message-id|mime-version):"
)
_HTML = re.compile(rb"(?i)\s*<[a-z!?]|.*<(?:html|body)\b", re.DOTALL)
_RECORD = re.compile(rb'(?i)\s*\{[^\n]*"(?:%b)"\s*:' % "|".join(chain(*FIELDS.values())).encode())
_TOO_LARGE = f"larger than {MAX_DOCUMENT_BYTES // 1_000_000} MB, the limit for one document"


@dataclass(slots=True)
class Input:
    #: A path, `path#N` for the Nth message of an mbox, a URL, or a record's own id.
    id: str | int | float
    form: Form
    content: bytes | dict[str, str]

    def read(self, url: str = "") -> Document:
        """`url` is where a page came from, if that is known."""
        if isinstance(self.content, dict):
            return read_record(self.content | {"url": url} if url else self.content)
        if self.form is Form.MAIL:
            return read_mail(self.content)
        return read_page(self.content, "text/plain" if self.form is Form.TEXT else "text/html", url)

    @property
    def bare_url(self) -> str:
        """The URL, if it is all there is."""
        return bare_url(self.content) if isinstance(self.content, dict) else ""

    @property
    def size(self) -> int:
        content = self.content
        return sum(map(len, content.values())) if isinstance(content, dict) else len(content)


@dataclass(frozen=True, slots=True)
class Unreadable:
    id: str
    reason: str

    def __str__(self) -> str:
        return f"{self.id}: {self.reason}"


Inputs = Iterator[Input | Unreadable]


def read_inputs(arguments: Iterable[str]) -> Inputs:
    """Every document that the arguments name, in order. A failure is an item, not an error."""
    for argument in arguments:
        if _URL.match(argument) and not os.path.exists(argument):
            yield Input(argument, Form.RECORDS, {"url": argument})
        elif argument != "-" and os.path.isdir(argument):
            yield from _read_folder(argument, in_maildir=False)
        else:
            yield from _read_file(argument)


def read_bytes(data: bytes, name: str, form: Form | None = None) -> Inputs:
    """The documents in what is already in memory, as if it were a file of that name."""
    return _read_file(name, form, data)


def first_of(inputs: Inputs, name: str) -> Input:
    """Raises InputError if there is none, or if it cannot be read."""
    first = next(inputs, Unreadable(name, "it holds no document"))
    if isinstance(first, Unreadable):
        raise InputError(str(first))
    return first


def _read_folder(folder: str, in_maildir: bool) -> Inputs:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        yield failure(folder, error)
        return
    holds_mail = is_maildir(folder)
    for name in names:
        path = os.path.join(folder, name)
        if holds_mail:
            # The rest is half-written mail and the mail server's indexes.
            if name in ("cur", "new") or is_maildir(path):
                yield from _read_folder(path, in_maildir=name in ("cur", "new"))
        elif name.startswith("."):
            continue
        elif os.path.isfile(path) or not os.path.exists(path):
            yield from _read_file(path, Form.MAIL if in_maildir else None)
        elif os.path.isdir(path) and not _leads_back(path):
            yield from _read_folder(path, in_maildir=False)


def is_maildir(folder: str | os.PathLike[str]) -> bool:
    return all(os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new"))


def _leads_back(path: str) -> bool:
    """Whether a folder is a link to one that the path has already passed through."""
    above = path
    while os.path.islink(path) and (above := os.path.dirname(above)).strip(os.sep):
        if os.path.samefile(above, path):
            return True
    return False


def split_ending(path: str) -> tuple[str, Callable[[Any], Any] | None]:
    """The ending that names a file's form, and what opens the file if it is compressed."""
    stem, _, ending = path.lower().rpartition(".")
    decompress = DECOMPRESSORS.get(ending)
    return stem.rpartition(".")[2] if decompress else ending, decompress


def _open(path: str, data: bytes | None = None) -> Any:
    if data is None and path == "-":
        return nullcontext(sys.stdin.buffer)
    decompress = split_ending(path)[1]
    if decompress:
        return decompress(path if data is None else io.BytesIO(data))
    return open(path, "rb") if data is None else io.BytesIO(data)


def file_blocks(path: str) -> Iterator[bytes]:
    with _open(path) as stream:
        yield from _blocks(stream.read(_SNIFFED_BYTES), stream)


def _read_file(path: str, form: Form | None = None, data: bytes | None = None) -> Inputs:
    try:
        with _open(path, data) as stream:
            yield from _read_stream(path, stream, form or _FORMS.get(split_ending(path)[0]))
    except READ_ERRORS as error:
        yield failure(path, error)


def failure(path: str, error: Exception) -> Unreadable:
    if isinstance(error, FileNotFoundError):
        return Unreadable(path, "no such file or folder (a URL starts with http:// or https://)")
    place = f"{path}:{error.number}" if isinstance(error, formats.BadRow) else path
    return Unreadable(place, (getattr(error, "strerror", None) or "").lower() or str(error))


def _read_stream(path: str, stream: io.BufferedIOBase, form: Form | None) -> Inputs:
    start = stream.read(_SNIFFED_BYTES)
    encoding = read_bom(start)[0]
    plain_start = start.decode(encoding, "ignore").lstrip("\ufeff").encode() if encoding else start
    form = form or _sniff(plain_start)
    if form is Form.CSV and not formats.is_csv(plain_start) and _lists_urls(plain_start):
        form = Form.URLS
    if form is Form.MBOX:
        yield from _read_mbox(path, chain.from_iterable(map(io.BytesIO, _blocks(start, stream))))
    elif form in _ROWS:
        yield from _read_rows(path, _ROWS[form](_blocks(start, stream)))
    else:
        content = start + _read_rest(stream)
        if form is Form.MAIL and encoding:
            content = content.decode(encoding, "replace").removeprefix("\ufeff").encode()
        yield Input(path, form, content)


def _read_rest(stream: io.BufferedIOBase) -> bytes:
    blocks: list[bytes] = []
    while block := stream.read(_BLOCK_BYTES):
        blocks.append(block)
        if len(blocks) * _BLOCK_BYTES > MAX_DOCUMENT_BYTES:
            raise InputError(_TOO_LARGE)
    return b"".join(blocks)


def _sniff(start: bytes) -> Form:
    """The form of a file, by its first bytes. Raises InputError if it is not text."""
    start = start[:_SNIFFED_BYTES].lstrip(b"\r\n")
    if _MBOX_SEPARATOR.match(start.partition(b"\n")[0]) and _FIELD.match(start.partition(b"\n")[2]):
        return Form.MBOX
    if _FIELD.match(start) and _MAIL_FIELD.search(start[: head_size(start)]):
        return Form.MAIL
    if b"\0" in start or start.startswith(b"%PDF-"):
        raise InputError("not text: only HTML, plain text, mail, JSON Lines and CSV are read")
    if _RECORD.match(start):
        return Form.RECORDS
    if not start.lstrip().startswith(b"<") and formats.is_csv(start):
        return Form.CSV
    if _HTML.match(start):
        return Form.HTML
    return Form.URLS if _lists_urls(start) else Form.TEXT


def _lists_urls(start: bytes) -> bool:
    # The last line may have been cut.
    return formats.lists_urls(start.rpartition(b"\n")[0] if len(start) > 2000 else start)


def _blocks(start: bytes, stream: io.BufferedIOBase) -> Iterator[bytes]:
    """Blocks of whole lines from the first byte on, in UTF-8 if a byte order mark named another."""
    blocks: Iterable[bytes] = chain([start], iter(lambda: stream.read1(_BLOCK_BYTES), b""))
    if encoding := read_bom(start)[0]:
        texts = codecs.iterdecode(blocks, encoding, "replace")
        blocks = (text.removeprefix("\ufeff").encode() for text in texts)
    unfinished = bytearray()
    for block in blocks:
        whole, newline, rest = block.rpartition(b"\n")
        if newline:
            yield b"".join((unfinished, whole, newline))
            unfinished.clear()
        unfinished += rest
        if len(unfinished) > MAX_DOCUMENT_BYTES:
            raise InputError(f"a line is {_TOO_LARGE}")
    if unfinished:
        yield bytes(unfinished)


def _read_mbox(path: str, lines: Iterator[bytes]) -> Inputs:
    message, number = bytearray(), 0
    for line in chain(lines, [b"From "]):
        if line[:5] != b"From " or not _MBOX_SEPARATOR.match(line):
            if len(message) <= MAX_DOCUMENT_BYTES:
                message += line
            continue
        if len(message) > MAX_DOCUMENT_BYTES:
            yield Unreadable(f"{path}#{number}", _TOO_LARGE)
        elif number:
            yield Input(f"{path}#{number}", Form.MAIL, bytes(message))
        message, number = bytearray(), number + 1


def _read_rows(path: str, rows: formats.NumberedRecords) -> Inputs:
    for number, row in rows:
        place = f"{path}:{number}"
        try:
            yield Unreadable(place, row) if isinstance(row, str) else record_input(place, row)
        except InputError as error:
            yield Unreadable(place, str(error))


def record_input(place: str, record: dict[str, Any]) -> Input:
    name = record.get("id")
    if name is not None and not isinstance(name, str | int | float):
        raise InputError('"id" must be a string or a number')
    return Input(place if name is None else name, Form.RECORDS, record_fields(record))

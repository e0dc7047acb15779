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
import json
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain
from typing import Any, cast

from w3lib.encoding import read_bom

from rubricator.classifier.datasets.records import bare_url, read_record, record_fields
from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail

#: Of one page, message or record. Mail servers stop at 25 to 150 MB.
MAX_DOCUMENT_BYTES = 256_000_000


class Form(Enum):
    HTML = auto()
    TEXT = auto()
    MAIL = auto()
    MBOX = auto()
    RECORDS = auto()


_FORMS = {
    **dict.fromkeys(("html", "htm", "xhtml"), Form.HTML),
    **dict.fromkeys(("jsonl", "ndjson"), Form.RECORDS),
    "eml": Form.MAIL,
}
DECOMPRESSORS: dict[str, Callable[[str], Any]] = {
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
_RECORD = re.compile(rb'(?i)\s*\{[^\n]*"(?:url|title|text|html)"\s*:')
_TOO_LARGE = f"larger than {MAX_DOCUMENT_BYTES // 1_000_000} MB, the limit for one document"


@dataclass(slots=True)
class Input:
    #: A path, `path#N` for the Nth message of an mbox, a URL, or a record's own id.
    id: str | int | float
    form: Form
    content: bytes | dict[str, str]

    def read(self) -> Document:
        if isinstance(self.content, dict):
            return read_record(self.content)
        if self.form is Form.MAIL:
            return read_mail(self.content)
        return read_page(self.content, "text/plain" if self.form is Form.TEXT else "text/html")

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


def _read_folder(folder: str, in_maildir: bool) -> Inputs:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        yield Unreadable(folder, _reason(error))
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


def _read_file(path: str, form: Form | None = None) -> Inputs:
    stem, _, suffix = path.lower().rpartition(".")
    decompress = DECOMPRESSORS.get(suffix)
    form = form or _FORMS.get(stem.rpartition(".")[2] if decompress else suffix)
    try:
        if path == "-":
            yield from _read_stream(path, cast(io.BufferedReader, sys.stdin.buffer), form)
        else:
            with decompress(path) if decompress else open(path, "rb") as stream:
                yield from _read_stream(path, stream, form)
    except (OSError, EOFError, lzma.LZMAError, zlib.error, InputError) as error:
        yield Unreadable(path, _reason(error))


def _reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file or folder (a URL starts with http:// or https://)"
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)


def _read_stream(path: str, stream: io.BufferedReader, form: Form | None) -> Inputs:
    start = stream.read(_SNIFFED_BYTES)
    encoding = read_bom(start)[0]
    plain_start = start.decode(encoding, "ignore").lstrip("\ufeff").encode() if encoding else start
    form = form or sniff(plain_start)
    if form is Form.MBOX:
        yield from _read_mbox(path, _lines(start, stream, encoding))
    elif form is Form.RECORDS:
        yield from _read_records(path, _lines(start, stream, encoding))
    else:
        content = start + _read_rest(stream)
        if form is Form.MAIL and encoding:
            content = content.decode(encoding, "replace").encode()
        yield Input(path, form, content)


def _read_rest(stream: io.BufferedReader) -> bytes:
    blocks: list[bytes] = []
    while block := stream.read(_BLOCK_BYTES):
        blocks.append(block)
        if len(blocks) * _BLOCK_BYTES > MAX_DOCUMENT_BYTES:
            raise InputError(_TOO_LARGE)
    return b"".join(blocks)


def sniff(start: bytes) -> Form:
    """The form of a file, by its first bytes. Raises InputError if it is not text."""
    start = start[:_SNIFFED_BYTES].lstrip(b"\r\n")
    if _MBOX_SEPARATOR.match(start.partition(b"\n")[0]) and _FIELD.match(start.partition(b"\n")[2]):
        return Form.MBOX
    if _FIELD.match(start) and _MAIL_FIELD.search(re.split(rb"\n\r?\n", start, maxsplit=1)[0]):
        return Form.MAIL
    if b"\0" in start or start.startswith(b"%PDF-"):
        raise InputError("not text: only HTML, plain text, mail and JSON Lines are read")
    if _RECORD.match(start):
        return Form.RECORDS
    return Form.HTML if _HTML.match(start) else Form.TEXT


def _lines(start: bytes, stream: io.BufferedReader, encoding: str | None) -> Iterator[bytes]:
    """The stream's lines from its first byte on, in UTF-8 if a byte order mark named another."""
    blocks: Iterable[bytes] = chain([start], iter(lambda: stream.read1(_BLOCK_BYTES), b""))
    if encoding:
        texts = codecs.iterdecode(blocks, encoding, "replace")
        blocks = (text.removeprefix("\ufeff").encode() for text in texts)
    unfinished = bytearray()
    for block in blocks:
        whole, newline, rest = block.rpartition(b"\n")
        if newline:
            yield from io.BytesIO(unfinished + whole + newline)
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


def _read_records(path: str, lines: Iterator[bytes]) -> Inputs:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line.decode())
            if not isinstance(record, dict):
                raise InputError("each line must hold one JSON object")
            record = {name.lower(): value for name, value in record.items()} | record
            name = record.get("id")
            if name is not None and not isinstance(name, str | int | float):
                raise InputError('"id" must be a string or a number')
            yield Input(
                f"{path}:{number}" if name is None else name, Form.RECORDS, record_fields(record)
            )
        except json.JSONDecodeError as error:
            yield Unreadable(f"{path}:{number}", f"not JSON: {error.msg} (column {error.colno})")
        except UnicodeDecodeError:
            yield Unreadable(f"{path}:{number}", "not UTF-8: save the file as UTF-8")
        except RecursionError:
            yield Unreadable(f"{path}:{number}", "the JSON is nested too deeply")
        except (InputError, ValueError) as error:
            yield Unreadable(f"{path}:{number}", str(error))

"""Vectors in the svmlight format: ``3,17 12:0.5 40:1`` has topics 3 and 17 and two features."""

import io
import lzma
import re
import zlib
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file

from rubricator.classifier.datasets.inputs import DECOMPRESSORS
from rubricator.classifier.errors import InputError

_SNIFFED_BYTES = 65_536
_ROW = re.compile(r"(?m)\A(?:\s*#.*\n|[-+\d., \t\r]*\n)*\s*[-+\d.,]*[ \t]*(?:qid|\d+):[-+.\d]")
#: Some collections open with their numbers of rows, features and topics.
_SIZES = re.compile(r"\A\d+ \d+ \d+\r?$", re.MULTILINE)


def is_svmlight(path: Path) -> bool:
    return path.is_file() and _ROW.match(_text(path, _SNIFFED_BYTES)) is not None


def read_svmlight(path: Path) -> tuple[csr_array, list[tuple[str, ...]]]:
    """The rows, with columns numbered as in the file, and each row's topics."""
    content = _SIZES.sub("", _text(path)).encode()
    try:
        return _parse(content)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{path}:{_first_bad_line(content)}: {error}. "
            "A line is like 3,17 12:0.5 40:1, with rising feature numbers."
        ) from error


def _text(path: Path, size: int = -1) -> str:
    decompress = DECOMPRESSORS.get(path.suffix.lower()[1:])
    try:
        with decompress(str(path)) if decompress else path.open("rb") as stream:
            return bytes(stream.read(size)).decode("utf-8-sig", "replace")
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {error}") from error


def _parse(content: bytes) -> tuple[csr_array, list[tuple[str, ...]]]:
    # Left to guess the first column's number, the reader may guess otherwise for the test file.
    rows, labels = load_svmlight_file(
        io.BytesIO(content), dtype=np.float32, multilabel=True, zero_based=True
    )
    if not np.isfinite(rows.data).all():
        raise ValueError("a value is not a finite number")
    rows.eliminate_zeros()
    return csr_array(rows), [tuple(f"{label:.15g}" for label in row) for row in labels]


def _first_bad_line(content: bytes) -> int:
    lines = content.split(b"\n")
    good, bad = 0, len(lines)
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            _parse(b"\n".join(lines[good:middle]))
            good = middle
        except (ValueError, OverflowError):
            bad = middle
    return bad

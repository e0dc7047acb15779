"""Reading the data folder. Only `train` splits ever leave this module."""

import json
import lzma
import re
import tarfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from publicsuffixlist import PublicSuffixList

from rubricator.classifier.errors import InputError

Record = dict[str, Any]

#: Their terms forbid training a model that is passed on.
FORBIDDEN = frozenset({"phishing-pot", "citizenlab", "top-sites", "recipes"})

_AUTHORITY = re.compile(r"(?:\w+://)?(?:[^/?#]*@)?(?:www\.)?([^/?#:]*)(?::\d*)?")


def _files(folder: Path, ending: str) -> Iterator[tuple[str, Path]]:
    paths = sorted(folder.glob(f"*{ending}"))
    if not paths:
        raise InputError(f"{folder}: no *{ending} files. Give the folder of pages, urls and mail.")
    for path in paths:
        if (source := path.name.removesuffix(ending)) not in FORBIDDEN:
            yield source, path


def training_records(folder: Path) -> Iterator[Record]:
    for source, path in _files(folder, ".jsonl.xz"):
        with lzma.open(path) as lines:
            records = map(json.loads, lines)
            yield from (each | {"source": source} for each in records if each["split"] == "train")


def training_mail(folder: Path) -> Iterator[tuple[str, str, bytes]]:
    """Each message's source, label (ham, spam or phishing) and bytes."""
    for source, path in _files(folder, ".tar.xz"):
        with tarfile.open(path) as archive:
            for member in archive:
                if member.name.startswith("train/") and (file := archive.extractfile(member)):
                    yield source, member.name.split("/")[1], file.read()


def written(folder: Path, prefix: str) -> Iterator[list[str]]:
    """The fields of each line of the tab-separated files that begin with `prefix`."""
    for path in sorted(folder.glob(f"{prefix}*.tsv")):
        yield from (line.split("\t") for line in path.read_text("utf-8").split("\n") if line)


def host_and_path(url: str) -> tuple[str, str]:
    lower = url.strip().lower()
    match = _AUTHORITY.match(lower)
    assert match, "the pattern matches the empty string"
    return match[1].rstrip("."), lower[match.end() :].rstrip("/")


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(only_icann=True)


def domain_of(host: str) -> str:
    return str(_suffixes().privatesuffix(host) or host)

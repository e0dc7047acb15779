"""Reading the data folder. Training gets only the `train` splits of the sources named."""

import csv
import json
import logging
import lzma
import tarfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from publicsuffixlist import PublicSuffixList

from rubricator.classifier.datasets.tables import Record
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.urls import as_written

log = logging.getLogger(__name__)

OWN_DATA = Path(__file__).with_name("training-data")
#: Their terms forbid training a model that is passed on.
FORBIDDEN = frozenset({"phishing-pot", "citizenlab", "top-sites", "recipes"})


def card_rows(name: str) -> list[dict[str, str]]:
    with (Path(__file__).with_name("card") / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _source_files(folder: Path, ending: str, split: str) -> dict[str, Path]:
    """The files in DATA/pages, urls or mail that `card/sources.tsv` names. Others are not read.

    A source whose task is `mail-test`, for instance, is only measured on.
    """
    tasks = folder.name, f"{folder.name}-{split}"
    named = {row["source"] for row in card_rows("sources.tsv") if row["task"] in tasks}
    found = {path.name.removesuffix(ending): path for path in sorted(folder.glob(f"*{ending}"))}
    if not named & found.keys():
        raise InputError(
            f"{folder}: no *{ending} file of a source in recipe/card/sources.tsv. "
            "Give the folder of pages, urls and mail."
        )
    if unnamed := found.keys() - named:
        log.warning(
            "%s: not in sources.tsv for this use, so not read: %s",
            folder,
            ", ".join(sorted(unnamed)),
        )
    if missing := named - found.keys():
        log.warning("%s: missing: %s", folder, ", ".join(sorted(missing)))
    return {source: path for source, path in found.items() if source in named}


def records_in(folder: Path, split: str) -> Iterator[Record]:
    for source, path in _source_files(folder, ".jsonl.xz", split).items():
        with lzma.open(path) as lines:
            records = (json.loads(line) for line in lines if f'"{split}"'.encode() in line)
            yield from (each | {"source": source} for each in records if each["split"] == split)


def messages_in(folder: Path, split: str) -> Iterator[tuple[str, str, bytes]]:
    """Each message's source, label (ham, spam or phishing) and bytes."""
    for source, path in _source_files(folder, ".tar.xz", split).items():
        with tarfile.open(path) as archive:
            for member in archive:
                if member.name.startswith(f"{split}/") and (file := archive.extractfile(member)):
                    yield source, member.name.split("/")[1], file.read()


def training_records(folder: Path) -> Iterator[Record]:
    return (each for each in records_in(folder, "train") if each["source"] not in FORBIDDEN)


def training_mail(folder: Path) -> Iterator[tuple[str, str, bytes]]:
    return (each for each in messages_in(folder, "train") if each[0] not in FORBIDDEN)


def written(folder: Path, prefix: str) -> Iterator[list[str]]:
    """The fields of each line of the tab-separated files that begin with `prefix`."""
    for path in sorted(folder.glob(f"{prefix}*.tsv")):
        yield from (line.split("\t") for line in path.read_text("utf-8").split("\n") if line)


def host_and_path(url: str) -> tuple[str, str]:
    parts = as_written(url.strip().lower())
    return parts.host.removeprefix("www.").rstrip("."), (parts.path + parts.query).rstrip("/")


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(only_icann=True)


def domain_of(host: str) -> str:
    return str(_suffixes().privatesuffix(host) or host)

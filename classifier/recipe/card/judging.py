"""What a model says of each record of the `test` splits."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self
from urllib.parse import urljoin

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats, Mask, floats
from rubricator.classifier.datasets.records import read_record
from rubricator.classifier.datasets.tables import Record
from rubricator.classifier.document import Document
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.mail.head import head_size
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.reading.urls import host_in
from rubricator.classifier.recipe.sources import messages_in, records_in
from rubricator.classifier.recipe.topics import BLOCKED, HARMS, NEWER, SENSITIVE, TOPICS
from rubricator.classifier.result import THREATS

COLUMNS = (*TOPICS, *THREATS)
#: The other headers tell which corpus a message is from.
_SHOWN_HEADER = re.compile(rb"(?i)(?:from|reply-to|subject|mime-version|content-[\w-]+):")
#: The recipe has a pattern of its own. This one defines a figure, and must not follow it.
_SENSITIVE_NAME = re.compile(
    "betting|bingo|casino|escort|gambl|hentai|lotto|poker|porn|roulette|slots|xxx"
)
_WITH_LINKS = frozenset(
    {"adult-outlines", "casino-html", "homepages-2023", "trustname-2026", "wcxb"}
)
_LEAST_LINKS = 5
#: Not the reader's links, which are a sample: a figure's input must not change with the reader.
_ANCHOR = re.compile(r"""(?i)<a\s[^>]*?href=["']([^"'<>\[\]]+)""")
_EAST_ASIAN = frozenset({"CJK", "HANGUL", "HIRAGANA", "KATAKANA"})


@dataclass(frozen=True, slots=True)
class Judged:
    """Each array has a row for each record, and each matrix a column for each of `COLUMNS`."""

    sources: NDArray[np.str_]
    #: URLs and mail state none, so a top-level domain or a writing system stands in.
    languages: NDArray[np.str_]
    #: To block or flag it is an error.
    harmless: Mask
    truth: Mask
    scores: Floats
    assigned: Mask

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def is_from(self, sources: Iterable[str]) -> Mask:
        return np.isin(self.sources, list(sources))

    def by_source(self) -> dict[str, Self]:
        return {name: self[self.sources == name] for name in np.unique(self.sources).tolist()}

    def by_language(self, least: int) -> dict[str, Self]:
        """Those that have `least` records or more."""
        names, counts = np.unique_counts(self.languages[self.languages != ""])
        return {name: self[self.languages == name] for name in names[counts >= least].tolist()}

    def has(self, topic: str) -> Mask:
        return self.truth[:, COLUMNS.index(topic)]

    def score(self, *topics: str) -> Floats:
        return floats(self.scores[:, list(map(COLUMNS.index, topics))].max(axis=1))

    def given(self, *topics: str) -> Mask:
        return np.asarray(self.assigned[:, list(map(COLUMNS.index, topics))].any(axis=1))

    @property
    def labelled(self) -> Self:
        return self[np.asarray(self.truth[:, : len(TOPICS)].any(axis=1))]

    @property
    def top1(self) -> Mask:
        """The newer topics compete only for a record that has one, as most sources lack them."""
        newer = np.isin(COLUMNS, NEWER)
        ignored = np.outer(~self.truth[:, newer].any(axis=1), newer) | np.isin(COLUMNS, THREATS)
        first = np.where(ignored, -1, self.scores).argmax(axis=1)
        best: Mask = self.truth[np.arange(len(self)), first]
        return best

    @property
    def hit(self) -> Mask:
        return np.asarray((self.truth & self.assigned).any(axis=1))

    @property
    def blocked(self) -> Mask:
        return self.given(*BLOCKED)

    @property
    def flagged(self) -> Mask:
        return self.given(*THREATS)


def judge_pages(model: Model, folder: Path) -> Judged:
    records = [
        record
        for record in records_in(folder, "test")
        if record["labels_by"] != "none" or record["source"].endswith("queries")
    ]
    judged = _judged_pages(model, records, map(read_record, records))
    # A request that its URL condemns is refused before the page is read.
    by_url = model.classify_urls([record.get("url") or "" for record in records])
    judged.assigned[_marks({*BLOCKED} & {*each.topics} for each in by_url)] = True
    return judged


def judge_links(model: Model, folder: Path) -> Judged:
    """Each page as nothing but its links: no URL, title or text."""
    records, documents = [], []
    for record in records_in(folder, "test"):
        links = _links(record) if record["source"] in _WITH_LINKS and record["topics"] else []
        if len(links) >= _LEAST_LINKS:
            records.append(record)
            anchors = "".join(f'<a href="{link}"><img></a>' for link in links)
            documents.append(read_record({"html": anchors}))
    return _judged_pages(model, records, documents)


def _links(record: Record) -> list[str]:
    found = set()
    for target in _ANCHOR.findall(record.get("html") or ""):
        with suppress(ValueError):
            found.add(urljoin(record.get("url") or "", target))
    return sorted(link for link in found if link.startswith("http"))


def _judged_pages(model: Model, records: list[Record], documents: Iterable[Document]) -> Judged:
    harmless = [not {*SENSITIVE, *HARMS, "phishing"} & {*record["topics"]} for record in records]
    return _judged(records, harmless, *_classified(model, documents))


def judge_urls(model: Model, folder: Path, popular: Container[str]) -> Judged:
    """Popular hosts are left out, as the model's table was made from them."""
    records = [
        record | {"lang": _country(_host(record))}
        for record in records_in(folder, "test")
        if _host(record) not in popular
    ]
    listed = {_host(record) for record in records if {*SENSITIVE} & {*record["topics"]}}
    harmless = [
        bool(record["topics"] or "legitimate" in record["source_labels"])
        and not {*NEWER, "ads", "malware", "phishing"} & {*record["topics"]}
        and not (_host(record) in listed or _SENSITIVE_NAME.search(_host(record)))
        for record in records
    ]
    return _judged(records, harmless, *_classified(model, map(read_record, records)))


def judge_mail(model: Model, folder: Path) -> Judged:
    """All that is not ham has the topic spam."""
    records: list[Record] = [
        {"source": source, "topics": [] if label == "ham" else ["spam"], "raw": raw}
        for source, label, raw in messages_in(folder, "test")
    ]
    documents = [read_mail(without_routing(record["raw"])) for record in records]
    for record, document in zip(records, documents, strict=True):
        record["lang"] = _script(document.title + document.text[:200])
    harmless = [not record["topics"] for record in records]
    return _judged(records, harmless, *_classified(model, documents))


def without_routing(message: bytes) -> bytes:
    end = len(message[: head_size(message)].rstrip(b"\r\n"))
    headers = re.split(rb"\r?\n(?![ \t])", message[:end])
    newline = b"\r\n" if b"\r\n" in message[:end] else b"\n"
    return newline.join(filter(_SHOWN_HEADER.match, headers)) + message[end:]


def _host(record: Record) -> str:
    return host_in(record["url"]).removeprefix("www.")


def _country(host: str) -> str:
    return match[0] if (match := re.search(r"\.[a-z]{2}$", host)) else "other"


def _script(text: str) -> str:
    """The writing system of most of the letters."""
    names = (unicodedata.name(each, "").partition(" ")[0] for each in text if each.isalpha())
    counts = Counter("CJK" if name in _EAST_ASIAN else name.title() for name in names)
    return max(counts, key=counts.__getitem__, default="")


def _classified(model: Model, documents: Iterable[Document]) -> tuple[Floats, Mask]:
    results = list(map(model.classify, documents))
    scores = floats([[result.scores[topic] for topic in COLUMNS] for result in results])
    return scores.reshape(-1, len(COLUMNS)), _marks(result.topics for result in results)


def _marks(rows: Iterable[Iterable[str]]) -> Mask:
    marks = [[topic in own for topic in COLUMNS] for own in map(set, rows)]
    return np.array(marks, np.bool_).reshape(-1, len(COLUMNS))


def _judged(records: list[Record], harmless: list[bool], scores: Floats, assigned: Mask) -> Judged:
    return Judged(
        np.array([record["source"] for record in records], np.str_),
        np.array([record.get("lang") or "" for record in records], np.str_),
        np.array(harmless, np.bool_),
        _marks(record["topics"] for record in records),
        scores,
        assigned,
    )

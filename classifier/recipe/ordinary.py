"""Makes the sample of ordinary documents against which users' topics are trained.

    python -m rubricator.classifier.recipe.ordinary DATA

No passage survives: each unit keeps only words that many sites use, in alphabetical order.
"""

import json
import lzma
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rubricator.classifier.datasets.records import read_record
from rubricator.classifier.document import BLOCK, Document, Kind
from rubricator.classifier.features.stems import whole_words
from rubricator.classifier.features.words import split_words
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.reading.text import read_text
from rubricator.classifier.recipe.sources import OWN_DATA, training_mail, training_records, written
from rubricator.classifier.training.ordinary import FILE

#: How many to take of each source. All of them state a licence that allows it.
QUOTAS = {
    **{"wcxb": 350, "formasaurus": 150, "hplt": 450, "reddit": 300, "newsapi": 120},
    **{"fontanka": 30, "telegram-ru": 40, "thucnews": 80, "written-pages": 200, "dmoz": 1500},
    **{"spamassassin": 330, "foff-inbox": 60, "notifications": 20, "written-mail": 200},
}
#: A word is kept if this many documents have it.
LEAST_DOCUMENTS = 8
MOST_WORDS = {"title": 20, "description": 40, "text": 400, "margins": 80}
MOST_LINKS = 6


class Source(NamedTuple):
    name: str
    #: None if unlabelled.
    topics: list[str] | None
    document: Document


def _sources(data: Path, own: Path) -> Iterator[Source]:
    for record in (*training_records(data / "pages"), *training_records(data / "urls")):
        bare = not (record.get("text") or record.get("html"))
        if record["source"] in QUOTAS and bare == (record["source"] == "dmoz"):
            topics = None if record.get("labels_by") == "none" else record["topics"]
            yield Source(record["source"], topics, read_record(record))
    for name, label, raw in training_mail(data / "mail"):
        if name in QUOTAS:
            yield Source(name, [label], read_mail(raw))
    for labels, _, title, text in written(own / "written", "pages"):
        yield Source("written-pages", labels.split(","), read_text(text, title=title))
    for label, _, _, subject, body in written(own / "written", "mail"):
        yield Source("written-mail", [label], Document(Kind.MAIL, title=subject, text=body))


def _units(text: str) -> list[list[str]]:
    words = split_words(Document(text=text[:5000]))
    terms, units = whole_words(words), defaultdict(list)
    for start, end, unit in zip(terms.starts, terms.ends, terms.units, strict=True):
        units[unit].append(words.spell(start, end))
    return list(units.values())


def _scrambled(text: str, common: set[str], most: int) -> str:
    lines = []
    for unit in _units(text):
        if most > 0 and (kept := [word for word in unit if word in common][:most]):
            lines.append(" ".join(sorted(kept)))
            most -= len(kept)
    return BLOCK.join(lines)


def _bare(url: str) -> str:
    """Without a query, or a path that may name a person."""
    return re.split(r"[?#~@]|%7[eE]", url)[0][:100]


def build(data: Path, own: Path) -> None:
    sources = list(_sources(data, own))
    holders = Counter(
        word
        for source in sources
        for word in {word for unit in _units(source.document.text) for word in unit}
    )
    common = {word for word, count in holders.items() if count >= LEAST_DOCUMENTS}
    sources.sort(key=lambda source: zlib.crc32(repr(source.document).encode()))
    taken = Counter[str]()
    with lzma.open(FILE, "wt", encoding="utf-8", preset=9 | lzma.PRESET_EXTREME) as file:
        for name, topics, document in sorted(sources, key=lambda source: source.name):
            taken[name] += 1
            if taken[name] > QUOTAS[name]:
                continue
            links = () if document.kind is Kind.MAIL else document.links
            fields = {
                "kind": document.kind,
                "topics": topics,
                "url": _bare(document.url),
                "links": [_bare(link) for link in links[:: len(links) // MOST_LINKS + 1]],
            }
            for zone, most in MOST_WORDS.items():
                fields[zone] = _scrambled(getattr(document, zone), common, most)
            print(json.dumps(fields, ensure_ascii=False), file=file)


if __name__ == "__main__":
    build(Path(sys.argv[1]), OWN_DATA)

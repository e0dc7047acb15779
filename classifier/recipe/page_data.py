"""The labelled pages, and how far each source's labels can be trusted."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.datasets.records import read_record
from rubricator.classifier.datasets.tables import Record
from rubricator.classifier.document import Document
from rubricator.classifier.reading.text import read_text
from rubricator.classifier.recipe.sources import domain_of, host_and_path, written
from rubricator.classifier.recipe.topics import HARMS, SENSITIVE, TOPICS
from rubricator.classifier.training.solvers.labels import Labels

#: Samples of the web as it is, labelled with all topics in mind.
REAL_SITES = frozenset(
    {
        *("wcxb", "formasaurus", "kaggle-websites", "homepage2vec-crowd", "hplt", "ru-shops"),
        *("internet-places", "curlie-industry", "product-pages", "homepages-2023"),
    }
)
#: People talking about a topic. That teaches its words, but not what such a site looks like.
TALK = frozenset({"reddit", "gambling-comments-id"})
#: Crawled text in forty languages, from which adult and gambling pages were picked out.
UNLABELLED = "hplt-unlabelled"
#: Their empty labels deny only this.
_DENIES_ONLY = {
    "vk-titles": ("adult", *HARMS),
    "gambling-comments-id": ("adult", "gambling", *HARMS),
    "reddit-lookalikes": ("adult", "gambling", "drugs", "weapons", "piracy", *HARMS),
    "hate-tweets": ("gambling", *HARMS),
    "moderation": ("adult", "gambling", *HARMS),
    "question-queries": (*SENSITIVE, *HARMS, "anonymizers"),
    "trend-queries": (*SENSITIVE, *HARMS),
    UNLABELLED: ("adult", "gambling", *HARMS),
}
#: Their labellers had the newer topics to choose from.
_KNOW_NEWER_TOPICS = frozenset({"homepages-2023", "trustname-2026", "piracy-html", "web-proxies"})
#: Where the other sources would have filed a page on each of them.
_FILED_UNDER = {
    "anonymizers": {"technology"},
    "ai": {"technology"},
    "chat": {"social", "dating"},
    "streaming": {"entertainment", "piracy", "adult"},
    "file-sharing": {"technology", "piracy"},
}
#: The weight of such a source's silence, beside 1 for a denial.
_SILENCE = 0.15
#: Thousands of pages from four universities say no more than a tenth of them.
_ONE_IN = {"webkb": 10}


@dataclass(frozen=True, slots=True)
class LabelledPage:
    source: str
    #: Pages of one group are never on both sides of a fold.
    group: str
    language: str
    topics: tuple[str, ...]
    document: Document


def labelled_pages(records: Iterable[Record], own_data: Path) -> Iterator[LabelledPage]:
    for record in records:
        source, topics = record["source"], tuple(record["topics"])
        if zlib.crc32(record["id"].encode()) % _ONE_IN.get(source, 1):
            continue
        if record["labels_by"] == "none":
            if source == "hplt":
                source = UNLABELLED
            elif source not in _DENIES_ONLY:
                continue
        if topics == ("phishing",):
            # It copies some brand's page, whose topic nobody noted.
            continue
        yield LabelledPage(source, _group(record), record["lang"], topics, read_record(record))
    yield from _written_pages(own_data / "written")


def _topics(field: str) -> tuple[str, ...]:
    return () if field == "none" else tuple(field.split(","))


def _group(record: Record) -> str:
    if record["source"] in ("sib200", "bitcoin-org"):
        # The translations of one text.
        return "text " + str(record["id"]).split("-", 2)[-1]
    if record["url"] and record["source"] not in ("fontanka", "masakhanews", "webkb"):
        return domain_of(host_and_path(record["url"])[0])
    return str(record["id"])


def _written_pages(folder: Path) -> Iterator[LabelledPage]:
    for number, (topics, language, title, text) in enumerate(written(folder, "pages")):
        document = read_text(text, title=title)
        yield LabelledPage("written-pages", f"page {number}", language, _topics(topics), document)
    for number, (topic, language, listing) in enumerate(written(folder, "terms")):
        terms = listing.split(",")
        # In short runs, so that each term has to carry weight.
        for start in range(0, len(terms), 6):
            document = read_text(",".join(terms[start : start + 12]))
            yield LabelledPage("written-terms", f"terms {number}", language, (topic,), document)


def page_labels(pages: list[LabelledPage], doubt: float = 0.3) -> Labels:
    """A source that gives one label a page denies the others only with the weight `doubt`."""
    targets = floats([[topic in page.topics for topic in TOPICS] for page in pages])
    weights = np.empty_like(targets)
    for row, page in enumerate(pages):
        if not page.topics and page.source in _DENIES_ONLY:
            weights[row] = [topic in _DENIES_ONLY[page.source] for topic in TOPICS]
        else:
            certain = page.source in REAL_SITES or not page.topics
            weights[row] = 1 if certain else np.maximum(targets[row], doubt)
            weights[row, :2] = 1
            if page.source not in _KNOW_NEWER_TOPICS:
                for topic, homes in _FILED_UNDER.items():
                    if topic not in page.topics and homes.intersection(page.topics):
                        weights[row, TOPICS.index(topic)] *= _SILENCE
    return Labels.of(targets, weights, [page.group for page in pages])


def source_weights(
    pages: list[LabelledPage], of_real: float, of_other: float, power: float
) -> Floats:
    """A row's weight in a source of 1,000 pages, and how fast it falls as the source grows."""
    sizes = Counter(page.source for page in pages)
    return floats(
        [
            (of_real if page.source in REAL_SITES else of_other)
            * (1000 / max(sizes[page.source], 400)) ** power
            for page in pages
        ]
    )

"""A document with its topics."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Self

from rubricator.classifier.datasets.inputs import Input, Unreadable
from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.html.markup import read_markup
from rubricator.classifier.reading.links import Resolver
from rubricator.classifier.reading.text import to_utf8
from rubricator.classifier.reading.urls import host_in

#: Labels that say "none of the topics".
NO_TOPIC = ("none", "ham", "not-spam", "non-spam", "nonspam")
LONGEST_NAME = 64
#: A site with more than this share of a topic's examples cannot be left out as a whole.
_LARGEST_GROUP = 0.25


@dataclass(frozen=True, slots=True)
class Example:
    document: Document
    #: Empty if it has none of the topics. None if that is not known: it is only a neighbour.
    topics: tuple[str, ...] | None
    id: str = ""
    #: "train", "test" or "".
    split: str = ""
    #: All of a page's links, of which the document keeps only a sample.
    links: tuple[str, ...] = ()

    @classmethod
    def read(cls, source: Input, labels: Iterable[str] | None, split: str = "") -> Self:
        document = source.read()
        topics = None if labels is None else topic_names(labels)
        html = source.content.get("html") if isinstance(source.content, dict) else None
        links = all_links(html, document.url) if html and document.url else document.links
        return cls(document, topics, str(source.id), split, links)


@dataclass(slots=True)
class Corpus:
    examples: list[Example] = field(default_factory=list)
    #: Files and records that could not be read.
    skipped: list[Unreadable] = field(default_factory=list)


def all_links(html: str, url: str) -> tuple[str, ...]:
    markup = read_markup(to_utf8(html), mail=False)
    targets = map(Resolver(url, markup.base).resolve, dict.fromkeys(markup.links))
    return tuple(dict.fromkeys(filter(None, targets)))


def topic_names(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(map(topic_name, labels)) if name not in NO_TOPIC)


@lru_cache(maxsize=4096)
def topic_name(label: str) -> str:
    """A name that a policy and a header can hold unquoted: "Food & Drink" is food-drink."""
    runs = groupby(
        unicodedata.normalize("NFKC", label).lower(),
        lambda letter: unicodedata.category(letter)[0] in "LMN" or letter in "+#.",
    )
    name = "-".join("".join(run) for kept, run in runs if kept).lstrip("+#.-").rstrip(".-")
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(
            f"{label[:LONGEST_NAME]!r} cannot name a topic: use from 1 to {LONGEST_NAME} letters "
            "and digits"
        )
    return name


def topics_of(examples: Iterable[Example]) -> tuple[str, ...]:
    return tuple(sorted({topic for example in examples for topic in example.topics or ()}))


def groups_of(examples: Sequence[Example]) -> list[str]:
    """Examples of one group share a fold: those of one site or sender, and exact copies."""
    sites = [_site(example.document) for example in examples]
    of_topic: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example, site in zip(examples, sites, strict=True):
        for topic in example.topics or ("",):
            of_topic[topic][site] += 1
    too_large = {""}
    for counts in of_topic.values():
        most = _LARGEST_GROUP * counts.total()
        too_large.update(site for site, count in counts.items() if count > max(most, 1))
    copies: dict[tuple[str, str], str] = {}
    groups = []
    for row, (example, site) in enumerate(zip(examples, sites, strict=True)):
        document = example.document
        content = document.title, document.text or document.url
        groups.append(copies.setdefault(content, f"#{row}" if site in too_large else site))
    return groups


def _site(document: Document) -> str:
    if document.mail:
        return document.mail.sender_address
    return host_in(document.url).removeprefix("www.")[:100]

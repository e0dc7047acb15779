"""The labelled URLs, merged across their lists, and what each label does and does not prove."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.datasets.tables import Record
from rubricator.classifier.recipe.sources import domain_of, host_and_path
from rubricator.classifier.recipe.topics import BLOCKED, HARMS, NEWER, SENSITIVE, URL_TOPICS
from rubricator.classifier.training.solvers.labels import Labels

#: Lists of games, shops and directories are full of such sites, so they prove nothing harmless.
_SUSPECT = re.compile(
    "casino|poker|bingo|slots|betting|roulette|gambl|lotto|porn|xxx|hentai|escort|jackpot"
)
_RAREST = 0.0005
#: Their label is that of one page, where other sources label a whole site.
PAGE_SOURCES = frozenset({"reddit"})


@dataclass(slots=True)
class LabelledUrl:
    host: str
    path: str
    topics: set[str] = field(default_factory=set)
    #: The topics that each source gave it.
    sources: dict[str, set[str]] = field(default_factory=dict)
    #: A source vouches for it, and no list holds its host to be sensitive.
    harmless: bool = False

    @property
    def url(self) -> str:
        return self.host + self.path


def is_suspect(host: str) -> bool:
    return _SUSPECT.search(host) is not None


def merged_urls(records: Iterable[Record]) -> list[LabelledUrl]:
    merged: dict[tuple[str, str], LabelledUrl] = {}
    for record in records:
        topics = set(record["topics"])
        if "malware" in topics or ("ads" in topics and zlib.crc32(record["url"].encode()) % 4):
            # Neither is a topic. Some advertising hosts show what a page's third parties look like.
            continue
        topics.discard("ads")
        place = host_and_path(record["url"])
        entry = merged.setdefault(place, LabelledUrl(*place))
        if record["source"] in PAGE_SOURCES:
            # An article on poker is not a gambling site, but its host may be.
            topics -= {"gambling"}
            entry.harmless |= bool(topics)
        else:
            entry.harmless = True
        entry.topics |= topics
        entry.sources.setdefault(record["source"], set()).update(topics)
    listed: dict[str, set[str]] = defaultdict(set)
    for entry in merged.values():
        if not entry.sources.keys() <= PAGE_SOURCES:
            listed[entry.host] |= entry.topics & {*SENSITIVE, *HARMS}
    for entry in merged.values():
        suspect = listed[entry.host] or "phishing" in entry.topics or is_suspect(entry.host)
        entry.harmless &= not suspect
    return list(merged.values())


def url_labels(entries: list[LabelledUrl]) -> Labels:
    targets = floats([[topic in entry.topics for topic in URL_TOPICS] for entry in entries])
    known = np.repeat(targets[:, :-1].any(axis=1, keepdims=True), len(URL_TOPICS), axis=1)
    # A list of proxies or of video sites says nothing of what else they are about.
    older = [topic not in (*NEWER, "phishing") for topic in URL_TOPICS]
    known[:, older] = targets[:, older].any(axis=1, keepdims=True)
    harmless = np.array([entry.harmless for entry in entries])
    for topic in BLOCKED:
        known[:, URL_TOPICS.index(topic)] = harmless
    # Among themselves the lists are a fair guide to what a site is not.
    adult, gambling = targets[:, 0] > 0, targets[:, 1] > 0
    known[:, 0] |= gambling
    known[:, 1] |= adult
    known[:, -1] |= adult | gambling
    return Labels.of(targets, known | (targets > 0), [domain_of(entry.host) for entry in entries])


def balance(labels: Labels, power: float) -> Floats:
    """Row weights that make topics equally common (`power` 1) or more nearly so."""
    # A topic with a few dozen examples must not let each outweigh thousands of others.
    counts = np.maximum(labels.targets.sum(axis=0), _RAREST * len(labels))
    of_topic = (counts.mean() / counts) ** power
    labelled = labels.targets.sum(axis=1)
    return floats(np.where(labelled, labels.targets @ of_topic / np.maximum(labelled, 1), 1))

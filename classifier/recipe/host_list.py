"""The table of known hosts, from the training lists."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import publicsuffixlist

from rubricator.classifier.features.addresses import FIRST_LISTING, SHARED, SUFFIX
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.recipe.sources import domain_of
from rubricator.classifier.recipe.topics import BLOCKED, SENSITIVE, URL_TOPICS
from rubricator.classifier.recipe.url_data import PAGE_SOURCES, LabelledUrl, is_suspect

#: Log-odds of a listed topic. Ordinary lists err more often, and sites change their subject.
LISTED_SENSITIVE, LISTED_ORDINARY = 7.0, 2.0
#: Log-odds, at most, of a blocked topic on a host that is known for something else.
VOUCHED = -4.0
#: Lists of sites that are well known or officially registered.
_RELIABLE = frozenset({"chrome-topics", "universities", "dotgov"})
_OFTEN_CITED = 3


def suffix_codes() -> dict[str, int]:
    listing = Path(publicsuffixlist.PSLFILE).read_text("utf-8")
    icann, _, private = listing.partition("===BEGIN PRIVATE DOMAINS===")
    return (
        dict.fromkeys(_names(icann, "//"), SUFFIX)
        | dict.fromkeys(_names(private, "//"), SHARED)
        | dict.fromkeys(_own_list("shared_hosts.txt"), SHARED)
    )


def _own_list(name: str) -> list[str]:
    return _names(Path(__file__).with_name(name).read_text("utf-8"), "#")


def _names(listing: str, comment: str) -> list[str]:
    lines = (line for line in listing.splitlines() if not line.startswith(comment))
    return [name.removeprefix("*.") for line in lines for name in line.split() if name[0] != "!"]


def listed_hosts(entries: list[LabelledUrl]) -> dict[str, frozenset[str]]:
    """Each whole site's topics. An empty set says only that it is harmless."""
    topics: dict[str, set[str]] = defaultdict(set)
    pages_on: dict[str, int] = defaultdict(int)
    signed_in_to = {*_own_list("well_known_hosts.txt")}
    well_known, vouched = signed_in_to.copy(), set()
    for entry in entries:
        if entry.sources & _RELIABLE:
            well_known.add(entry.host)
        if entry.sources & PAGE_SOURCES and not entry.topics & {*SENSITIVE}:
            pages_on[entry.host] += 1
        elif not entry.path:
            # Phishing hosts are taken down, or given back to their owners, within days.
            topics[entry.host] |= entry.topics - {"phishing"}
        if entry.harmless:
            vouched.add(entry.host)
    listed = {}
    for host in sorted(well_known | pages_on.keys() | topics.keys()):
        sensitive = topics[host] & {*SENSITIVE}
        # A casino may be popular too; a site that people cite for other things is none.
        cited = pages_on[host] >= _OFTEN_CITED
        if is_suspect(host) and not sensitive:
            continue
        if cited or (host in well_known and not sensitive & {*BLOCKED}) or host in signed_in_to:
            # Where lists disagree about such a site, each page's content decides.
            listed[host] = frozenset(topics[host] - sensitive)
        elif sensitive or (topics[host] and host in vouched):
            listed[host] = frozenset(topics[host])
    return {host: of for host, of in listed.items() if listed.get(_parent(host)) != of}


def _parent(host: str) -> str:
    return "" if host == domain_of(host) else host.partition(".")[2]


def with_listed_hosts(classifier: UrlClassifier, entries: list[LabelledUrl]) -> UrlClassifier:
    listed = listed_hosts(entries)
    kinds = sorted(set(listed.values()), key=sorted)
    bounds = np.repeat(classifier.listings, len(kinds) + 1, axis=0)
    for row, topics in enumerate(kinds, 1):
        for column, topic in enumerate(URL_TOPICS):
            if topic in topics:
                bounds[row, 0, column] = LISTED_SENSITIVE if topic in SENSITIVE else LISTED_ORDINARY
            elif topic in BLOCKED and not topics & {*SENSITIVE}:
                bounds[row, 1, column] = VOUCHED
    code_of = {topics: code for code, topics in enumerate(kinds, FIRST_LISTING)}
    codes = {host: code_of[topics] for host, topics in listed.items()} | suffix_codes()
    return replace(classifier, hosts=HostTable.of(codes), listings=bounds)

"""The table of known hosts: from the training lists, the popular hosts and the recipe's files."""

import json
import logging
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import publicsuffixlist

from rubricator.classifier.arrays import Floats
from rubricator.classifier.features.addresses import FIRST_LISTING, SHARED, SUFFIX
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.model.url_classifier import RULED_OUT, UrlClassifier
from rubricator.classifier.recipe.made_up_urls import MADE_UP
from rubricator.classifier.recipe.settled_hosts import Listing, settled_hosts, shared_hosts
from rubricator.classifier.recipe.sources import FORBIDDEN, domain_of
from rubricator.classifier.recipe.topics import BARRED, BLOCKED, HARMS, SENSITIVE, URL_TOPICS
from rubricator.classifier.recipe.url_data import PAGE_SOURCES, LabelledUrl, is_suspect

log = logging.getLogger(__name__)

#: What each source says of a host.
Opinions = Mapping[str, Iterable[str]]

#: Log-odds of a listed topic. Ordinary lists err more often, and sites change their subject.
CERTAIN, SETTLED_ORDINARY, LISTED_ORDINARY = 7.0, 3.0, 2.0
#: Log-odds, at most, of a barred topic on a host that is known for something else.
#: It is low enough that a rubric, too, hears nothing of the spelling.
VOUCHED = -5.0
#: Lists of sites that are well known or officially registered.
_RELIABLE = frozenset(
    {"chrome-topics", "universities", "dotgov", "wikidata-brands", "twofactorauth", "helplines"}
)
_OFTEN_CITED = 3
#: A site's edition for phones or for a language is what its domain is. Other subdomains may not be.
_EDITION = re.compile(r"(?:m|mobile|ww+\d*|[a-z]{2})\.")
_SERIOUS = frozenset({*SENSITIVE, *HARMS})
#: The school preset lets pupils read about barred things on such sites.
_EXCUSES = ("health", "education", "news")


def suffix_codes() -> dict[str, int]:
    listing = Path(publicsuffixlist.PSLFILE).read_text("utf-8")
    icann, _, private = listing.partition("===BEGIN PRIVATE DOMAINS===")
    return (
        dict.fromkeys(_suffixes(icann), SUFFIX)
        | dict.fromkeys(_suffixes(private), SHARED)
        | dict.fromkeys(shared_hosts(), SHARED)
    )


def _suffixes(listing: str) -> list[str]:
    lines = (line for line in listing.splitlines() if not line.startswith("//"))
    return [name.removeprefix("*.") for line in lines for name in line.split() if name[0] != "!"]


def popular_hosts(data: Path) -> dict[str, Opinions]:
    """They go into the table only. No N-gram is fitted on them."""
    path = data / "hosts/popular.jsonl.xz"
    if not path.exists():
        log.warning("%s: missing, so the model will know far fewer hosts", path)
        return {}
    suffixes, popular = suffix_codes(), dict[str, Opinions]()
    with lzma.open(path) as lines:
        for record in map(json.loads, lines):
            host, said = record["host"], record["lists"]
            if not said and _EDITION.match(host) and host.partition(".")[2] not in suffixes:
                said = record["domain_lists"]
            popular[host] = {source: said[source] for source in said.keys() - FORBIDDEN}
    return popular


def listed_hosts(
    entries: list[LabelledUrl], popular: Mapping[str, Opinions], settled: Mapping[str, Listing]
) -> dict[str, Listing]:
    """Under a settled host, what the lists say of subdomains is not believed."""
    opinions: dict[str, dict[str, Iterable[str]]] = defaultdict(dict)
    citations, vouched = Counter[str](), set[str]()
    for entry in entries:
        if entry.sources.keys() & PAGE_SOURCES and not entry.topics & _SERIOUS:
            citations[entry.host] += 1
        elif not entry.path:
            opinions[entry.host] |= entry.sources
        if entry.harmless:
            vouched.add(entry.host)
    for host, said in popular.items():
        opinions[host] |= said
    listed = dict(settled)
    for host in sorted(citations.keys() | opinions.keys()):
        if any(name in settled for name in (host, *_parents(host))):
            continue
        cited = citations[host] >= _OFTEN_CITED
        topics = _agreed(host, opinions[host], cited)
        known = cited or opinions[host].keys() & _RELIABLE
        if topics is not None and (
            known or topics & {*BARRED} or (topics and (host in vouched or host in popular))
        ):
            listed[host] = Listing(topics)
    return {
        host: listing
        for host, listing in listed.items()
        if listing.settled or listed.get(next(_parents(host), "")) != listing
    }


def _agreed(host: str, opinions: Opinions, cited: bool) -> frozenset[str] | None:
    """The topics that the lists bear out, or None if they leave the host in doubt."""
    # Phishing hosts are taken down, or given back to their owners, within days.
    votes = Counter(
        topic
        for source, topics in opinions.items()
        for topic in topics
        if topic in URL_TOPICS and topic != "phishing" and source not in PAGE_SOURCES
    )
    serious = votes.keys() & _SERIOUS
    if is_suspect(host) and not serious:
        return None
    # A casino may be popular too; a site that people cite for other things is none.
    well_known = opinions.keys() & _RELIABLE
    if cited or (well_known and not serious & {*BLOCKED}):
        # Where lists disagree about such a site, each page's content decides.
        serious = {topic for topic in serious if votes[topic] > 1 and not cited}
    if serious:
        return frozenset(serious | votes.keys() - {*_EXCUSES})
    ordinary = votes.keys() - {*BARRED}
    # One list's word is not enough to bar a site that others know as something else.
    sure = {topic for topic in votes.keys() - _SERIOUS if not ordinary or votes[topic] > 1}
    return frozenset(ordinary | sure)


def _parents(host: str) -> Iterator[str]:
    """Nearest first, down to the registrable domain."""
    domain = domain_of(host)
    while len(host) > len(domain):
        host = host.partition(".")[2]
        yield host


def _bounds(listing: Listing, columns: tuple[str, ...], unbounded: Floats) -> Floats:
    bounds = unbounded.copy()
    serious = listing.topics & _SERIOUS
    for column, topic in enumerate(columns):
        if topic in listing.topics:
            ordinary = SETTLED_ORDINARY if listing.settled else LISTED_ORDINARY
            bounds[0, column] = CERTAIN if topic in BARRED else ordinary
        elif topic in BARRED and listing.trusted:
            bounds[1, column] = RULED_OUT
        elif serious and not listing.settled:
            # Lists are partial: many a site that is listed for dating is adult too.
            bounds[1, column] = VOUCHED if topic in _EXCUSES else bounds[1, column]
        elif topic in BARRED or (topic in _EXCUSES and listing.topics & {*BARRED}):
            bounds[1, column] = VOUCHED
    return bounds


def with_listed_hosts(
    classifier: UrlClassifier, entries: list[LabelledUrl], popular: Mapping[str, Opinions]
) -> UrlClassifier:
    real = [entry for entry in entries if MADE_UP not in entry.sources]
    listed = listed_hosts(real, popular, settled_hosts())
    kinds = sorted(set(listed.values()), key=lambda each: (sorted(each.topics), *each[1:]))
    code_of = {listing: code for code, listing in enumerate(kinds, FIRST_LISTING)}
    codes, shared = suffix_codes(), {*shared_hosts()}
    for host, listing in listed.items():
        if host not in codes or (listing.settled and host not in shared):
            codes[host] = code_of[listing]
        elif listing.settled:
            codes[f".{host}"] = code_of[listing]
    unbounded = classifier.listings[0]
    bounds = np.stack(
        [unbounded, *(_bounds(listing, classifier.topics, unbounded) for listing in kinds)]
    )
    return replace(classifier, hosts=HostTable.of(codes), listings=bounds)

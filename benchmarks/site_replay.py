"""Sites replayed page by page: what memory does for thin pages and pictures.

    python -m benchmarks.site_replay --data DIR [--split test] [--weights]

Before each page is remembered, it is judged cut down, and so is a picture beside it. Every site
gets a made-up host, so that neither its name nor the table of known hosts gives it away.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.support.table import print_table
from rubricator.classifier.datasets import load_corpus
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.reading.urls import parse_url
from rubricator.classifier.result import Result
from rubricator.plugins.judge.deciding import decide
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.memory.lending import WEIGHTS, Weights
from rubricator.plugins.judge.memory.memory import SiteMemory
from rubricator.plugins.judge.snapshot import Snapshot
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Stage

SOURCES = (
    *("casino-sites", "unblocked-games", "piracy-html", "bitcoin-org"),
    *("formasaurus", "wcxb", "product-pages", "webkb"),
)
FEWEST_PAGES, MOST_PAGES, ORDERS = 4, 40, 3
#: How many casino pages are slipped into an ordinary site: just enough to lend their topic.
STORIES = 4
FORMS = ("Title and 150 characters", "Title alone", "Picture")
OTHER_WEIGHTS = (
    *(WEIGHTS._replace(cut=cut) for cut in (0.5, 0.6, 0.8)),
    *(WEIGHTS._replace(fewest_pages=pages) for pages in (2, 3, 5)),
    *(WEIGHTS._replace(own_text=weight) for weight in (0.0, 3.0)),
    *(WEIGHTS._replace(site=weight) for weight in (0.0, 3.0)),
)

Judged = tuple[Document, Result]


class Visit(NamedTuple):
    whole: Judged
    #: One for each of `FORMS`; none for a page that was slipped in.
    thin: tuple[Judged, ...]
    topics: frozenset[str]


def read_sites(data: Path, split: str, snapshot: Snapshot) -> list[list[Visit]]:
    """The records of a source that have no URL are all of one site."""
    sites = defaultdict(list)
    for source in SOURCES:
        for each in load_corpus(data / "pages" / f"{source}.jsonl.xz").examples:
            if each.split == split and each.topics is not None:
                sites[source, parse_url(each.document.url).host].append(each)
    found: list[list[Visit]] = []
    for pages in sites.values():
        if len(pages) >= FEWEST_PAGES:
            origin, visits = f"https://s{len(found)}.example", []
            for each in random.Random(0).sample(pages, min(len(pages), MOST_PAGES)):
                path = parse_url(each.document.url).path or f"/{len(visits)}"
                page = replace(each.document, url=origin + path)
                judged = [(d, snapshot.model.classify(d)) for d in (page, *thinned(page))]
                visits.append(Visit(judged[0], tuple(judged[1:]), frozenset(each.topics or ())))
            found.append(visits)
    return found


def thinned(page: Document) -> Iterator[Document]:
    yield Document(url=page.url, title=page.title, text=page.text[:150])
    yield Document(url=page.url, title=page.title or page.text[:40])
    yield Document(Kind.URL, page.url.rpartition("/")[0] + "/img/0417.jpg")


def with_stories(sites: list[list[Visit]]) -> list[list[Visit]]:
    """The other sites, each with a few casino pages in the directories of its own."""
    stories = [visit.whole for site in sites for visit in site if "gambling" in visit.topics]
    chance, mixed = random.Random(0), []
    for site in sites:
        if not any("gambling" in visit.topics for visit in site):
            added = []
            for number, (page, result) in enumerate(chance.sample(stories, STORIES)):
                folder = chance.choice(site).whole[0].url.rpartition("/")[0]
                story = replace(page, url=f"{folder}/story-{number}")
                added.append(Visit((story, result), (), frozenset()))
            mixed.append(site + added)
    return mixed


def replay(sites: list[list[Visit]], snapshot: Snapshot, weights: Weights) -> list[Counter[str]]:
    """Counts for each of `FORMS`, over several orders of visiting."""
    counts = [Counter[str]() for _ in FORMS]
    for order in range(ORDERS):
        memory, chance = SiteMemory(weights=weights), random.Random(order)
        for site in sites:
            for visit in chance.sample(site, len(site)):
                for count, (document, own) in zip(counts, visit.thin, strict=False):
                    helped, lent = snapshot.lend(
                        document, own, memory.recall(document.url), weights
                    )
                    kind = "casino" if "gambling" in visit.topics else "ordinary"
                    count.update({kind: 1, "labelled": bool(visit.topics), "lent": len(lent)})
                    count["lent rightly"] += sum(loan.topic in visit.topics for loan in lent)
                    for way, result in ("alone", own), ("helped", helped):
                        count[f"named {way}"] += not visit.topics.isdisjoint(result.topics)
                        count[f"{kind} {way}"] += is_blocked(snapshot, document, result)
                memory.remember(*visit.whole)
    return counts


def is_blocked(snapshot: Snapshot, document: Document, result: Result) -> bool:
    stage = Stage.UNREAD if document.kind is Kind.URL else Stage.CONTENT
    return decide(snapshot, document, Context(Channel.WEB, document.url), stage, result).blocks


def figures(plain: Counter[str], mixed: Counter[str]) -> list[str]:
    def change(name: str, total: str) -> str:
        alone, helped = (plain[f"{name} {way}"] / plain[total] for way in ("alone", "helped"))
        return f"{alone:.2f} to {helped:.2f}"

    def added(count: Counter[str]) -> str:
        return f"{count['ordinary helped'] - count['ordinary alone']} of {count['ordinary']:,}"

    right = f"{plain['lent rightly'] / max(plain['lent'], 1):.2f}"
    return [
        *(change("named", "labelled"), right, change("casino", "casino")),
        *(added(plain), added(mixed)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=("train", "test"), default="train")
    parser.add_argument("--weights", action="store_true", help="Also try other weights.")
    arguments = parser.parse_args()
    snapshot = Judge.load().snapshot
    sites = read_sites(arguments.data, arguments.split, snapshot)
    mixed = with_stories(sites)
    print(f"{len(sites)} sites, {sum(map(len, sites)):,} pages, in {ORDERS} orders.\n")
    header = ["A true topic named", "Loans that are right", "Casino blocked", "False blocks added"]
    header.append(f"The same, with {STORIES} casino pages slipped in")
    counts = replay(sites, snapshot, WEIGHTS), replay(mixed, snapshot, WEIGHTS)
    rows = [[form, *figures(*pair)] for form, *pair in zip(FORMS, *counts, strict=True)]
    print_table(["Judged", *header], rows)
    if arguments.weights:
        rows = []
        for weights in (WEIGHTS, *OTHER_WEIGHTS):
            totals = (sum(replay(s, snapshot, weights), Counter[str]()) for s in (sites, mixed))
            rows.append([" ".join(map(str, weights)), *figures(*totals)])
        print_table([" ".join(Weights._fields), *header], rows)


if __name__ == "__main__":
    main()

"""Breadth first from the listed pages, so that a bound cuts off the farthest neighbours."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from yarl import URL

from rubricator.classifier.reading.urls import host_in
from rubricator.plugins.crawl.archive import Archive, open_archive
from rubricator.plugins.crawl.fetching import Fetcher, NotFetched, open_fetcher, web_url
from rubricator.plugins.crawl.seeds import SeedTopics
from rubricator.policies.patterns import Network

HOSTS_AT_ONCE = 16

#: Told each URL, and why it was not fetched or else "".
ReportSkipped = Callable[[str, str], None]


@dataclass(frozen=True, slots=True)
class CrawlBounds:
    #: How many links away from a listed page.
    depth: int = 1
    #: In the corpus, with those of earlier runs. A run also ends after as many failures.
    pages: int = 10_000
    #: Seconds between two requests to one host.
    delay: float = 1.0
    timeout: float = 30.0
    #: The private networks that may be fetched from.
    allowed: tuple[Network, ...] = ()


@dataclass(slots=True)
class CrawlCounts:
    earlier: int = 0
    fetched: int = 0
    failed: int = 0
    #: The bound on pages was reached with URLs still waiting.
    cut_short: bool = False


async def crawl(
    seeds: Mapping[str, SeedTopics],
    output: Path,
    bounds: CrawlBounds,
    report: ReportSkipped = lambda url, problem: None,
) -> CrawlCounts:
    """Add to `output` what it still lacks. Pages that were only linked to get no topics."""
    with open_archive(output) as archive:
        async with open_fetcher(bounds.delay, bounds.timeout, bounds.allowed) as fetcher:
            return await _Crawler(seeds, archive, fetcher, bounds, report).run()


class _Crawler:
    def __init__(
        self,
        seeds: Mapping[str, SeedTopics],
        archive: Archive,
        fetcher: Fetcher,
        bounds: CrawlBounds,
        report: ReportSkipped,
    ) -> None:
        self.seeds, self.archive, self.fetcher = seeds, archive, fetcher
        self.bounds, self.report = bounds, report
        self.tally = CrawlCounts(earlier=archive.count)

    async def run(self) -> CrawlCounts:
        level, seen = list(self.seeds), set(self.seeds)
        for depth in range(self.bounds.depth + 1):
            if depth:
                level = [url for url in dict.fromkeys(self._links(level)) if url not in seen]
                seen.update(level)
            if not level or self.tally.cut_short:
                break
            by_host = defaultdict(list)
            for url in level:
                by_host[host_in(url)].append(url)
            queues = iter(by_host.values())
            await asyncio.gather(*(self._work(queues) for _ in range(HOSTS_AT_ONCE)))
        return self.tally

    def _links(self, level: list[str]) -> Iterator[str]:
        for stored in filter(None, map(self.archive.pages.get, level)):
            for link in stored.links:
                with suppress(NotFetched):
                    yield str(web_url(link))

    async def _work(self, queues: Iterator[list[str]]) -> None:
        for url in (url for queue in queues for url in queue):
            if not self._lacks(url):
                continue
            if self._is_full():
                return
            try:
                page = await self.fetcher.page(URL(url, encoded=True))
            except NotFetched as problem:
                self.tally.failed += 1
                self.report(url, str(problem))
                continue
            if not self._is_full():
                self.archive.add(url, page, self.seeds.get(url))
                self.tally.fetched += 1
                self.report(url, "")

    def _lacks(self, url: str) -> bool:
        stored = self.archive.pages.get(url)
        return not stored or (not stored.labelled and self.seeds.get(url) is not None)

    def _is_full(self) -> bool:
        self.tally.cut_short = max(self.archive.count, self.tally.failed) >= self.bounds.pages
        return self.tally.cut_short

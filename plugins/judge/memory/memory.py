"""One worker's copy of the store's samples, so that traffic never waits for the database.

A page counts here at once. `exchange` hands it to the store, which merges it with what other
workers saw, and takes back all that changed. Without the store, a worker goes on by itself.
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from rubricator.classifier.document import Document
from rubricator.classifier.result import THREATS, Result
from rubricator.plugins.judge.memory.lending import WEIGHTS, Neighbours, Weights, fullness, leanings
from rubricator.plugins.judge.memory.places import place_of_page, places_above
from rubricator.plugins.judge.memory.samples import merged, sample_of, tally_of
from rubricator.plugins.store.rows import MOST_PLACES, PlaceSample

if TYPE_CHECKING:
    from rubricator.plugins.store.neighbours import NeighbourTable


class SiteMemory:
    """Thread-safe. `recall` takes no lock, since a sample is replaced whole."""

    def __init__(self, samples: Iterable[PlaceSample] = (), weights: Weights = WEIGHTS) -> None:
        #: By place, the one that changed last at the end.
        self._samples = OrderedDict((each.place, each) for each in samples)
        self._unsent: dict[int, str] = {}
        self._last_read = 0
        self._changing = threading.Lock()
        self._leanings = lru_cache(1024)(
            lambda site, directory: leanings(tally_of(site), tally_of(directory), weights)
        )

    def samples(self) -> list[PlaceSample]:
        with self._changing:
            return list(self._samples.values())

    def recall(self, url: str) -> Neighbours:
        if not (self._samples and url):
            return ()
        places, now = places_above(url), time.time()
        site = self._samples.get(places[0])
        if not (site and site.is_current(now)):
            return ()
        for place in places[1:]:
            if (directory := self._samples.get(place)) and directory.is_current(now):
                return self._leanings(site.pages, directory.pages)
        return self._leanings(site.pages, "")

    def remember(self, page: Document, result: Result) -> None:
        """Only a page with enough text is kept. None such is lent anything, so no loan returns."""
        if not page.url or page.unreadable or fullness(page) < 1:
            return
        # A correction has a reach of its own, and may be undone. A threat is one page's doing.
        left_out = (*THREATS, *[each.topic for each in result.amendments])
        scores = {topic: result.scores[topic] for topic in result.topics if topic not in left_out}
        places, path = place_of_page(page.url)
        pages, now = sample_of(path, page, scores), time.time()
        with self._changing:
            for place in places:
                if self._add(place, pages, now):
                    self._unsent[place] = merged(self._unsent.get(place, ""), pages)

    def exchange(self, table: "NeighbourTable") -> None:
        """It blocks, and is for one thread. After a `StoreError`, nothing is lost."""
        self.send(table)
        self._last_read, changed = table.changes(self._last_read)
        now = time.time()
        for sample in changed:
            with self._changing:
                self._keep(sample)
                if pages := self._unsent.get(sample.place):
                    self._add(sample.place, pages, now)

    def send(self, table: "NeighbourTable") -> None:
        with self._changing:
            unsent = self._unsent.copy()
        table.add(unsent, merged)
        with self._changing:
            for place, pages in unsent.items():
                if self._unsent.get(place) == pages:
                    del self._unsent[place]

    def _add(self, place: int, pages: str, now: float) -> bool:
        """Says whether that changed anything."""
        old = self._samples.get(place)
        new = PlaceSample.after(old, place, pages, now, merged)
        if changed := new != old:
            self._keep(new)
        return changed

    def _keep(self, sample: PlaceSample) -> None:
        self._samples[sample.place] = sample
        self._samples.move_to_end(sample.place)
        if len(self._samples) > MOST_PLACES:
            self._unsent.pop(self._samples.popitem(last=False)[0], None)

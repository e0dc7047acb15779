"""Prometheus metrics.

The counts come from the store, so they cover all of this node's workers and outlive them. Other
nodes' are left out: each is scraped by itself, and a sum over nodes must count nothing twice.
"""

from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rubricator.plugins.console.console import Console
from rubricator.plugins.store.errors import StoreError
from rubricator.plugins.store.traffic import ALL
from rubricator.policies.context import Channel
from rubricator.policies.verdict import Action


def exposition(console: Console) -> bytes:
    return generate_latest(_Collector(console))


class _Collector(Collector):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._store = console.store

    def collect(self) -> Iterator[Metric]:
        self._console.catch_up()
        try:
            # A scrape must not wait for a database that is known to be away.
            stored = [] if self._store.database.trouble else [*self._counts(), *self._backlog()]
        except StoreError:
            stored = []
        yield from stored
        yield GaugeMetricFamily(
            "rubricator_database_up",
            "Whether the store can be read and written.",
            bool(stored) and not self._store.trouble,
        )
        yield GaugeMetricFamily(
            "rubricator_reload_refused",
            "Whether a changed policy or model was refused, so that an older one is in force.",
            bool(self._console.judge.problem),
        )
        yield GaugeMetricFamily(
            "rubricator_held_back",
            "Reloads and expiries that wait to be confirmed.",
            len(self._store.held_back.waiting()),
        )

    def _counts(self) -> Iterator[Metric]:
        name = self._store.options.node_name
        counts = self._store.traffic.ever(name)
        totals = {(each.channel, each.action): each.decisions for each in counts if each.key == ALL}
        decisions = CounterMetricFamily(
            "rubricator_decisions", "Decisions logged.", labels=["channel", "action"]
        )
        # From zero, or rate() would miss the first of each kind.
        for channel in Channel:
            for action in Action:
                decisions.add_metric([channel, action], totals.get((channel, action), 0))
        yield decisions
        topics = CounterMetricFamily(
            "rubricator_topics", "Topics assigned.", labels=["topic", "channel", "action"]
        )
        for each in counts:
            if each.key != ALL:
                topics.add_metric([str(each.key), each.channel, each.action], each.decisions)
        yield topics
        ours = [node for node in self._store.traffic.nodes() if node.name == name]
        yield CounterMetricFamily(
            "rubricator_unscanned",
            "Documents that could not be classified.",
            sum(node.unscanned for node in ours),
        )
        yield CounterMetricFamily(
            "rubricator_log_dropped",
            "Decisions that the log had no room for.",
            sum(node.dropped for node in ours),
        )

    def _backlog(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "rubricator_quarantine_messages",
            "Messages held, by all nodes.",
            self._store.quarantine.count(),
        )
        yield GaugeMetricFamily(
            "rubricator_open_reviews", "Review requests, to all nodes.", self._store.reviews.count()
        )

"""Counts of decisions, added up as the log is written, so that no chart has to read the log."""

import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Connection, cast, delete, func, select, union_all

from rubricator.plugins.store.database import Database
from rubricator.plugins.store.packing import Packed
from rubricator.plugins.store.tables import nodes, traffic

MINUTE, QUARTER, HOUR, DAY = 60, 900, 3600, 86_400
#: Seconds for which the counts of each span are kept. Every time zone is a whole number of
#: quarters from UTC, so these add up to the hours and days of any.
KEPT = {DAY: 32 * DAY, HOUR: 32 * DAY, QUARTER: 32 * DAY, MINUTE: 2 * HOUR}
#: Before an action's name: what would have been done but for shadow mode.
SHADOW = "shadow "
#: The span of the counts that never end. Only these are kept apart by node.
EVER = 0
#: The topic under which every decision is counted once.
ALL = ""
#: Rows in one statement: SQLite takes 32,766 parameters.
STEP = 4000

_SUM = cast(func.sum(traffic.c["count"]), BigInteger)


class TrafficCount(NamedTuple):
    #: A topic, or the time at which a period starts.
    key: str | int
    channel: str
    #: With `SHADOW` before it, these decisions are also counted under what was done.
    action: str
    decisions: int


class NodeStatus(NamedTuple):
    name: str
    seen: float
    unscanned: int
    #: Decisions that the log had no room for.
    dropped: int


def outcomes(action: str, shadow_action: str) -> tuple[str, ...]:
    return (action, SHADOW + shadow_action) if shadow_action else (action,)


def count(
    database: Database, connection: Connection, node: str, batch: Sequence[Packed], dropped: int
) -> None:
    """Add a batch of the log to the counts, in the batch's own transaction."""
    by_minute = Counter(
        (row.minute, row.channel, outcome, topic)
        for row in batch
        for outcome in outcomes(row.action, row.shadow_action)
        for topic in (ALL, *row.topics)
    )
    counts: Counter[tuple[int | str, ...]] = Counter()
    for (start, channel, outcome, topic), number in by_minute.items():
        if not outcome.startswith(SHADOW):
            counts[EVER, 0, node, channel, outcome, topic] += number
        for span in KEPT:
            counts[span, start // span * span, "", channel, outcome, topic] += number
    # In one order everywhere, or two nodes could each wait for the other's row.
    rows = sorted((*key, number) for key, number in counts.items())
    for first in range(0, len(rows), STEP):
        clause, values = database.backend.values(rows[first : first + STEP])
        connection.exec_driver_sql(
            f"INSERT INTO traffic {clause} ON CONFLICT (span, start, node, channel, action, topic) "
            "DO UPDATE SET count = traffic.count + excluded.count",
            values,
        )
    unscanned = sum(row.unscanned for row in batch)
    clause, values = database.backend.values([(node, time.time(), unscanned, dropped)])
    connection.exec_driver_sql(
        f"INSERT INTO nodes {clause} ON CONFLICT (name) DO UPDATE SET seen = excluded.seen, "
        "unscanned = nodes.unscanned + excluded.unscanned, "
        "dropped = nodes.dropped + excluded.dropped",
        values,
    )


class Traffic:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by_time(self, edges: Sequence[int], topic: str = ALL) -> list[TrafficCount]:
        """Count all nodes' decisions from each of these times to the next."""
        sums: Counter[tuple[int, str, str]] = Counter()
        for start, channel, action, number in self._sums("start", _covering(edges), topic=topic):
            sums[edges[bisect_right(edges, int(start)) - 1], channel, action] += number
        return [TrafficCount(*key, number) for key, number in sums.items()]

    def by_topic(self, since: int, until: int) -> list[TrafficCount]:
        """A topic may come more than once."""
        return self._sums("topic", _covering((since, until)))

    def ever(self, node: str) -> list[TrafficCount]:
        """Count all that one node has logged, by topic. These counts never fall."""
        return self._sums("topic", [traffic.c.span == EVER], node=node)

    def nodes(self) -> list[NodeStatus]:
        with self._database.reading() as connection:
            return [
                NodeStatus(*row) for row in connection.execute(select(nodes).order_by(nodes.c.name))
            ]

    def expire(self) -> None:
        """Forget periods that no chart shows. Counts name nobody, so they outlast the log."""
        now = time.time()
        with self._database.writing() as connection:
            for span, kept in KEPT.items():
                old = (traffic.c.span == span) & (traffic.c.start < int(now - kept))
                connection.execute(delete(traffic).where(old))
            connection.execute(delete(nodes).where(nodes.c.seen < now - 31 * DAY))

    def _sums(
        self, key: str, parts: Sequence[ColumnElement[bool]], **equal: str
    ) -> list[TrafficCount]:
        keys = traffic.c[key], traffic.c.channel, traffic.c.action
        sums = select(*keys, _SUM).filter_by(**equal).group_by(*keys)
        with self._database.reading() as connection:
            return [
                TrafficCount(*row) for row in connection.execute(union_all(*map(sums.where, parts)))
            ]


def _covering(edges: Sequence[int]) -> list[ColumnElement[bool]]:
    """Choose the fewest counts that fill the time from each edge to the next."""
    starts: dict[int, list[int]] = {}
    for since, until in pairwise(edges):
        for span, start in _pieces(since, until):
            starts.setdefault(span, []).append(start)
    return [(traffic.c.span == span) & traffic.c.start.in_(each) for span, each in starts.items()]


def _pieces(since: int, until: int) -> Iterator[tuple[int, int]]:
    while since < until:
        span = next(span for span in KEPT if since % span == 0 and since + span <= until)
        yield span, since
        since += span

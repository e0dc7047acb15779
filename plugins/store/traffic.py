"""Counts of decisions, added up as the log is written, so that no chart has to read the log."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, Connection, cast, delete, func, select

from rubricator.plugins.store.database import Database
from rubricator.plugins.store.packing import Packed
from rubricator.plugins.store.tables import nodes, traffic

MINUTE, HOUR, DAY = 60, 3600, 86_400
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
    action: str
    decisions: int


class NodeStatus(NamedTuple):
    name: str
    seen: float
    unscanned: int
    #: Decisions that the log had no room for.
    dropped: int


def count(
    database: Database, connection: Connection, node: str, batch: Sequence[Packed], dropped: int
) -> None:
    """Add a batch of the log to the counts, in the batch's own transaction."""
    by_minute = Counter(
        (row.minute, row.channel, row.action, topic)
        for row in batch
        for topic in (ALL, *row.topics)
    )
    counts: Counter[tuple[int | str, ...]] = Counter()
    for (start, *kind), number in by_minute.items():
        counts[EVER, 0, node, *kind] += number
        for span in MINUTE, HOUR, DAY:
            counts[span, start // span * span, "", *kind] += number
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

    def by_time(self, span: int, since: int, topic: str = ALL) -> list[TrafficCount]:
        """Count all nodes' decisions in periods of `span` seconds."""
        return self._sums("start", span, since, topic=topic)

    def by_topic(self, span: int, since: int) -> list[TrafficCount]:
        return self._sums("topic", span, since)

    def ever(self, node: str) -> list[TrafficCount]:
        """Count all that one node has logged, by topic. These counts never fall."""
        return self._sums("topic", EVER, 0, node=node)

    def nodes(self) -> list[NodeStatus]:
        with self._database.reading() as connection:
            return [
                NodeStatus(*row) for row in connection.execute(select(nodes).order_by(nodes.c.name))
            ]

    def expire(self) -> None:
        """Forget periods that no chart shows. Counts name nobody, so they outlast the log."""
        now = time.time()
        with self._database.writing() as connection:
            for span, kept in (MINUTE, 2 * HOUR), (HOUR, 8 * DAY), (DAY, 31 * DAY):
                old = (traffic.c.span == span) & (traffic.c.start < int(now - kept))
                connection.execute(delete(traffic).where(old))
            connection.execute(delete(nodes).where(nodes.c.seen < now - 31 * DAY))

    def _sums(self, key: str, span: int, since: int, **equal: str) -> list[TrafficCount]:
        keys = traffic.c[key], traffic.c.channel, traffic.c.action
        sums = select(*keys, _SUM).where(traffic.c.start >= since).filter_by(span=span, **equal)
        with self._database.reading() as connection:
            return [TrafficCount(*row) for row in connection.execute(sums.group_by(*keys))]

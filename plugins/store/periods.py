"""Which ids the log has for each quarter of an hour.

Ids follow the order of writing. A slow page, or a node that was cut off, is written long after
its time, so only a record of the ids can confine a search by time to a part of the index.
"""

from sqlalchemy import Connection, delete, func, select

from rubricator.plugins.store.backend import NO_BOUND, SearchBounds
from rubricator.plugins.store.query import Query
from rubricator.plugins.store.tables import decisions, periods
from rubricator.plugins.store.traffic import QUARTER

_NOTE = """
    INSERT INTO periods
    SELECT start, min(id), max(id) FROM (
        SELECT id, {whole_seconds} / {span} * {span} AS start FROM decisions WHERE id > {after}
    ) AS written WHERE true GROUP BY start ORDER BY start
    ON CONFLICT (start) DO UPDATE SET
        first_id = {least}(periods.first_id, excluded.first_id),
        last_id = {greatest}(periods.last_id, excluded.last_id)
"""
_SPELLINGS = {
    "sqlite": {"whole_seconds": "CAST(time AS bigint)", "least": "min", "greatest": "max"},
    "postgresql": {
        "whole_seconds": "CAST(floor(time) AS bigint)",
        "least": "least",
        "greatest": "greatest",
    },
}


def last_id(connection: Connection) -> int:
    return connection.exec_driver_sql("SELECT max(id) FROM decisions").scalar() or 0


def note(connection: Connection, after: int) -> None:
    """Take in the rows whose ids are above `after`."""
    spelling = _SPELLINGS[connection.dialect.name]
    connection.exec_driver_sql(_NOTE.format(span=QUARTER, after=after, **spelling))


def bounds(connection: Connection, query: Query) -> SearchBounds:
    since = -NO_BOUND if query.since is None else query.since
    until = NO_BOUND if query.until is None else query.until
    first, before = 0, query.before or NO_BOUND
    if query.since is not None or query.until is not None:
        ids = select(func.min(periods.c.first_id), func.max(periods.c.last_id))
        within = ids.where(periods.c.start > int(since) - QUARTER, periods.c.start < until)
        first, last = connection.execute(within).one()
        first, before = first or 0, min(before, (last or 0) + 1)
    return SearchBounds(first, before, float(since), float(until))


def forget_empty(connection: Connection) -> None:
    oldest = select(func.min(decisions.c.time)).scalar_subquery()
    connection.execute(delete(periods).where(periods.c.start + QUARTER <= oldest))

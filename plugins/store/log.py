"""The decision log."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from rubricator.plugins.store import periods
from rubricator.plugins.store.backend import SearchBounds
from rubricator.plugins.store.database import Database
from rubricator.plugins.store.errors import NotFoundError
from rubricator.plugins.store.packing import pack, unpack
from rubricator.plugins.store.query import Query, has_fields
from rubricator.plugins.store.rows import Entry
from rubricator.plugins.store.tables import decisions, topic_sets
from rubricator.plugins.store.words import facet, words_wanted
from rubricator.plugins.store.writer import Writer

log = logging.getLogger(__name__)

#: Rows read or deleted in one transaction, so that none holds up the writers for long.
STEP = 2000

_NEWEST_FIRST = select(decisions).order_by(decisions.c.id.desc())


class Log:
    def __init__(self, database: Database, writer: Writer) -> None:
        self._database = database
        self._writer = writer
        self._topic_sets: dict[int, list[str]] = {}

    def add(self, entry: Entry) -> None:
        """Queue an entry. This never waits for the database and never raises."""
        try:
            self._writer.add(pack(entry, self._writer.node))
        except Exception:
            log.exception("could not log %s", entry.reference)

    def flush(self) -> None:
        self._writer.flush()

    def get(self, reference: str) -> Entry:
        """Find a decision by its reference, in any letter case."""
        if found := self.get_many([reference]):
            return found[0]
        raise NotFoundError(f"No decision in the log has the reference {reference!r}.")

    def get_many(self, references: Sequence[str]) -> list[Entry]:
        """Give those that the log has, newest first."""
        with self._database.reading() as connection:
            return self._with_references(connection, references) if references else []

    def search(self, query: Query) -> list[Entry]:
        """Give the matching entries, newest first."""
        with self._database.reading() as connection:
            if query.text and (found := self._with_references(connection, [query.text])):
                return found
            bounds, limit = periods.bounds(connection, query), query.limit
            # The index knows words, so it takes sam-lee for sam.lee. The rows themselves tell.
            found = []
            while True:
                entries = self._with_words(connection, query, bounds, limit)
                found += [entry for entry in entries if has_fields(entry, query.fields)]
                if len(found) >= query.limit or len(entries) < limit:
                    return found[: query.limit]
                bounds, limit = bounds._replace(before=entries[-1].id), min(4 * limit, STEP)

    def recent(self, limit: int, since: float = 0.0) -> Iterator[Entry]:
        """Stream the newest entries, newest first."""
        before = None
        while limit > 0:
            entries = self.search(Query(before=before, limit=min(limit, STEP)))
            # Ids follow the order of writing, which is that of time only roughly.
            wanted = [entry for entry in entries if entry.time >= since]
            if not wanted:
                return
            yield from wanted
            before, limit = entries[-1].id, limit - len(wanted)

    def expire_some(self, before: float) -> int:
        """Delete some of the entries from before this time, and say how many."""
        old = select(decisions.c.id).where(decisions.c.time < before)
        with self._database.writing() as connection:
            ids = connection.scalars(old.order_by(decisions.c.time).limit(STEP)).all()
            if ids:
                self._database.backend.delete_decisions(connection, ids)
                periods.forget_empty(connection)
        return len(ids)

    def _with_words(
        self, connection: Connection, query: Query, bounds: SearchBounds, limit: int
    ) -> list[Entry]:
        words, prefix = words_wanted(query)
        if words or prefix:
            ids = self._database.backend.find(connection, words, prefix, bounds, limit)
            return self._with_ids(connection, ids)
        # The sum keeps the planner off the index of times, whose rows it would have to sort.
        number, moment = decisions.c.id, decisions.c.time + 0
        newest = _NEWEST_FIRST.where(number >= bounds.first, number < bounds.before)
        newest = newest.where(moment >= bounds.since, moment < bounds.until).limit(limit)
        return self._entries(connection, connection.execute(newest).all())

    def _with_references(self, connection: Connection, references: Sequence[str]) -> list[Entry]:
        words = [facet("reference", each) for each in references]
        return self._with_ids(connection, self._database.backend.find_any(connection, words))

    def _with_ids(self, connection: Connection, ids: Sequence[int]) -> list[Entry]:
        rows = connection.execute(_NEWEST_FIRST.where(decisions.c.id.in_(ids))).all()
        return self._entries(connection, rows)

    def _entries(self, connection: Connection, rows: Sequence[Row[Any]]) -> list[Entry]:
        if any(row.topic_set not in self._topic_sets for row in rows):
            self._topic_sets |= {
                row.id: row.topics for row in connection.execute(select(topic_sets))
            }
        return [unpack(row, self._topic_sets[row.topic_set]) for row in rows]

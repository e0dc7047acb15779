"""What the pages of each site and directory were about, which every worker keeps a copy of.

A row that changes gets a new id. Writers take turns, so ids rise in the order of commits, and a
reader needs only the rows past the last that it read.
"""

import time
from collections.abc import Callable, Mapping
from itertools import islice

from sqlalchemy import Connection, delete, func, select

from rubricator.plugins.store.database import Database
from rubricator.plugins.store.rows import MOST_PLACES, SAMPLE_SECONDS, PlaceSample
from rubricator.plugins.store.tables import neighbours

#: Places in one transaction.
BATCH = 500

_SAMPLES = select(neighbours.c.place, neighbours.c.since, neighbours.c.pages)


class NeighbourTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, pages: Mapping[int, str], merge: Callable[[str, str], str]) -> None:
        """Merge pages into their places' samples. Doing so twice changes nothing."""
        waiting = iter(pages.items())
        while batch := dict(islice(waiting, BATCH)):
            with self._database.writing() as connection:
                _take_turn(connection)
                rows = connection.execute(_SAMPLES.where(neighbours.c.place.in_(batch)))
                old, now = {row[0]: PlaceSample(*row) for row in rows}, time.time()
                new = (PlaceSample.after(old.get(at), at, batch[at], now, merge) for at in batch)
                if changed := [each for each in new if each != old.get(each.place)]:
                    if replaced := [each.place for each in changed if each.place in old]:
                        connection.execute(
                            delete(neighbours).where(neighbours.c.place.in_(replaced))
                        )
                    clause, values = self._database.backend.values(changed)
                    connection.exec_driver_sql(
                        f"INSERT INTO neighbours (place, since, pages) {clause}", values
                    )

    def changes(self, last_read: int = 0) -> tuple[int, list[PlaceSample]]:
        """The next `last_read`, and the samples that changed since this one, the latest last."""
        ids = neighbours.c.id
        with self._database.reading() as connection:
            last = connection.scalar(select(func.max(ids))) or 0
            if last == last_read:
                return last, []
            # Ids go back when the database is restored, or the newest rows expire.
            since = last_read if last > last_read else 0
            newest = _SAMPLES.where(ids > since, ids <= last).order_by(ids.desc())
            rows = connection.execute(newest.limit(MOST_PLACES)).all()
        return last, [PlaceSample(*row) for row in reversed(rows)]

    def expire(self) -> None:
        """Delete what is too old, or too much. It is soon learnt again, so any clock will do."""
        ids, now = neighbours.c.id, time.time()
        surplus = select(ids).order_by(ids.desc()).offset(MOST_PLACES).limit(1).scalar_subquery()
        current = neighbours.c.since.between(now - SAMPLE_SECONDS, now + SAMPLE_SECONDS)
        with self._database.writing() as connection:
            _take_turn(connection)
            connection.execute(delete(neighbours).where(~current | (ids <= surplus)))


def _take_turn(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("LOCK TABLE neighbours IN EXCLUSIVE MODE")

"""Requests, sent from block pages, that the administrator look at a decision again."""

import time
from dataclasses import asdict

from sqlalchemy import Connection, delete, func, insert, select, update

from rubricator.plugins.store.database import Database
from rubricator.plugins.store.errors import NotFoundError, StoreError
from rubricator.plugins.store.rows import Review
from rubricator.plugins.store.tables import reviews
from rubricator.plugins.store.traffic import DAY

LONGEST_NOTE = 1000
MOST_OPEN = 10_000


class Reviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, review: Review) -> None:
        """Open a request. A second about the same decision can only add to the first one's note."""
        same = reviews.c.reference == review.reference
        with self._database.writing() as connection:
            note = connection.scalar(select(reviews.c.note).where(same).with_for_update())
            if note is None:
                if _count(connection) >= MOST_OPEN:
                    raise StoreError(f"{MOST_OPEN:,} review requests are open already.")
                row = asdict(review) | {"time": time.time(), "note": review.note[:LONGEST_NOTE]}
                connection.execute(insert(reviews), row)
            elif review.note not in note:
                longer = review.note if review.note.startswith(note) else f"{note}\n{review.note}"
                connection.execute(update(reviews).where(same).values(note=longer[:LONGEST_NOTE]))

    def sent_by(self, client: str, user: str, limit: int) -> list[Review]:
        chosen = select(reviews).filter_by(client=client, user=user).order_by(reviews.c.time.desc())
        with self._database.reading() as connection:
            return [Review(**row._asdict()) for row in connection.execute(chosen.limit(limit))]

    def newest(self, limit: int, before: float | None = None) -> list[Review]:
        chosen = select(reviews).order_by(reviews.c.time.desc()).limit(limit)
        if before is not None:
            chosen = chosen.where(reviews.c.time < before)
        with self._database.reading() as connection:
            return [Review(**row._asdict()) for row in connection.execute(chosen)]

    def count(self) -> int:
        with self._database.reading() as connection:
            return _count(connection)

    def close(self, reference: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute(delete(reviews).filter_by(reference=reference)).rowcount:
                raise NotFoundError(f"No review request about {reference!r} is open.")

    def expire(self, days: int) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(reviews).where(reviews.c.time < time.time() - days * DAY))


def _count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(reviews)).scalar_one()

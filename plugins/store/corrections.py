"""Corrections, which every worker of every node lays over its model."""

import time
from collections.abc import Hashable, Sequence
from typing import Any

from sqlalchemy import Row, delete, func, insert, select

from rubricator.classifier.result import Sketch
from rubricator.plugins.store.backend import NO_BOUND
from rubricator.plugins.store.database import Database
from rubricator.plugins.store.errors import NotFoundError
from rubricator.plugins.store.packing import LONGEST_TITLE
from rubricator.plugins.store.rows import Correction
from rubricator.plugins.store.tables import corrections


class CorrectionTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, new: Sequence[Correction]) -> list[int]:
        """Keep all or none, and give their numbers."""
        if not new:
            return []
        rows = [
            {
                "time": time.time(),
                "topic": each.topic,
                "present": each.present,
                "kind": str(each.kind),
                "label": each.label[:LONGEST_TITLE],
                "reference": each.reference,
                "vector": each.sketch.vector,
                "fingerprint": each.sketch.fingerprint,
            }
            for each in new
        ]
        adding = insert(corrections).returning(corrections.c.id, sort_by_parameter_order=True)
        with self._database.writing() as connection:
            return list(connection.scalars(adding, rows))

    def all(self) -> list[Correction]:
        """Oldest first."""
        with self._database.reading() as connection:
            rows = connection.execute(select(corrections).order_by(corrections.c.id)).all()
        return [_correction(row) for row in rows]

    def newest(self, limit: int, before: int | None = None, **equal: str) -> list[Correction]:
        chosen = select(corrections).where(corrections.c.id < (before or NO_BOUND))
        chosen = chosen.filter_by(**equal).order_by(corrections.c.id.desc()).limit(limit)
        with self._database.reading() as connection:
            return [_correction(row) for row in connection.execute(chosen)]

    def remove(self, ids: Sequence[int]) -> None:
        """Remove all or none."""
        with self._database.writing() as connection:
            for number in dict.fromkeys(ids):
                removal = delete(corrections).where(corrections.c.id == number)
                if not (0 < number < NO_BOUND and connection.execute(removal).rowcount):
                    raise NotFoundError(f"There is no correction number {number}.")

    def version(self) -> Hashable:
        """Give a value that changes whenever the corrections do."""
        # Numbers are never used twice, but two nodes may commit theirs out of order.
        ids = corrections.c.id
        with self._database.reading() as connection:
            return tuple(
                connection.execute(select(func.count(), func.sum(ids), func.max(ids))).one()
            )


def _correction(row: Row[Any]) -> Correction:
    fields = row._asdict()
    sketch = Sketch(fields.pop("vector"), fields.pop("fingerprint"))
    return Correction(sketch=sketch, **fields)

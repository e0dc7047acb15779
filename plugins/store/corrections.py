"""Corrections, which every worker of every node lays over its model."""

import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select

from rubricator.classifier.result import Sketch
from rubricator.plugins.store.backend import NO_BOUND
from rubricator.plugins.store.database import Database
from rubricator.plugins.store.errors import NotFoundError
from rubricator.plugins.store.packing import LONGEST_TITLE
from rubricator.plugins.store.rows import Correction
from rubricator.plugins.store.tables import corrections

_AS_THEY_ARE = (
    *("topic", "present", "kind", "scope", "origin", "places"),
    *("recipient", "author", "reference"),
)


class CorrectionTransaction:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def all(self) -> list[Correction]:
        rows = self._connection.execute(select(corrections).order_by(corrections.c.id))
        return [_correction(row) for row in rows]

    def add(self, new: Sequence[Correction]) -> list[int]:
        rows = [
            {
                **{name: getattr(each, name) for name in _AS_THEY_ARE},
                "time": time.time(),
                "label": each.label[:LONGEST_TITLE],
                "vector": each.sketch.vector,
                "fingerprint": each.sketch.fingerprint,
            }
            for each in new
        ]
        adding = insert(corrections).returning(corrections.c.id, sort_by_parameter_order=True)
        return list(self._connection.scalars(adding, rows)) if rows else []

    def remove(self, ids: Sequence[int]) -> None:
        for number in dict.fromkeys(ids):
            removal = delete(corrections).where(corrections.c.id == number)
            if not (0 < number < NO_BOUND and self._connection.execute(removal).rowcount):
                raise NotFoundError(f"There is no correction number {number}.")


class CorrectionTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def changing(self) -> Iterator[CorrectionTransaction]:
        """One writer at a time, on any node, so that a double click cannot store two."""
        with self._database.writing() as connection:
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql("LOCK TABLE corrections IN EXCLUSIVE MODE")
            yield CorrectionTransaction(connection)

    def add(self, new: Sequence[Correction]) -> list[int]:
        """Keep all or none, and give their numbers."""
        with self.changing() as table:
            return table.add(new)

    def all(self) -> list[Correction]:
        """Oldest first."""
        with self._database.reading() as connection:
            return CorrectionTransaction(connection).all()

    def newest(self, limit: int, before: int | None = None, **equal: object) -> list[Correction]:
        chosen = select(corrections).where(corrections.c.id < (before or NO_BOUND))
        chosen = chosen.filter_by(**equal).order_by(corrections.c.id.desc()).limit(limit)
        with self._database.reading() as connection:
            return [_correction(row) for row in connection.execute(chosen)]

    def remove(self, ids: Sequence[int]) -> None:
        """Remove all or none."""
        with self.changing() as table:
            table.remove(ids)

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

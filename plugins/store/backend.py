"""The little that differs between SQLite and PostgreSQL."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection, Engine

#: Seconds to wait for a connection, a lock or an answer before the database counts as unavailable.
PATIENCE = 5

#: Common words fill a page of results from this many of the newest rows, without the index.
NEWEST_ROWS = 2000

#: Above every id.
NO_BOUND = 2**62


class SearchBounds(NamedTuple):
    """The ids and the times that a search keeps to."""

    first: int
    before: int
    since: float
    until: float


#: SQL for `SearchBounds`, which are its parameters.
IN_IDS = "{id} >= :first AND {id} < :before"
IN_TIME = "time >= :since AND time < :until"


class Backend(Protocol):
    engine: Engine
    #: For messages. It holds no password.
    name: str
    #: SQL for the time on the one clock that all nodes share.
    now: str

    def values(self, rows: Sequence[Sequence[Any]]) -> tuple[str, tuple[Any, ...]]:
        """Give SQL that stands for many rows in an INSERT, and its parameters."""

    def begin_writing(self, connection: Connection) -> None: ...

    def migrating(self) -> AbstractContextManager[Connection]:
        """Give a transaction that no other process has at the same time."""

    def insert_decisions(self, connection: Connection, sql: str, values: tuple[Any, ...]) -> None:
        """Run an insertion and index its rows' words."""

    def delete_decisions(self, connection: Connection, ids: Sequence[int]) -> None: ...

    def find_any(self, connection: Connection, words: Sequence[str]) -> Sequence[int]:
        """Give the ids of all rows that have one of these rare words."""

    def find(
        self,
        connection: Connection,
        words: Sequence[str],
        prefix: str,
        bounds: SearchBounds,
        limit: int,
    ) -> Sequence[int]:
        """Give the highest ids in `bounds` whose rows have every word, and one with `prefix`."""

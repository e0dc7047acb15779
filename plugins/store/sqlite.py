"""One file in the state folder, shared by the workers and the command line."""

import fcntl
import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, create_engine, text

from rubricator.plugins.store.backend import IN_IDS, IN_TIME, NEWEST_ROWS, PATIENCE, SearchBounds
from rubricator.plugins.store.errors import UnavailableError

#: Bytes of the disk that the log leaves for mail, and for deleting old rows: that needs room too.
RESERVE = 256_000_000
#: On a small disk it leaves this share.
RESERVE_SHARE = 0.05

PRAGMAS = """
    PRAGMA foreign_keys = ON;
    -- A message that got its 250 must outlive a power cut.
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = 16777216;
"""


class Sqlite:
    now = "((julianday('now') - 2440587.5) * 86400)"

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self.name = str(path)
        self.engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            pool_use_lifo=True,
            hide_parameters=True,
        )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path,
            timeout=PATIENCE,
            isolation_level=None,
            check_same_thread=False,
            # Each size of batch is a statement of its own, of up to a megabyte.
            cached_statements=16,
        )
        connection.executescript(PRAGMAS)
        return connection

    def values(self, rows: Sequence[Sequence[Any]]) -> tuple[str, tuple[Any, ...]]:
        # With `executemany`, the driver would give up the interpreter's lock for every row, and
        # wait up to 5 ms for a busy event loop to give it back.
        one = f"({','.join('?' * len(rows[0]))})"
        return f"VALUES {','.join([one] * len(rows))}", tuple(chain.from_iterable(rows))

    def begin_writing(self, connection: Connection) -> None:
        # A transaction that reads first and then writes would fail at once instead of waiting.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        # The change to WAL does not wait for other processes, so SQLite's own lock will not do.
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            with self.engine.begin() as connection:
                if self._path.stat().st_size == 0:
                    self._path.chmod(0o600)
                connection.exec_driver_sql("PRAGMA page_size = 8192")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
                self.begin_writing(connection)
                yield connection
        finally:
            os.close(folder)

    def insert_decisions(self, connection: Connection, sql: str, values: tuple[Any, ...]) -> None:
        self._require_room(connection)
        # Not by a trigger: FTS5 would write a segment for every row.
        inserted = connection.exec_driver_sql(sql, values)
        connection.exec_driver_sql(
            "INSERT INTO decision_words (rowid, words) "
            "SELECT id, words FROM decisions WHERE id > ?",
            (inserted.lastrowid - inserted.rowcount,),
        )

    def delete_decisions(self, connection: Connection, ids: Sequence[int]) -> None:
        chosen = "FROM decisions WHERE id IN (SELECT value FROM json_each(?))"
        connection.exec_driver_sql(
            "INSERT INTO decision_words (decision_words, rowid, words) "
            f"SELECT 'delete', id, words {chosen}",
            (str(list(ids)),),
        )
        connection.exec_driver_sql(f"DELETE {chosen}", (str(list(ids)),))

    def find_any(self, connection: Connection, words: Sequence[str]) -> Sequence[int]:
        found = text("SELECT rowid FROM decision_words WHERE decision_words MATCH :match")
        return connection.scalars(found, {"match": " OR ".join(f'"{w}"' for w in words)}).all()

    def find(
        self,
        connection: Connection,
        words: Sequence[str],
        prefix: str,
        bounds: SearchBounds,
        limit: int,
    ) -> Sequence[int]:
        # FTS5 reads every row number under a prefix before it gives the first.
        if prefix and len(found := _scan(connection, words, prefix, bounds, limit)) == limit:
            return found
        match = " ".join([f'"{word}"' for word in words] + ([f'"{prefix}"*'] if prefix else []))
        # CROSS JOIN keeps the index outermost, so that the search stops at its limit.
        indexed = text(
            "SELECT id FROM decision_words CROSS JOIN decisions ON id = decision_words.rowid "
            f"WHERE decision_words MATCH :match AND {IN_IDS.format(id='decision_words.rowid')} "
            f"AND {IN_TIME} ORDER BY decision_words.rowid DESC LIMIT :limit"
        )
        values = {"match": match, "limit": limit, **bounds._asdict()}
        return connection.scalars(indexed, values).all()

    def _require_room(self, connection: Connection) -> None:
        disk = shutil.disk_usage(self._path.parent)
        wanted = min(RESERVE, RESERVE_SHARE * disk.total)
        if disk.free < wanted:
            unused = (
                "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
            )
            if disk.free + connection.exec_driver_sql(unused).scalar_one() < wanted:
                raise UnavailableError(
                    f"The disk of {self.name} is nearly full: the log is paused."
                )


def _scan(
    connection: Connection, words: Sequence[str], prefix: str, bounds: SearchBounds, limit: int
) -> Sequence[int]:
    wanted = [f" {prefix}", *(f" {word} " for word in words)]
    parts = {f"part{number}": part for number, part in enumerate(wanted)}
    matches = " AND ".join(f"instr(' ' || words || ' ', :{name})" for name in parts)
    scan = text(
        f"SELECT id FROM (SELECT id, time, words FROM decisions WHERE {IN_IDS.format(id='id')} "
        f"ORDER BY id DESC LIMIT {NEWEST_ROWS}) WHERE {IN_TIME} AND {matches} "
        "ORDER BY id DESC LIMIT :limit"
    )
    return connection.scalars(scan, {"limit": limit, **parts, **bounds._asdict()}).all()

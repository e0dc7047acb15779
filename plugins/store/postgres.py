"""A PostgreSQL server that many nodes share."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine, text

from rubricator.plugins.store.backend import IN_IDS, IN_TIME, NEWEST_ROWS, PATIENCE, SearchBounds
from rubricator.plugins.store.errors import StoreError

#: Any number will do, if all nodes use the same.
MIGRATION_LOCK = 0x7275627269636174

# With less memory the index names pages, not rows, and each row's words are split again.
USE_THE_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '64MB'"

MATCHES = "array_to_tsvector(string_to_array(words, ' ')) @@ CAST(:match AS tsquery)"


class ImpatientConnection(psycopg.Connection[Any]):
    """Gives up on a server that has gone silent.

    No setting of libpq does: a frozen server's kernel still answers TCP's keep-alives.
    """

    def wait(self, gen: Any, *arguments: Any, **keywords: Any) -> Any:
        return super().wait(self._until_silent(gen), *arguments, **keywords)

    def _until_silent(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while time.monotonic() - heard < PATIENCE:
                # psycopg resumes us ten times a second, with 0 if the socket is not ready.
                if ready := (yield wanted):
                    heard = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as done:
            return done.value
        self.pgconn.finish()
        raise psycopg.OperationalError(f"no answer in {PATIENCE} seconds")


def _parse(url: str) -> dict[str, Any]:
    """libpq's own messages would quote the password, or the part that it took for a host."""
    with suppress(psycopg.ProgrammingError):
        given = conninfo_to_dict(url)
        if not any("@" in str(given.get(part, "")) for part in ("host", "port", "dbname")):
            return given
    raise StoreError(
        "The database's URL cannot be read. Write postgresql://USER:PASSWORD@HOST/NAME, "
        "with %40 for an @, %2F for a / and %25 for a % in the password."
    )


class Postgres:
    now = "CAST(extract(epoch FROM clock_timestamp()) AS float8)"

    def __init__(self, url: str) -> None:
        given = _parse(url)
        self._settings: dict[str, Any] = {
            "connect_timeout": PATIENCE,
            "application_name": "rubricator",
            "client_encoding": "utf8",
            **given,
        }
        host = given.get("host", "localhost")
        self.name = f"PostgreSQL database {given.get('dbname', '')} at {host}"
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=3,
            pool_pre_ping=True,
            pool_timeout=PATIENCE,
            hide_parameters=True,
        )

    def _connect(self) -> ImpatientConnection:
        # A prepared search would keep one plan for both rare and common words.
        connection = ImpatientConnection.connect(prepare_threshold=None, **self._settings)
        # A node that freezes, or gives up on a statement, must not keep the others' rows locked.
        connection.execute(
            f"SET idle_in_transaction_session_timeout = {2000 * PATIENCE}; "
            f"SET statement_timeout = {2000 * PATIENCE}; SET jit = off"
        )
        connection.commit()
        return connection

    def values(self, rows: Sequence[Sequence[Any]]) -> tuple[str, tuple[Any, ...]]:
        # An array for each column: psycopg spends microseconds on every parameter.
        columns = tuple(map(list, zip(*rows, strict=True)))
        return f"SELECT * FROM unnest({','.join(['%b'] * len(columns))})", columns

    def begin_writing(self, connection: Connection) -> None:
        """PostgreSQL locks rows as it goes."""

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
            yield connection

    def insert_decisions(self, connection: Connection, sql: str, values: tuple[Any, ...]) -> None:
        connection.exec_driver_sql(sql, values)

    def delete_decisions(self, connection: Connection, ids: Sequence[int]) -> None:
        connection.execute(text("DELETE FROM decisions WHERE id = ANY(:ids)"), {"ids": list(ids)})

    def find_any(self, connection: Connection, words: Sequence[str]) -> Sequence[int]:
        connection.exec_driver_sql(USE_THE_INDEX)
        found = text(f"SELECT id FROM decisions WHERE {MATCHES}")
        return connection.scalars(found, {"match": " | ".join(f"'{w}'" for w in words)}).all()

    def find(
        self,
        connection: Connection,
        words: Sequence[str],
        prefix: str,
        bounds: SearchBounds,
        limit: int,
    ) -> Sequence[int]:
        match = " & ".join([f"'{word}'" for word in words] + ([f"'{prefix}':*"] if prefix else []))
        values = {"match": match, "limit": limit, **bounds._asdict()}
        in_ids = IN_IDS.format(id="id")
        # Left to choose, the planner walks the whole log when words are common but never meet.
        newest = text(
            f"SELECT id FROM (SELECT id, time, words FROM decisions WHERE {in_ids} "
            f"ORDER BY id DESC LIMIT {NEWEST_ROWS}) AS newest WHERE {IN_TIME} AND {MATCHES} "
            "ORDER BY id DESC LIMIT :limit"
        )
        if len(found := connection.scalars(newest, values).all()) == limit:
            return found
        connection.exec_driver_sql(USE_THE_INDEX)
        indexed = text(
            f"WITH found AS MATERIALIZED (SELECT id, time FROM decisions WHERE {MATCHES}) "
            f"SELECT id FROM found WHERE {in_ids} AND {IN_TIME} ORDER BY id DESC LIMIT :limit"
        )
        return connection.scalars(indexed, values).all()

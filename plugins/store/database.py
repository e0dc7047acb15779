"""Connections and transactions, with every failure turned into a `StoreError`.

Once a call has found the database unavailable, one caller at a time tries it again and the rest
fail at once, so that work does not pile up behind a server that hangs.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, exc, inspect

from rubricator.plugins.state import DATABASE_FILE, make_state
from rubricator.plugins.store.backend import Backend
from rubricator.plugins.store.errors import StoreError, UnavailableError
from rubricator.plugins.store.file_check import FileCheck
from rubricator.plugins.store.sqlite import Sqlite
from rubricator.plugins.store.tables import REVISION

#: Connections that must stay open: the last to close would write its WAL into another's file.
_abandoned: list[Backend] = []


class Database:
    def __init__(self, state: Path, url: str | None) -> None:
        self.backend = _backend(make_state(state), url)
        self._files = (
            FileCheck(Path(self.backend.name)) if isinstance(self.backend, Sqlite) else None
        )
        #: Whether the tables are known to be up to date.
        self.ready = False
        self._migrating = threading.Lock()
        #: Why the last attempt to connect failed; empty if it did not.
        self.trouble = ""
        self._trying_again = threading.Lock()

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction(writing=False)

    def writing(self) -> AbstractContextManager[Connection]:
        return self._transaction(writing=True)

    def close(self) -> None:
        with suppress(StoreError, OSError):
            self._check_files()
        if self._files and self._files.overtaken:
            _abandoned.append(self.backend)
            return
        self.backend.engine.dispose()
        if self._files:
            self._files.forget()

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Connection]:
        with self._failing_clearly():
            self._check_files()
            with self._connect() as connection, connection.begin():
                if writing:
                    self.backend.begin_writing(connection)
                    if self._files:
                        self._files.count_transaction(connection)
                yield connection
            if writing:
                self._check_files(written=True)

    def _check_files(self, *, written: bool = False) -> None:
        try:
            if self._files:
                self._files.check(written=written)
        except UnavailableError as error:
            self.trouble = str(error)
            raise

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, OSError) as error:
            raise self._unavailable(error) from error
        except exc.SQLAlchemyError as error:
            raise StoreError(f"{self.backend.name}: {_reason(error)}.") from error

    def _unavailable(self, error: Exception) -> UnavailableError:
        return UnavailableError(f"{self.backend.name} is unavailable: {_reason(error)}.")

    def _connect(self) -> Connection:
        trouble = self.trouble
        if trouble and not self._trying_again.acquire(blocking=False):
            raise UnavailableError(trouble)
        try:
            if not self.ready:
                self._migrate()
            connection = self.backend.engine.connect()
        except (exc.OperationalError, exc.TimeoutError) as error:
            self.trouble = str(self._unavailable(error))
            raise
        finally:
            if trouble:
                self._trying_again.release()
        self.trouble = ""
        return connection

    def _migrate(self) -> None:
        with self.backend.engine.connect() as connection:
            current = _revision(connection) == REVISION
        if not current:
            from rubricator.plugins.store import migrations

            # Alembic keeps its context in a global.
            with self._migrating, self.backend.migrating() as connection:
                if (found := _revision(connection)) not in (None, *migrations.revisions()):
                    raise StoreError(
                        f"{self.backend.name} has tables of version {found}, from a later release "
                        "of Rubricator. Upgrade this one."
                    )
                migrations.upgrade(connection)
        if self._files:
            with self.backend.engine.connect() as connection:
                self._files.adopt(connection)
        self.ready = True


def _backend(state: Path, url: str | None) -> Backend:
    if not url:
        return Sqlite(state / DATABASE_FILE)
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite" and rest.startswith("/"):
        return Sqlite(Path(rest[1:]))
    if scheme.lower() not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise StoreError(
            "--database takes postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE. "
            "Leave it out to use a file in the state folder."
        )
    from rubricator.plugins.store.postgres import Postgres

    return Postgres(f"postgresql://{rest}")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _reason(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")

"""Notices that SQLite's files were deleted, replaced or overwritten while they are open.

SQLite does not: it goes on committing to files that nobody will read again. Deleting and replacing
show in the inodes. Overwriting shows in the main file's header, where we keep a random number for
the database and a count of its transactions, so that not even its own backup passes for it.
"""

import secrets
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from rubricator.plugins.store.errors import UnavailableError

#: The header's numbers have 32 bits and a sign.
_WRAP = 2**31
#: The WAL format's magic number, but for its last byte.
_WAL_START = b"\x37\x7f\x06"


class _Header(NamedTuple):
    identity: int
    transactions: int

    def follows(self, earlier: "_Header") -> bool:
        gained = (self.transactions - earlier.transactions) % _WRAP
        return self.identity == earlier.identity and gained < _WRAP // 2


class FileCheck:
    def __init__(self, path: Path) -> None:
        self._main = path.resolve()
        self._wal, self._index = Path(f"{self._main}-wal"), Path(f"{self._main}-shm")
        self._inodes: dict[Path, int] = {}
        self._header: _Header | None = None
        self._seen: object = None
        self._checking = threading.Lock()
        #: The main file holds something else now, and nothing of ours may be written to it.
        self.overtaken = False

    def adopt(self, connection: Connection) -> None:
        """Take the files that this connection has open for the right ones."""
        run = connection.exec_driver_sql
        if not run("PRAGMA application_id").scalar():
            run("BEGIN IMMEDIATE")
            if not run("PRAGMA application_id").scalar():
                run(f"PRAGMA application_id = {1 + secrets.randbelow(_WRAP - 1)}")
            connection.commit()
            run("PRAGMA wal_checkpoint(FULL)").all()
        with self._checking:
            files = self._main, self._wal, self._index
            self._inodes = {file: inode for file in files if (inode := _inode(file))}
            self._header = self._seen = None
        self.check()

    def forget(self) -> None:
        """The last connection to close removes the WAL."""
        self._inodes = {}

    def count_transaction(self, connection: Connection) -> None:
        count = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        connection.exec_driver_sql(f"PRAGMA user_version = {(count + 1) % _WRAP}")

    def check(self, *, written: bool = False) -> None:
        """Raise unless what is committed now will be there at the next start."""
        with self._checking:
            if not self._inodes:
                return
            if not self.overtaken and self._is_overtaken(written):
                self.overtaken = True
                self._set_wal_aside()
            gone = [file for file, inode in self._inodes.items() if _inode(file) != inode]
            if self.overtaken or gone:
                raise UnavailableError(
                    f"{self._main if self.overtaken else gone[0]} was deleted, replaced or "
                    "overwritten while in use. Stop every daemon that uses it, put the right "
                    "database in place, and start them again."
                )

    def _is_overtaken(self, written: bool) -> bool:
        try:
            facts = self._main.stat()
        except FileNotFoundError:
            return False  # It may be moved back.
        if facts.st_ino != self._inodes[self._main]:
            return True
        if written and self._wal in self._inodes:
            with suppress(FileNotFoundError), self._wal.open("rb") as wal:
                if wal.read(len(_WAL_START)) not in (_WAL_START, b""):
                    return True
        if (seen := (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)) == self._seen:
            return False
        header = self._read_header()
        # Until the first checkpoint, the main file has no identity.
        known = self._header if self._header and self._header.identity else None
        if not header or (known and not header.follows(known)):
            return True
        self._header, self._seen = header, seen
        return False

    def _read_header(self) -> _Header | None:
        # Through SQLite, because closing a descriptor of our own would drop this process's locks.
        try:
            with closing(sqlite3.connect(f"{self._main.as_uri()}?immutable=1", uri=True)) as main:
                # During a checkpoint, the header counts pages that the file has yet to get.
                main.execute("PRAGMA writable_schema = ON")
                names = "application_id", "user_version"
                return _Header(*(main.execute(f"PRAGMA {name}").fetchone()[0] for name in names))
        except sqlite3.OperationalError as error:
            raise OSError(str(error)) from error
        except sqlite3.DatabaseError:
            return None

    def _set_wal_aside(self) -> None:
        """The next start would lay its pages over the other file's, and ruin a backup."""
        with suppress(FileNotFoundError):
            if _inode(self._wal) == self._inodes.get(self._wal):
                self._wal.rename(f"{self._wal}.old")
            if _inode(self._index) == self._inodes.get(self._index):
                self._index.unlink()


def _inode(file: Path) -> int:
    with suppress(FileNotFoundError):
        return file.stat().st_ino
    return 0

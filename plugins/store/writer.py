"""The thread that writes the log in batches, and does the housekeeping.

Traffic never waits for it. While the database refuses rows they stay queued; when the queue is
full, new rows are dropped and counted.
"""

import json
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from sqlalchemy import Connection

from rubricator.plugins.store import periods, traffic
from rubricator.plugins.store.database import Database
from rubricator.plugins.store.errors import StoreError, UnavailableError
from rubricator.plugins.store.packing import COLUMNS, Packed
from rubricator.plugins.store.words import facet

log = logging.getLogger(__name__)

#: Rows that one worker keeps while the database is away: about 30 MB.
LONGEST_QUEUE = 20_000
#: Rows in one transaction, which holds SQLite's one write lock for some tens of milliseconds.
BATCH = 500
#: Seconds between writes. A worker that is killed loses the rows of this long.
PAUSE = 0.5
#: Seconds between a quiet node's signs of life, and between rounds of housekeeping.
HEARTBEAT = 60


class Writer:
    def __init__(
        self,
        database: Database,
        node: str,
        housekeeping: Callable[[], bool],
        news: Callable[[], object],
    ) -> None:
        """Housekeeping says whether it has more to do. It also runs when `news` changes."""
        self.node = node
        self._database = database
        self._housekeeping = housekeeping
        self._news = news
        self._queue: deque[Packed] = deque()
        self._dropped = 0
        self._dropped_and_recorded = 0
        #: How many rows at the queue's head were in a transaction that may have been committed.
        self._in_doubt = 0
        #: Why the last write failed; empty if it did not.
        self.trouble = ""
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._writing = threading.Lock()
        self._adding = threading.Lock()

    def add(self, row: Packed) -> None:
        if self._thread is None:
            self.start()
        with self._adding:
            if len(self._queue) < LONGEST_QUEUE:
                self._queue.append(row)
            else:
                self._dropped += 1

    def start(self) -> None:
        with self._adding:
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="log", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()
        try:
            self.flush()
        except StoreError as error:
            log.error("%d decisions were not logged. %s", len(self._queue), error)

    def flush(self) -> None:
        """Write all that was queued before this call."""
        with self._writing:
            left = len(self._queue)
            while left > 0:
                left -= self._write_batch()

    def _run(self) -> None:
        next_round, heard = 0.0, None
        while not self._stopping.wait(PAUSE):
            with suppress(OSError):
                if (news := self._news()) != heard:
                    next_round, heard = 0.0, news
            due = time.monotonic() >= next_round
            self._write(even_nothing=due or bool(self.trouble))
            # Also while writing fails: on a full disk, this is what makes room.
            if due and not self._stopping.is_set():
                with suppress(StoreError):
                    if not self._housekeeping():
                        next_round = time.monotonic() + HEARTBEAT

    def _write(self, *, even_nothing: bool) -> None:
        try:
            if even_nothing:
                with self._writing:
                    self._write_batch()
            self.flush()
        except StoreError as error:
            if not self.trouble:
                log.warning("%s Filtering goes on; decisions wait in memory.", error)
            self.trouble = str(error)
        else:
            if self.trouble:
                log.warning("The log is being written again.")
            self.trouble = ""

    def _write_batch(self) -> int:
        with self._adding:
            batch = list(islice(self._queue, self._in_doubt or BATCH))
            dropped = self._dropped
        try:
            with self._database.writing() as connection:
                if not (self._in_doubt and self._has(connection, batch[-1])):
                    self._insert(connection, batch)
                    lost = dropped - self._dropped_and_recorded
                    traffic.count(self._database, connection, self.node, batch, lost)
                self._in_doubt = len(batch)
        except UnavailableError:
            raise
        except StoreError as error:
            if not self._database.ready or not batch:
                raise
            # The database would refuse these rows for ever, and all others would wait behind them.
            log.error("%d decisions were not logged. %s", len(batch), error)
            with self._adding:
                self._dropped += len(batch)
        else:
            self._dropped_and_recorded = dropped
        self._in_doubt = 0
        for _ in batch:
            self._queue.popleft()
        return len(batch)

    def _has(self, connection: Connection, row: Packed) -> bool:
        words = [facet("reference", row.reference)]
        return bool(self._database.backend.find_any(connection, words))

    def _insert(self, connection: Connection, batch: list[Packed]) -> None:
        if not batch:
            return
        sets = {row.topic_set for row in batch}
        clause, values = self._database.backend.values(
            [(id, json.dumps(names)) for id, names in sets]
        )
        connection.exec_driver_sql(
            f"INSERT INTO topic_sets {clause} ON CONFLICT DO NOTHING", values
        )
        clause, values = self._database.backend.values([row.columns for row in batch])
        insertion = f"INSERT INTO decisions ({COLUMNS}) {clause}"
        before = periods.last_id(connection)
        self._database.backend.insert_decisions(connection, insertion, values)
        periods.note(connection, after=before)

"""The store's parts behind one handle. Importing this module does not import SQLAlchemy."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from rubricator.plugins.held_back import HeldBack
from rubricator.plugins.settings.common import StoreOptions
from rubricator.plugins.store.errors import UnavailableError

T = TypeVar("T")

#: The store has threads of its own, so that a silent database cannot take up the classifier's.
THREADS = 4


class Store:
    """Every method but `log.add` blocks, is thread-safe and raises only `StoreError`."""

    def __init__(self, state: Path, database: str | None, options: StoreOptions) -> None:
        from rubricator.plugins.store.corrections import CorrectionTable
        from rubricator.plugins.store.database import Database
        from rubricator.plugins.store.expiry import Expiry, held_mail, logged_decisions
        from rubricator.plugins.store.log import Log
        from rubricator.plugins.store.logouts import Logouts
        from rubricator.plugins.store.neighbours import NeighbourTable
        from rubricator.plugins.store.quarantine import Quarantine
        from rubricator.plugins.store.reviews import Reviews
        from rubricator.plugins.store.traffic import Traffic
        from rubricator.plugins.store.writer import Writer

        self.state = state
        self.options = options
        self.database = Database(state, database)
        self.traffic = Traffic(self.database)
        self.quarantine = Quarantine(self.database, options)
        self.corrections = CorrectionTable(self.database)
        self.neighbours = NeighbourTable(self.database)
        self.reviews = Reviews(self.database)
        self.logouts = Logouts(self.database)
        self.held_back = HeldBack(state)
        self._writer = Writer(
            self.database, options.node_name, self.expire, news=self.held_back.confirmations
        )
        self.log = Log(self.database, self._writer)
        self.mail_expiry = Expiry(self.database, self.held_back, held_mail(self.quarantine))
        self._log_expiry = Expiry(
            self.database, self.held_back, logged_decisions(self.log, options.log_days)
        )
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="store")

    @classmethod
    def open(
        cls, state: Path, database: str | None = None, options: StoreOptions | None = None
    ) -> Self:
        """Make the state folder. The first use connects, so a node starts without its database."""
        return cls(state, database, options or StoreOptions())

    def check(self) -> None:
        """Connect now, and bring the tables up to date."""
        with self.database.reading():
            pass

    @property
    def trouble(self) -> str:
        """What went wrong when the database was last used, if anything. This never blocks."""
        return self.database.trouble or self._writer.trouble

    def start(self) -> None:
        """Begin to write the log and to expire old rows. Call it after forking."""
        self._writer.start()

    def expire(self) -> bool:
        """Delete some of what is past its time, and say whether more is left."""
        try:
            deleted = self.mail_expiry.step() + self._log_expiry.step()
            self.neighbours.expire()
            # These go by the same clock, which is in doubt while anything is held back.
            if not (self.mail_expiry.held or self._log_expiry.held):
                self.traffic.expire()
                self.reviews.expire(self.options.log_days)
        except OSError as error:
            raise UnavailableError(f"Nothing expires for now: {error}.") from error
        return deleted > 0

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        """Make a blocking call off the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    def close(self) -> None:
        """Write what is queued, if the database takes it, and disconnect."""
        self._writer.stop()
        self._threads.shutdown()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

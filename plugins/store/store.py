"""The store's parts behind one handle. Importing this module does not import SQLAlchemy."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

from rubricator.plugins.settings.common import StoreOptions

T = TypeVar("T")

#: The store has threads of its own, so that a silent database cannot take up the classifier's.
THREADS = 4


class Store:
    """Every method but `log.add` blocks, is thread-safe and raises only `StoreError`."""

    def __init__(self, state: Path, database: str | None, options: StoreOptions) -> None:
        from rubricator.plugins.store.corrections import CorrectionTable
        from rubricator.plugins.store.database import Database
        from rubricator.plugins.store.log import Log
        from rubricator.plugins.store.logouts import Logouts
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
        self.reviews = Reviews(self.database)
        self.logouts = Logouts(self.database)
        self._writer = Writer(self.database, options.node_name, housekeeping=self.expire)
        self.log = Log(self.database, self._writer)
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
        self.traffic.expire()
        self.reviews.expire(self.options.log_days)
        more_mail = self.quarantine.expire_some() > 0
        return self.log.expire_some(self.options.log_days) or more_mail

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

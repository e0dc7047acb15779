"""The browsers that have logged out of a console, so that no node honours a copied cookie."""

import time

from sqlalchemy import delete, insert, select

from rubricator.plugins.store.database import Database
from rubricator.plugins.store.tables import logouts


class Logouts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, browser: str, seconds: float) -> None:
        """Remember it for at least `seconds`."""
        now = time.time()
        with self._database.writing() as connection:
            connection.execute(delete(logouts).where(logouts.c.expires < now))
            connection.execute(insert(logouts), {"browser": browser, "expires": now + seconds})

    def has(self, browser: str) -> bool:
        with self._database.reading() as connection:
            found = connection.execute(select(logouts).filter_by(browser=browser))
            return found.first() is not None

"""Logging in and out.

The browser keeps its session, so it is each logout that is recorded: in the database for other
nodes, and in the state folder, since the console also works while the database is down.
"""

import asyncio
import time
from concurrent.futures import Executor
from contextlib import suppress

from aiohttp import web

from rubricator.plugins.console.access import SESSION_SECONDS, Access, browser_of
from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import StoreError

FOLDER = "console-logouts"
#: No session lasts this long, even where the nodes' clocks differ.
KEPT_SECONDS = 14 * SESSION_SECONDS
#: The cookie of a request that is logged in. Empty for any other.
SESSION = web.RequestKey("session", str)


class Sessions:
    def __init__(self, access: Access, store: Store, threads: Executor) -> None:
        self._access = access
        self._store = store
        self._threads = threads
        self._folder = store.state / FOLDER

    async def find(self, request: web.Request) -> str:
        cookie = request.cookies.get(self._access.cookie, "")
        if not self._access.is_session(cookie):
            return ""
        loop = asyncio.get_running_loop()
        ended = await loop.run_in_executor(self._threads, self._has_ended, browser_of(cookie))
        return "" if ended else cookie

    def renew(self, request: web.Request) -> None:
        """One logout ends all that a browser has held since the last."""
        request[SESSION] = self._access.new_session(browser_of(request[SESSION]))

    def hand_over(self, request: web.Request, response: web.StreamResponse) -> None:
        response.set_cookie(
            self._access.cookie,
            request[SESSION],
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.secure or request.headers.get("X-Forwarded-Proto") == "https",
        )

    def end(self, cookie: str) -> None:
        """Blocks. Raises StoreError if only this node knows."""
        self._note(browser_of(cookie))
        self._store.logouts.add(browser_of(cookie), KEPT_SECONDS)

    def _has_ended(self, browser: str) -> bool:
        if (self._folder / browser).exists():
            return True
        with suppress(StoreError):
            if not self._store.database.trouble and self._store.logouts.has(browser):
                self._note(browser)
                return True
        return False

    def _note(self, browser: str) -> None:
        # A full disk must not keep the database from being told.
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            (self._folder / browser).touch()
            for note in self._folder.iterdir():
                if note.stat().st_mtime < time.time() - KEPT_SECONDS:
                    note.unlink()

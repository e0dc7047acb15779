"""Keeps a judge up to date with its policy, lists, model, corrections and memory of sites.

Files are polled: that works alike for editors that save by rename, for symbolic links that are
swapped, and on network file systems. All loading happens in threads, off the event loop.
"""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Hashable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.learning import load_corrections
from rubricator.plugins.judge.sources import JudgeFiles
from rubricator.plugins.store.errors import StoreError

if TYPE_CHECKING:
    from rubricator.plugins.store import Store

logger = logging.getLogger(__name__)

#: A change is read once it has stood still for this long, so never half written.
FILE_POLL_SECONDS = 0.25
CORRECTION_POLL_SECONDS = 1.0
MEMORY_POLL_SECONDS = 1.0
#: Before a reload that failed for a passing cause is tried again.
RETRY_SECONDS = 1.0
#: Loading changes nothing on disk, so a thread that is still at it can be left behind.
_PATIENCE_SECONDS = 2.0


class _FileWatch:
    def __init__(self, judge: Judge, sources: JudgeFiles) -> None:
        self.judge, self.sources = judge, sources
        self.last: Mapping[Path, object] = sources.changes()
        self.retry_at = 0.0
        self.said: list[str] = []

    def poll(self) -> None:
        changes, judge, sources = self.sources.changes(), self.judge, self.sources
        retry = sources.unfinished and time.monotonic() >= self.retry_at
        reloading = (changes or retry) and changes == self.last
        if reloading:
            policy, model = sources.reload(judge.policy, judge.model)
            judge.adopt(policy=policy, model=model)
            self.retry_at = time.monotonic() + RETRY_SECONDS
        self.last, judge.problem = changes, sources.problem
        troubles = [sources.problem] if sources.problem else []
        troubles += [
            f"Held back until `rubricator confirm {each.key}`: {each.effect} {each.advice}"
            for each in sources.held
        ]
        for trouble in troubles:
            if trouble not in self.said:
                logger.error("%s", trouble)
        if reloading and not troubles:
            logger.info("Reloaded %s", ", ".join(map(str, changes or [sources.policy_file])))
        self.said = troubles


class _CorrectionWatch:
    def __init__(self, judge: Judge, store: "Store") -> None:
        self.judge, self.store = judge, store
        self.version: Hashable = object()
        self.failing = False

    def poll(self) -> None:
        try:
            version = self.store.corrections.version()
            if version != self.version:
                self.judge.adopt(corrections=load_corrections(self.store))
        except StoreError as error:
            if not self.failing:
                logger.warning("The corrections in force stay as they are: %s", error)
            self.failing = True
        else:
            self.version, self.failing = version, False


def _share_memory(judge: Judge, store: "Store") -> None:
    # The log and the corrections already say when the database is away.
    with suppress(StoreError):
        judge.memory.exchange(store.neighbours)


def _repeat(poll: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    while not stop.wait(seconds):
        try:
            poll()
        except Exception:
            logger.exception("could not take in a change")


@asynccontextmanager
async def watching(judge: Judge, store: "Store | None") -> AsyncIterator[Judge]:
    """Attach the store, catch up with what changed since the judge was loaded, and keep up."""
    judge.store = store
    polls: dict[Callable[[], None], float] = {}
    if judge.sources:
        polls[_FileWatch(judge, judge.sources).poll] = FILE_POLL_SECONDS
    if store:
        polls[_CorrectionWatch(judge, store).poll] = CORRECTION_POLL_SECONDS
    for poll in polls:
        await asyncio.to_thread(poll)
    if store:
        share = partial(_share_memory, judge, store)
        polls[share] = MEMORY_POLL_SECONDS
        if not store.trouble:
            await asyncio.to_thread(share)
    stop = threading.Event()
    threads = [
        threading.Thread(target=_repeat, args=(poll, seconds, stop), name="watch", daemon=True)
        for poll, seconds in polls.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield judge
    finally:
        stop.set()
        for thread in threads:
            await asyncio.to_thread(thread.join, _PATIENCE_SECONDS)
        if store and not store.trouble:
            with suppress(StoreError):
                await asyncio.to_thread(judge.memory.send, store.neighbours)

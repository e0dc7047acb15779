"""Deletes what is past its time, unless that looks like the work of a wrong clock.

A running daemon deletes each row within a minute of its time, so most of a table is never long
overdue. If it is, the clock has jumped, the daemon was off, or a setting was cut. Then nothing of
that table is deleted until the clock goes back or a person confirms.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Column, ColumnElement, func, select, true

from rubricator.plugins.held_back import HeldBack, HeldChange
from rubricator.plugins.store.database import Database
from rubricator.plugins.store.log import Log
from rubricator.plugins.store.quarantine import Quarantine
from rubricator.plugins.store.rows import State
from rubricator.plugins.store.tables import decisions, quarantine
from rubricator.plugins.store.traffic import DAY, HOUR
from rubricator.plugins.wording import counted, local_minute

log = logging.getLogger(__name__)

#: Fewer rows than this may all come due while the daemon is off for a long weekend.
FEW_ROWS = 10
LONG_WEEKEND = 3 * DAY


@dataclass(frozen=True)
class Expiring:
    #: What one row is called.
    noun: str
    #: A row is due this many seconds after the time in this column.
    column: Column[float]
    lifetime: float
    #: Deletes some of what was due at a given time, and says how many rows.
    delete_some: Callable[[float], int]
    #: The rows whose loss would matter.
    counting: ColumnElement[bool]
    #: How long a few rows may be overdue before that alone casts doubt on the clock.
    few_may_wait: float


def held_mail(table: Quarantine) -> Expiring:
    unreleased = quarantine.c.state != State.RELEASED.value
    return Expiring(
        "held message",
        quarantine.c.expires,
        0,
        lambda now: table.expire_some(now=now),
        unreleased,
        LONG_WEEKEND,
    )


def logged_decisions(table: Log, days: int) -> Expiring:
    kept = days * DAY
    return Expiring(
        "logged decision",
        decisions.c.time,
        kept,
        lambda now: table.expire_some(now - kept),
        true(),
        float("inf"),
    )


class Expiry:
    def __init__(self, database: Database, held_back: HeldBack, rows: Expiring) -> None:
        self._database, self._held_back, self._rows = database, held_back, rows
        self._subject = rows.noun
        #: Holds the clock's reading at the last round that looked ordinary.
        self._last_round = held_back.folder / f"{rows.noun.replace(' ', '-')}.last-expiry"
        #: The time up to which a deletion is under way, so that the rows are counted only once.
        self._under_way: float | None = None

    def step(self) -> int:
        """Delete some rows, and say how many."""
        now = time.time()
        until = min(self._under_way, now) if self._under_way else self._allowed_until(now)
        deleted = 0 if until is None else self._rows.delete_some(until)
        self._under_way = until if deleted else None
        return deleted

    @property
    def held(self) -> HeldChange | None:
        change = self._held_back.get(self._subject)
        return change if change and not self._held_back.is_confirmed(change) else None

    def _allowed_until(self, now: float) -> float | None:
        held = self._held_back.get(self._subject)
        # It stays held while new rows come, although the old ones cease to be most.
        if held and (then := float(held.version)) <= now and self._first_due() < then:
            return then if self._held_back.is_confirmed(held) else None
        if change := self._suspect(now):
            self._held_back.hold(change)
            log.warning("Held back until `rubricator confirm %s`: %s", change.key, change.effect)
            return None
        if held:
            self._held_back.drop(self._subject)
        if not 0 <= self._since_last_round(now) < HOUR:
            # On a full disk, expiry is what makes room.
            with suppress(OSError):
                self._held_back.folder.mkdir(exist_ok=True)
                self._last_round.write_text(repr(now))
        return now

    def _suspect(self, now: float) -> HeldChange | None:
        rows, overdue = self._rows, now - self._first_due()
        leapt = LONG_WEEKEND < self._since_last_round(now) < float("inf")
        if overdue < (0 if leapt else HOUR):
            return None
        counts = select(func.count().filter(rows.column < now - rows.lifetime), func.count())
        with self._database.reading() as connection:
            due, total = connection.execute(counts.where(rows.counting)).one()
        if 2 * due <= total or (due < FEW_ROWS and overdue < rows.few_may_wait and not leapt):
            return None
        effect = (
            f"Delete {due:,} of {counted(total, rows.noun)}, "
            f"whose time was up when the clock said {local_minute(now)}."
        )
        advice = "Nothing is deleted meanwhile. If the clock is wrong, set it, and this goes away."
        return HeldChange("expiry", self._subject, repr(now), effect, advice)

    def _first_due(self) -> float:
        rows = self._rows
        with self._database.reading() as connection:
            first = connection.scalar(select(func.min(rows.column)).where(rows.counting))
        return float("inf") if first is None else first + rows.lifetime

    def _since_last_round(self, now: float) -> float:
        with suppress(FileNotFoundError, ValueError):
            return now - float(self._last_round.read_text())
        return float("inf")

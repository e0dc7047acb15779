"""Times as the console shows and reads them: in the policy's time zone, or else the machine's."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from rubricator.classifier.errors import InputError
from rubricator.plugins.console.console import Console
from rubricator.plugins.store.traffic import DAY

#: The end of the year 9000, in seconds since the epoch.
LATEST = 221_876_928_000


@dataclass(frozen=True, slots=True)
class LocalClock:
    #: None for the machine's.
    zone: tzinfo | None

    def local(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, UTC).astimezone(self.zone)

    def read(self, name: str, text: str) -> float | None:
        """Read ISO 8601, or seconds since the epoch."""
        if not (text := text.strip()):
            return None
        with suppress(ValueError, OverflowError, OSError):
            if 0 <= (seconds := self._seconds(text)) <= LATEST:
                return seconds
        raise InputError(f"`{name}` must be a time such as 2027-01-31T14:30.")

    def written(self, seconds: float) -> str:
        """ISO 8601, with the offset only in the hour that the clocks go through twice."""
        moment = self.local(seconds)
        wall = moment.replace(tzinfo=self.zone)
        is_clear = wall.replace(fold=0).timestamp() == wall.replace(fold=1).timestamp()
        shown = moment.replace(tzinfo=None) if is_clear else moment
        return shown.isoformat(timespec="auto" if seconds % 60 else "minutes")

    def edges(self, span: int, count: int) -> list[int]:
        """The starts of the last `count` minutes, hours or days, and the end of the last."""
        now = int(time.time())
        moment, steps = self.local(now), range(1 - count, 2)
        if span == DAY:
            midnight = datetime.combine(moment.date(), datetime.min.time(), self.zone)
            return [int((midnight + timedelta(days=step)).timestamp()) for step in steps]
        start = now - (60 * moment.minute + moment.second) % span
        return [start + step * span for step in steps]

    def _seconds(self, text: str) -> float:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return float(text)
        # A long row of digits may also read as a date of long ago.
        if text.replace(".", "", 1).isdigit() and len(text) > len("20270131"):
            return float(text)
        return moment.replace(tzinfo=moment.tzinfo or self.zone).timestamp()


def clock_of(console: Console) -> LocalClock:
    return LocalClock(console.judge.policy.settings.timezone)

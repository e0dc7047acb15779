"""Weekly periods, read off the wall clock of a named time zone."""

import re
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from rubricator.policies.errors import unknown

DAY = 24 * 60
WEEK = 7 * DAY

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPANS = {"weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun", "daily": "mon-sun"}
_CLOCK = re.compile(r"(\d{1,2})(?:[:.]([0-5]\d)(?::00)?)? ?(am|pm)?")


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() not in zones:
        raise ValueError(unknown("time zone", name, zones.values()))
    return ZoneInfo(zones[name.lower()])


def parse_days(text: str) -> frozenset[int]:
    """Monday is 0. A span may run over the weekend, as fri-mon does."""
    ends = re.split(r"\s*[-–]\s*| to ", _SPANS.get(text.lower(), text.lower()), maxsplit=1)
    first, last = _day(ends[0]), _day(ends[-1])
    return frozenset((first + step) % 7 for step in range((last - first) % 7 + 1))


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= 2 and day.startswith(name):
            return number
    raise ValueError(unknown("day", name, [*_DAYS, *_SPANS]))


def parse_clock(text: str) -> int:
    """Minutes since midnight."""
    if found := _CLOCK.fullmatch(text.lower()):
        hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
        if half and 1 <= hour <= 12:
            return (hour % 12 + 12 * (half == "pm")) * 60 + minute
        if not half and hour * 60 + minute <= DAY:
            return hour * 60 + minute
    raise ValueError(f"{text!r} is not a time of day. Write it like 08:30 or 22:00.")


def parse_moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a time. Write it like 2027-03-01 22:30.") from None


def weekly_minutes(days: Iterable[int], start: int, end: int) -> int:
    """A bit for each minute of the week. A period over midnight belongs to the day it starts."""
    length = (end - start) % DAY or DAY
    minutes = 0
    for day in days:
        minutes |= ((1 << length) - 1) << (day * DAY + start)
    return (minutes | minutes >> WEEK) & ((1 << WEEK) - 1)


def minute_of_week(time: float, zone: ZoneInfo) -> int:
    local = datetime.fromtimestamp(time, zone)
    return local.weekday() * DAY + local.hour * 60 + local.minute

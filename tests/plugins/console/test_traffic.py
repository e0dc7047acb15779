"""Every figure on Traffic opens the rows that it counts."""

import html
import random
import re
import time
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from rubricator.plugins.console import clock
from rubricator.plugins.store.traffic import DAY, HOUR
from tests.plugins.store.rows import entry, write

ACTIONS = "allow", "tag", "quarantine", "block"
LINK = re.compile(r'<a[^>]* href="(/log\?[^"]*)">(.*?)</a>', re.DOTALL)


@pytest.fixture
def policy(tmp_path, zone):
    path = tmp_path / "policy.yaml"
    path.write_text("version: 1\nrules: []\n" + f"timezone: {zone}\n" * bool(zone))
    return path


@pytest.fixture
def machine_in_kathmandu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Asia/Kathmandu")
        time.tzset()
        yield
    time.tzset()


def figure_in(link):
    """What a link's text counts: its own figure, or the sum of a bar's."""
    if bold := re.search(r"<b>(\d+)</b>", link):
        return int(bold[1])
    done = re.findall(r"(\d+) (?:allowed|tagged|quarantined|blocked)", link)
    return sum(map(int, done)) if done else int(link)


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("America/St_Johns", "2094-11-08"),  # Half an hour off, after a day of 25 hours.
        ("Australia/Lord_Howe", "2094-10-04"),  # After a day of 23.5 hours.
        ("", "2094-06-01"),
    ],
)
async def test_each_link_opens_as_many_rows_as_it_says(
    console, zone, day, machine_in_kathmandu, monkeypatch
):
    pick, local = random.Random(day), ZoneInfo(zone or "Asia/Kathmandu")
    now = datetime.fromisoformat(f"{day}T00:20").replace(tzinfo=local).timestamp()
    monkeypatch.setattr(clock, "time", SimpleNamespace(time=lambda: now))
    # In no order, as slow pages are; a third of them on an edge or just before it.
    moments = [now - pick.random() * pick.choice((HOUR, 2 * DAY, 33 * DAY)) for _ in range(30)]
    moments += [now - 1200 - pick.randrange(60) * 1800 - pick.choice((0, 0.001)) for _ in range(15)]
    rows = [
        entry(
            pick.sample(("news", "spam", "gambling"), pick.randrange(3)),
            time=moment,
            channel=pick.choice(("web", "mail")),
            action=pick.choice(ACTIONS),
            shadow_action=pick.choice(("", "", "block", "tag")),
        )
        for moment in pick.sample(moments, len(moments))
    ]
    for first in range(0, len(rows), 7):
        write(console.store, *rows[first : first + 7])

    for view in "hour", "day&channel=web", "week&topic=news", "month":
        page = (await console.api.get(f"/traffic?period={view}")).text
        links = {(html.unescape(path), figure_in(text)) for path, text in LINK.findall(page)}
        assert len(links) > 8 and "would be" in page
        for path, figure in links:
            found = (await console.api.get(f"/api{path}")).json()["decisions"]
            assert len(found) == figure, (view, path)

    for bar in (await console.api.get("/api/traffic?period=month")).json()["series"]:
        start = datetime.fromtimestamp(bar["time"], local)
        on_that_day = [
            r for r in rows if datetime.fromtimestamp(r.time, local).date() == start.date()
        ]
        assert (f"{start:%H:%M}", sum(bar["actions"].values())) == ("00:00", len(on_that_day))


def test_an_hour_that_comes_twice_is_written_with_its_offset():
    berlin = clock.LocalClock(ZoneInfo("Europe/Berlin"))

    for text in "2027-10-31T02:30+02:00", "2027-10-31T02:30+01:00", "2027-10-31T03:30":
        assert berlin.written(berlin.read("since", text)) == text
    assert berlin.read("since", "1801010112") == 1801010112

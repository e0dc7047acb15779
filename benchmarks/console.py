"""What logging costs, and how fast the console answers with a large log.

The rows are generated: sites, words and clients follow Zipf's law, as in real traffic.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from itertools import accumulate, islice
from pathlib import Path

import httpx

from benchmarks.support.table import print_table
from harness.command import Daemon
from harness.isolation import isolate
from harness.postgres import Postgres
from harness.samples import CASINO_TEXT, SPAM
from rubricator.classifier.corrections.sketch import sketch_of
from rubricator.classifier.document import Document
from rubricator.classifier.model.folder import read_topics
from rubricator.classifier.result import Evidence, Result
from rubricator.plugins.store import Store
from rubricator.plugins.store.rows import Correction, Entry, Held, Review
from rubricator.plugins.store.traffic import DAY

LARGEST = 1_000_000
DAYS = 13
REPEATS = 7
#: One message is held, one correction made and one review asked for in this many decisions.
HELD, CORRECTED, REVIEWED = 100, 1000, 1000
SKETCH = sketch_of(Document(text=CASINO_TEXT))


class Traffic:
    def __init__(self) -> None:
        self._random = random.Random(0)
        letters = "eeettaaooiinnsshrdlcumwfgypbvk"
        self.words = [
            "".join(self._random.choices(letters, k=self._random.randint(3, 10)))
            for _ in range(100_000)
        ]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self._topics = read_topics()

    def entries(self) -> Iterator[Entry]:
        start, pick = time.time() - DAYS * DAY, self._random
        scores = [{topic: pick.random() ** 30 for topic in self._topics} for _ in range(500)]
        for number in range(LARGEST):
            site, person, *words = pick.choices(self.words, cum_weights=self._weights, k=13)
            topics = tuple(pick.sample(self._topics, 2))
            entry = Entry(
                reference=reference(number),
                time=start + number * DAYS * DAY / LARGEST,
                channel="mail" if number % 5 == 0 else "web",
                action="allow",
                title=" ".join(words[:7]),
                client=f"10.1.{number % 4}.{pick.randrange(250)}",
                stage="content",
                result=Result(pick.choice(scores), topics, {topics[0]: 3}, 32),
                sketch=SKETCH,
                facts={"topics": topics},
            )
            if entry.channel == "mail":
                entry.sender, entry.recipients = f"news@{site}.example", (f"{person}@example.org",)
            else:
                entry.host = f"www.{site}.example"
                entry.url = f"https://{entry.host}/{words[7]}/{'-'.join(words[8:])}?id={number}"
            if pick.random() < 0.08:
                entry.action, entry.rule = "tag" if entry.sender else "block", "not for pupils"
                entry.evidence = {topics[0]: [Evidence("word", word, 0.5) for word in words[:8]]}
            yield entry


def reference(number: int) -> str:
    return f"{(number + 1) * 0x9E3779B97F4A7C15 % 2**64:016x}"


def fill(store: Store, entries: Iterator[Entry], count: int) -> list[float]:
    """Give the microseconds of CPU a row: for queueing, and for queueing and writing."""
    queueing = both = 0.0
    for _ in range(count // 1000):
        batch = list(islice(entries, 1000))
        thread, process = time.thread_time(), time.process_time()
        for entry in batch:
            store.log.add(entry)
        queueing += time.thread_time() - thread
        store.log.flush()
        both += time.process_time() - process
        for entry in batch[::HELD]:
            envelope = {"sender": entry.sender, "recipients": entry.recipients}
            store.quarantine.hold(
                Held(reference=entry.reference, subject=entry.title, **envelope), SPAM
            )
        for entry in batch[::REVIEWED]:
            store.reviews.add(Review(reference=entry.reference, note=entry.title))
        wrong = Correction(topic="spam", present=False, kind="mail", sketch=SKETCH)
        store.corrections.add([wrong] * (len(batch) // CORRECTED))
    return [1e6 * queueing / count, 1e6 * both / count]


def pages(words: list[str]) -> dict[str, str]:
    early = time.strftime("%Y-%m-%dT%H:%M", time.localtime(time.time() - (DAYS - 0.5) * DAY))
    week = int(time.time()) - 7 * DAY
    return {
        "Traffic, 24 hours": "/traffic",
        "Traffic, 7 days": "/traffic?period=week",
        "Traffic, 30 days, one topic": "/traffic?period=month&topic=news",
        "Log, newest": "/log",
        "Log, 12 days back": f"/log?until={early}",
        "Log, one bar's blocks": f"/log?action=block&since={week}&until={week + 3600}",
        "Log, a week's total": f"/log?action=allow&since={week}",
        "One decision": f"/log/{reference(5)}",
        "Search: a reference": f"/log?q={reference(5)}",
        "Search: a word in every row": "/log?q=example",
        "Search: the same, 12 days back": f"/log?q=example&until={early}",
        "Search: a rare word": f"/log?q={words[-1]}",
        "Search: a word in no row": "/log?q=zzzzzz",
        "Search: the start of a word": "/log?q=eta",
        "Search: four common words": f"/log?q={'+'.join(words[:4])}",
        "Search: a site": f"/log?q={words[300]}.example",
        "Search: a client": "/log?q=10.1.2.3",
        "Search: one field": f"/log?recipient={words[0]}@example.org",
        "Search: action, topic and word": f"/log?action=block&topic=news&q={words[50]}",
        "Search: common terms that never meet": "/log?channel=web&action=allow&q=example+org",
        "Quarantine": "/quarantine",
        "Quarantine, searched in vain": "/quarantine?q=zzzzzz",
        "One message": f"/quarantine/{reference(0)}",
        "Reviews": "/reviews",
        "Corrections": "/corrections",
        "Policy": "/policy",
        "Metrics": "/metrics",
    }


def time_console(state: Path, database: str | None, words: list[str]) -> dict[str, float]:
    """Give each request's median, in milliseconds."""
    shared = ("--database", database) if database else ()
    with Daemon("console", "--listen", "127.0.0.1:0", "--state", state, *shared) as daemon:
        token = (state / "console-token").read_text().strip()
        with httpx.Client(
            base_url=f"http://127.0.0.1:{daemon.port('console')}",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=60,
        ) as client:
            edited = client.get("/api/policy").json()["text"].replace("gambling", "games")
            requests = {name: ("GET", path, None) for name, path in pages(words).items()}
            requests["Policy, checked and replayed"] = "POST", "/policy/check", {"text": edited}
            requests["Try a text"] = "POST", "/try", {"content": CASINO_TEXT}
            return {
                name: statistics.median(
                    client.request(method, path, data=form).raise_for_status().elapsed
                    / timedelta(milliseconds=1)
                    for _ in range(REPEATS)
                )
                for name, (method, path, form) in requests.items()
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="Not needed; accepted as by every benchmark.")
    parser.add_argument("--postgres", action="store_true", help="Use PostgreSQL, not SQLite.")
    arguments = parser.parse_args()
    isolate()
    traffic = Traffic()
    entries, costs, times = traffic.entries(), [], []
    with ExitStack() as opened:
        state = Path(opened.enter_context(tempfile.TemporaryDirectory()))
        server = opened.enter_context(Postgres()) if arguments.postgres else None
        database = server.new_database() if server else None
        for more in LARGEST // 10, LARGEST - LARGEST // 10:
            with Store.open(state, database) as store:
                costs.append(fill(store, entries, more))
            times.append(time_console(state, database, traffic.words))
        size = sum(path.stat().st_size for path in state.glob("*.sqlite*"))
    sizes = ["100,000 rows", "1,000,000 rows"]
    kinds = ["Queueing", "Queueing and writing"]
    print_table(["Logging, µs of CPU a row", *sizes], zip(kinds, *costs, strict=True))
    print_table(["Request, ms", *sizes], [(n, *(each[n] for each in times)) for n in times[0]])
    if size:
        print(f"The file takes {size / LARGEST:,.0f} bytes a row.")


if __name__ == "__main__":
    main()

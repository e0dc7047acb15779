"""What a policy and the judge cost: python -m benchmarks.policy --data DIR"""

import argparse
import asyncio
import random
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks.support.data import load_mail, load_pages
from benchmarks.support.table import print_table
from harness.command import run
from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.document import Document
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.result import Result
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.learning import Statement, correct_document, corrected_topic
from rubricator.plugins.judge.reloading import watching
from rubricator.plugins.store import Store
from rubricator.policies.context import Channel, Context
from rubricator.policies.errors import PolicyError
from rubricator.policies.loading import load_policy, parse_policy
from rubricator.policies.presets import preset_text
from rubricator.policies.verdict import Stage

Row = list[object]

MAIL = Context(Channel.MAIL, client="192.0.2.1", sender="ann@example.net", recipients=("bo@a.org",))


def many_rules(count: int, topics: Sequence[str]) -> str:
    """Rules of every kind that real traffic does not match, so that none ends the search early."""
    chance = random.Random(0)
    kinds: list[Callable[[int], dict[str, Any]]] = [
        lambda n: {"host": [f"site{n}.example", f"cdn{n}.example"]},
        lambda n: {"url": f"*.site{n}.example/games/*"},
        lambda n: {"sender": f"*@firm{n}.example"},
        lambda n: {"recipient": f"person{n}@a.org", "topics": chance.sample(topics, 2)},
        lambda n: {"client": f"10.{n // 256}.{n % 256}.0/24", "topics": chance.sample(topics, 3)},
        lambda n: {"user": f"user{n}", "schedule": {"days": "mon-fri", "to": f"{n % 23 + 1}:00"}},
        lambda n: {"topics": {"all": chance.sample(topics, 4), "min_score": 0.9}},
    ]
    rules = [{"when": kinds[n % len(kinds)](n), "action": "block"} for n in range(count)]
    return yaml.safe_dump({"timezone": "Europe/Berlin", "rules": rules})


def write_policies(folder: Path, topics: Sequence[str]) -> dict[str, Path]:
    listing = "lists: {big: %s}\nrules: [{when: {list: big}, action: block}]"
    for name, prefix in (("domains", ""), ("hosts", "0.0.0.0 ")):
        (folder / name).write_text("".join(f"{prefix}site-{n}.example\n" for n in range(10**6)))
    texts = {
        "Default": preset_text("default"),
        "School preset": preset_text("school"),
        "1,000 rules": many_rules(1_000, topics),
        "10,000 rules": many_rules(10_000, topics),
        "A list of 1,000,000 domains": listing % "domains",
        "A hosts file of 1,000,000 lines": listing % "hosts",
    }
    files = {name: folder / f"{number}.yaml" for number, name in enumerate(texts)}
    for name, file in files.items():
        file.write_text(texts[name])
    return files


def seconds(job: Callable[[], object], clock: Callable[[], float] = time.thread_time) -> float:
    start = clock()
    job()
    return clock() - start


def microseconds(function: Callable[..., object], cases: Sequence[tuple[Any, ...]]) -> float:
    """CPU for each case, in the best of several rounds."""
    rounds = (seconds(lambda: [function(*case) for case in cases]) for _ in range(15))
    return min(rounds) / len(cases) * 1e6


def policy_row(file: Path, model: Model, pages: list[Document], mail: list[Document]) -> Row:
    start = time.thread_time()
    policy = load_policy(file, model.topics)
    loading = time.thread_time() - start

    def decide(context: Context, stage: Stage, result: Result) -> object:
        return policy.decide(policy.scopes(context), stage, result)

    on_web = [(web(page), Stage.CONTENT, model.classify(page)) for page in pages]
    by_mail = [(MAIL, Stage.CONTENT, model.classify(message)) for message in mail]
    check = seconds(lambda: run("policy", "check", file), time.perf_counter)
    tracemalloc.start()
    kept = load_policy(file, model.topics)
    megabytes = tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    del kept
    return [microseconds(decide, on_web), microseconds(decide, by_mail), loading, megabytes, check]


def web(page: Document) -> Context:
    return Context(Channel.WEB, page.url, client="192.0.2.1")


def overheads(judge: Judge, pages: list[Document], raw: list[bytes]) -> Iterator[Row]:
    """The log's own thread is left out: the store's benchmark times it."""
    classify = judge.model.classify
    ham = [(each, MAIL) for each in raw if not judge.mail(each, MAIL).spam]
    spam = [(each, MAIL) for each in raw if judge.mail(each, MAIL).spam]
    for name, cases, judged, bare in [
        ("Page", [(p, web(p)) for p in pages], judge.document, lambda page, _: classify(page)),
        ("Message", ham, judge.mail, lambda message, _: classify(read_mail(message))),
        ("Tagged message, with evidence", spam, judge.mail, lambda m, _: classify(read_mail(m))),
    ]:
        whole, alone = microseconds(judged, cases), microseconds(bare, cases)
        yield [name, alone, whole - alone]


async def reload_row(file: Path) -> Row:
    """How soon a saved policy is in force, and how late a 1 ms timer fires meanwhile."""
    target = file.with_name("live.yaml")
    target.write_text("default: allow")
    async with watching(Judge.load(target), None) as judge:
        old, delays = judge.policy, []
        target.write_text(file.read_text())
        start = time.perf_counter()
        while judge.policy is old and not judge.problem:
            before = time.perf_counter()
            await asyncio.sleep(0.001)
            delays.append(time.perf_counter() - before - 0.001)
        return [time.perf_counter() - start, max(delays) * 1e3]


def refusals(topics: Sequence[str]) -> Iterator[Row]:
    def refuse(text: str) -> None:
        with suppress(PolicyError):
            parse_policy(text, topics)
            raise AssertionError("it was accepted")

    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99))
    for name, text in {
        "Aliases that expand to 2^99 values": bomb,
        "A million open brackets": "rules: " + "[" * 10**6,
        "A million values": "rules: [" + "x," * 10**6 + "]",
        "100 MB": "#" * 10**8,
    }.items():
        yield [name, seconds(partial(refuse, text)) * 1e3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    model = Model.load()
    pages = [read_page(page.html, url=page.url) for page in load_pages(data)]
    raw = [mail.raw for mail in load_mail(data, "linux-lists")]
    mail = [read_mail(message) for message in raw]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = write_policies(folder, model.topics)
        rows = [
            [name, *policy_row(file, model, pages, mail[::5]), *asyncio.run(reload_row(file))]
            for name, file in files.items()
        ]
        header = ["Decide a page, µs", "a message, µs", "Load, s", "MB", "`policy check`, s"]
        print_table(["Policy", *header, "Edit in force, s", "Longest stall, ms"], rows)

        judge, rows = Judge(load_policy(None, model.topics), model), []
        with Store.open(folder / "state") as judge.store:
            rows += overheads(judge, pages, raw[::5])
            corrected = [(each, model.classify(each)) for each in pages[::2] + mail[1::10]]
            corrections = Corrections(
                corrected_topic(row)
                for each, result in corrected
                for row in correct_document(each, Statement({"spam": "spam" in result.topics}), "")
            )
            judge.adopt(corrections=corrections)
            rows += [
                [f"{name}; {len(corrected)} corrections in force", *figures]
                for name, *figures in overheads(judge, pages[1::2], raw[::5])
            ]
        print_table(["Document", "Model alone, µs", "Added by the judge and logging, µs"], rows)
    print_table(["Hostile policy", "Refused in, ms"], refusals(model.topics))


if __name__ == "__main__":
    main()

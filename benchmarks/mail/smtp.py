"""A message in and out over SMTP, beside rspamd's scan alone; workers; large and idle clients.

Usage, as root: python -m benchmarks.mail.smtp --data DIR
"""

import base64
import os
import random
import resource
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from functools import partial

from benchmarks.mail import load
from benchmarks.support.rspamd import Rspamd, running_rspamd
from benchmarks.support.table import print_table
from harness.command import Daemon
from harness.isolation import isolate
from harness.mail.client import Client
from harness.measure import cpu_seconds, percentile, pss_megabytes
from harness.samples import HAM, RECIPE_TEXT

ROUNDS = 3
CROWD = 5000


def beside_rspamd(corpora: dict[str, list[bytes]], daemon: Daemon, rspamd: Rspamd) -> None:
    ours = partial(cpu_seconds, daemon.pid)
    port = daemon.port("smtp")
    contenders = {
        "rspamd, scan alone": (partial(nullcontext, rspamd.scan), rspamd.cpu_seconds),
        "Rubricator, in and out": (load.over_smtp(port), ours),
        "the same, a new connection each": (load.over_smtp(port, reconnect=True), ours),
    }
    rows = []
    for name, mail in corpora.items():
        # They take turns, and each one's best round counts.
        rounds = [
            [load.drive(connect, mail, 1600, cpu) for connect, cpu in contenders.values()]
            for _ in range(ROUNDS)
        ]
        best = [min(figures) for figures in zip(*rounds, strict=True)]
        label = f"{name}, mean {sum(map(len, mail)) / len(mail) / 1000:.0f} kB"
        for who, figures in zip(contenders, best, strict=True):
            rows.append([label, who, *figures, figures.cpu / best[0].cpu])
    print_table(["mail", "filter", *load.FIGURES, "CPU ratio"], rows)
    memory = [
        ["rspamd with Redis", rspamd.pss_megabytes()],
        ["Rubricator", pss_megabytes(daemon.pid)],
    ]
    print_table(["after that", "PSS MB"], memory)


def with_workers(mail: list[bytes], relay: str) -> None:
    rows = []
    for workers in (1, 2):
        with load.rubricator("smtp", "--relay", relay, "--workers", workers) as daemon:
            connect, cpu = load.over_smtp(daemon.port("smtp")), partial(cpu_seconds, daemon.pid)
            figures = load.drive(connect, mail, 10_000, cpu, clients=32)
            cores = figures.cpu * figures.rate / 1000
            rows.append(
                [workers, *figures, f"{cores:.2f} of {os.cpu_count()}", pss_megabytes(daemon.pid)]
            )
    print_table(["workers", *load.FIGURES, "cores used", "PSS MB"], rows)


def large_messages() -> dict[str, bytes]:
    size = 30_000_000
    head = b"Subject: Large\r\nContent-Type: %b\r\n\r\n"
    attachment = base64.encodebytes(random.Random(0).randbytes(size * 3 // 4))
    text = RECIPE_TEXT.replace("\n", "\r\n").encode()
    return {
        "attachment": head % b"application/pdf\r\nContent-Transfer-Encoding: base64"
        + attachment.replace(b"\n", b"\r\n"),
        "text": head % b"text/plain" + text * (size // len(text)),
        "HTML": head % b"text/html" + (b"<div><p>" + text) * (size // len(text)),
        "headers": b"X-Spam-Flag: NO\r\nX-Other: header\r\n" * (size // 34),
        "lone dots": head % b"text/plain" + b".\r\n" * (size // 3),
    }


def under_strain(daemon: Daemon) -> None:
    """How long small messages wait while another client is a burden."""
    port, rows = daemon.port("smtp"), []
    with load.over_smtp(port)() as small, ThreadPoolExecutor(1) as other:

        def watch(what: str, burden: Callable[[], object]) -> None:
            cpu, job, times = cpu_seconds(daemon.pid), other.submit(burden), []
            begun = time.perf_counter()
            while not (times and job.done()):
                start = time.perf_counter()
                small(HAM)
                times.append(1000 * (time.perf_counter() - start))
                time.sleep(0.005)
            job.result()
            spent = [time.perf_counter() - begun, cpu_seconds(daemon.pid) - cpu]
            rows.append(
                [what, *spent, percentile(times, 50), max(times), pss_megabytes(daemon.pid)]
            )

        for name, raw in large_messages().items():
            with load.over_smtp(port)() as large:
                load.on_the_wire(raw)
                watch(f"30 MB of {name}", partial(large, raw))
        with ExitStack() as clients:
            watch(f"{CROWD:,} clients that stop in mid-message", partial(_stall, port, clients))
    header = ["meanwhile", "s", "CPU s", "a small message: p50 ms", "longest ms", "PSS MB after"]
    print_table(header, rows)


def _stall(port: int, clients: ExitStack) -> None:
    for _ in range(CROWD):
        client = clients.enter_context(Client(port))
        client.envelope()
        client.command("DATA")
        client.write(HAM * 10)


def main() -> None:
    data = load.arguments(__doc__).parse_args().data
    isolate()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    corpora = {name: load.messages(data, name) for name in load.CORPORA}
    with load.sink() as sink:
        relay = f"127.0.0.1:{sink}"
        with (
            load.rubricator("smtp", "--relay", relay) as daemon,
            running_rspamd(load.training(data)) as rspamd,
        ):
            beside_rspamd(corpora, daemon, rspamd)
        with_workers(corpora["modern"], relay)
    with (
        load.fair_sink() as sink,
        load.rubricator("smtp", "--relay", f"127.0.0.1:{sink}") as daemon,
    ):
        under_strain(daemon)


if __name__ == "__main__":
    main()

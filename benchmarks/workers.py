"""What `--workers` costs and gains: memory, throughput and balance, on real mail over SMTP.

Usage: python -m benchmarks.workers --data DIR
"""

import argparse
import smtplib
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.support.data import load_mail
from benchmarks.support.table import print_table
from harness.command import Daemon
from harness.measure import cpu_seconds, pss_megabytes

CLIENTS = 32
HEADER = ["workers", "PSS MB", "MB a further worker", "messages/s", "CPU ms/message", "CPU shares"]


def on_the_wire(raw: bytes) -> bytes:
    """Encoded beforehand, so that the load generator leaves the cores to the daemon."""
    lines = [b"." + line if line.startswith(b".") else line for line in raw.splitlines()]
    return b"\r\n".join([*lines, b".\r\n"])


def send(port: int, messages: list[bytes]) -> None:
    with smtplib.SMTP("127.0.0.1", port, "client.example", timeout=120) as smtp:
        smtp.ehlo()
        for message in messages:
            smtp.send(b"MAIL FROM:<a@example.com>\r\nRCPT TO:<b@example.org>\r\nDATA\r\n")
            codes = [smtp.getreply()[0] for _ in range(3)]
            smtp.send(message)
            if [*codes, smtp.getreply()[0]] != [250, 250, 354, 250]:
                raise RuntimeError("the daemon refused a message")


def measure(workers: int, messages: list[bytes]) -> tuple[float, float, float, str]:
    # In memory, so that the disk's fsync does not set the pace.
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as state,
        Daemon("smtp", "--listen", "127.0.0.1:0", "--state", state, "--workers", workers) as daemon,
        ThreadPoolExecutor(CLIENTS) as clients,
    ):
        start, cpu = time.perf_counter(), cpu_seconds(daemon.pid)
        shares = [messages[client::CLIENTS] for client in range(CLIENTS)]
        list(clients.map(partial(send, daemon.port("smtp")), shares))
        rate = len(messages) / (time.perf_counter() - start)
        cost = 1000 * (cpu_seconds(daemon.pid) - cpu) / len(messages)
        used = [cpu_seconds(worker) for worker in daemon.workers()]
        balance = ", ".join(f"{each / sum(used):.0%}" for each in used)
        return pss_megabytes(daemon.pid), rate, cost, balance


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--messages", type=int, default=10_000)
    arguments = parser.parse_args()
    corpus = [on_the_wire(mail.raw) for mail in load_mail(arguments.data, "linux-lists")]
    messages = list(islice(cycle(corpus), arguments.messages))
    results = {workers: measure(workers, messages) for workers in (1, 2, 4)}
    rows = [
        [workers, pss, (pss - results[1][0]) / (workers - 1) if workers > 1 else "", *rest]
        for workers, (pss, *rest) in results.items()
    ]
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()

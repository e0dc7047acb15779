"""Real mail, clients that send it, and a sink for it."""

import argparse
import asyncio
import multiprocessing
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.support.data import Mail, load_mail
from harness.command import Daemon
from harness.mail.client import READER, SENDER, Client, stuffed
from harness.measure import percentile
from harness.programs import free_port, require, wait_for_port

CORPORA = {"old": ["spamassassin"], "modern": ["linux-lists", "usrp-users", "phishing-pot"]}
FIGURES = ["CPU ms/message", "messages/s", "p50 ms", "p99 ms"]

_ENVELOPE = f"MAIL FROM:<{SENDER}>\r\nRCPT TO:<{READER}>\r\nDATA\r\n".encode()

#: Opens a client; what it yields handles one message and returns when that has its answer.
Connect = Callable[[], AbstractContextManager[Callable[[bytes], object]]]


def messages(data: Path, corpus: str) -> list[bytes]:
    """The test split, with CRLF line ends."""
    mail = [each for name in CORPORA[corpus] for each in load_mail(data, name)]
    random.Random(0).shuffle(mail)
    return [b"\r\n".join([*each.raw.splitlines(), b""]) for each in mail]


def training(data: Path) -> list[Mail]:
    """Enough of each class to wake a peer's Bayes filter."""
    names = [name for names in CORPORA.values() for name in names]
    return [mail for name in names for mail in load_mail(data, name, "train")[::12]]


class Figures(NamedTuple):
    cpu: float
    rate: float
    p50: float
    p99: float


def drive(
    connect: Connect, mail: list[bytes], count: int, cpu: Callable[[], float], clients: int = 8
) -> Figures:
    """Send `count` messages, each client waiting for one answer before its next message."""

    def client(share: list[bytes]) -> list[float]:
        times = []
        with connect() as handle:
            for raw in share:
                start = time.perf_counter()
                handle(raw)
                times.append(1000 * (time.perf_counter() - start))
        return times

    mail = list(islice(cycle(mail), count))
    start, used = time.perf_counter(), cpu()
    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(client, [mail[each::clients] for each in range(clients)])
        times = [each for share in shares for each in share]
    rate = count / (time.perf_counter() - start)
    return Figures(
        1000 * (cpu() - used) / count, rate, percentile(times, 50), percentile(times, 99)
    )


on_the_wire = cache(stuffed)


def over_smtp(port: int, *, reconnect: bool = False) -> Connect:
    """Clients that pipeline, as mail servers do. With `reconnect`, once for each message."""

    def send(client: Client, raw: bytes) -> None:
        client.write(_ENVELOPE)
        replies = [client.reply() for _ in range(3)]
        client.write(on_the_wire(raw))
        replies.append(client.reply())
        # rspamd refuses the worst spam.
        if replies[-1].code != 250 and "Spam message rejected" not in replies[-1].text:
            raise RuntimeError(f"a message was not taken: {replies}")

    def send_alone(raw: bytes) -> None:
        with Client(port) as client:
            send(client, raw)
            client.command("QUIT")

    @contextmanager
    def connect() -> Iterator[Callable[[bytes], object]]:
        with Client(port) as client:
            yield partial(send, client)

    return partial(nullcontext, send_alone) if reconnect else connect


@contextmanager
def sink() -> Iterator[int]:
    """The port of Postfix's smtp-sink, which takes everything at next to no cost."""
    port = free_port()
    command = [require("smtp-sink"), "-u", "nobody", "-m", "4096", f"127.0.0.1:{port}", "4096"]
    with subprocess.Popen(command) as process:
        try:
            wait_for_port(port)
            yield port
        finally:
            process.terminate()


@contextmanager
def fair_sink() -> Iterator[int]:
    """Unlike smtp-sink, it attends to other connections while a large message arrives."""

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.write(b"220 sink\r\n")
        with suppress(OSError):
            async for line in reader:
                if line == b"DATA\r\n":
                    writer.write(b"354 Go on\r\n")
                    tail = b""
                    while tail != b"\r\n.\r\n" and (piece := await reader.read(1 << 16)):
                        tail = (tail + piece[-5:])[-5:]
                writer.write(
                    b"250-sink\r\n250 PIPELINING\r\n" if b"EHLO" in line else b"250 Ok\r\n"
                )
        writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(attend, "127.0.0.1", port, backlog=4096)).serve_forever()

    port = free_port()
    process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve()))
    process.start()
    try:
        wait_for_port(port)
        yield port
    finally:
        process.terminate()


@contextmanager
def rubricator(command: str, *flags: object) -> Iterator[Daemon]:
    """With the shipped model and the default policy, and logging to a database on disk."""
    with (
        tempfile.TemporaryDirectory() as state,
        Daemon(command, "--listen", "127.0.0.1:0", "--state", state, *flags) as daemon,
    ):
        yield daemon


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True)
    return parser

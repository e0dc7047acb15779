"""What hostile pages and clients cost the proxy, and how long a small request waits meanwhile.

Usage, as root: python -m benchmarks.web.strain
"""

import gzip
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import brotli

from benchmarks.support.table import print_table
from harness.isolation import isolate
from harness.measure import cpu_seconds, percentile
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web import filters
from harness.web.origin import Origin, connect, whole
from harness.web.traffic import POLICY
from rubricator.plugins.web.gate.decoding import zstd

HEADER = ["case", "outcome", "s", "CPU s", "peak MB added", "others' p50 ms", "others' worst ms"]
IDLE_CLIENTS = 5000
MEGA = 1 << 20


def responses() -> Iterator[tuple[str, bytes]]:
    spaces, squeezer = b" " * 16 * MEGA, brotli.Compressor(quality=4)
    bombs = {
        "gzip": gzip.compress(spaces) * 64,
        "br": b"".join(squeezer.process(spaces) for _ in range(64)) + squeezer.finish(),
        "zstd": zstd.compress(spaces) * 64,
    }
    for coding, bomb in bombs.items():
        yield f"1 GB bomb, {coding}", whole(bomb, Content_Encoding=coding)
    links = b"".join(b'<a href="/%d"></a>' % number for number in range(100_000))
    yield "100,000 links, then a casino", whole(links + CASINO_PAGE)
    yield "5 MB of unclosed tags, then a casino", whole(b"<div>" * MEGA + CASINO_PAGE)
    yield "100 MB comment, then a casino", whole(b"<!--%s-->" % (b"x" * 100 * MEGA) + CASINO_PAGE)
    yield "100 MB of recipes", whole(RECIPE_PAGE * (100 * MEGA // len(RECIPE_PAGE)))


def fetch(front: filters.Filter, url: str) -> str:
    with connect(front.port) as client, client.makefile("rb") as answer:
        client.sendall(
            f"GET {url} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n".encode()
        )
        status, *lines = map(bytes.decode, iter(answer.readline, b"\r\n"))
        fields = dict(line.lower().removesuffix("\r\n").split(": ", 1) for line in lines)
        size = sum(map(len, iter(partial(answer.read1, MEGA), b"")))
    whole_or_cut = "" if size == int(fields["content-length"]) else "cut off"
    return ", ".join(
        filter(None, [status.split()[1], fields.get("x-rubricator-scan"), whole_or_cut])
    )


def clients(front: filters.Filter) -> str:
    """Half say nothing, and half stop in the middle of a request."""
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(front.port)) for _ in range(IDLE_CLIENTS)]
        for client in clients[::2]:
            client.sendall(b"GET http://127.0.0.1/ HTTP/1.1\r\nCookie: ")
        return f"{sum(client.recv(1) == b'' for client in clients):,} dropped"


def beside(front: filters.Filter, small_url: str, job: Callable[[], str]) -> list[object]:
    waits, before, cpu, start = [], front.megabytes(), cpu_seconds(front.pid), time.perf_counter()
    peak = before
    with ThreadPoolExecutor(1) as thread, front.client() as client:
        outcome = thread.submit(lambda: (job(), time.perf_counter() - start))
        while not (waits and outcome.done()):
            waits.append(1e3 * client.get(small_url).raise_for_status().elapsed.total_seconds())
            peak = max(peak, front.megabytes())
            time.sleep(0.02)
    used = cpu_seconds(front.pid) - cpu
    return [*outcome.result(), used, peak - before, percentile(waits, 50), max(waits)]


def main() -> None:
    isolate()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with ExitStack() as stack:
        state = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (state / "policy.yaml").write_text(POLICY)
        origin, front = stack.enter_context(Origin()), stack.enter_context(filters.proxy(state))
        small = origin.script(whole(RECIPE_PAGE)).url
        for url in (small, origin.script(whole(CASINO_PAGE)).url):
            fetch(front, url)
        jobs = {name: partial(fetch, front, origin.script(each).url) for name, each in responses()}
        jobs[f"{IDLE_CLIENTS:,} idle or slow clients"] = partial(clients, front)
        print_table(HEADER, [[name, *beside(front, small, job)] for name, job in jobs.items()])


if __name__ == "__main__":
    main()

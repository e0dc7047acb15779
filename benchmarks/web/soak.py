"""Mixed and unruly traffic through the proxy, with a ledger of body hashes. It fails on any fault.

Usage, as root: python -m benchmarks.web.soak --data DIR [--requests 100000] [--ledger FILE]
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

from benchmarks.support.data import load_pages
from benchmarks.support.table import print_table
from harness.isolation import isolate
from harness.measure import pss_megabytes
from harness.web import filters, traffic
from harness.web.origin import Origin, http2_in_front, make_identity

CLIENTS = 12
#: Megabytes by which the second half of the run may raise the proxy's memory.
MOST_GROWTH = 25


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--ledger", type=Path, help="write each request's outcome and hashes here")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = make_identity(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        (folder / "policy.yaml").write_text(traffic.POLICY)
        origin = stack.enter_context(Origin())
        http2 = stack.enter_context(http2_in_front(origin, folder / "site.pem", folder))
        flags = ("--policy", folder / "policy.yaml", "--origin-ca", folder / "ca.pem")
        front = stack.enter_context(filters.proxy(folder / "state", *flags))
        pages = [page.html for page in load_pages(arguments.data)]
        mix = traffic.Mix(front, origin, http2, pages)
        started = time.perf_counter()
        ledger, memory = soak(mix, arguments.requests)
        seconds, output = time.perf_counter() - started, front.output()
    if arguments.ledger:
        arguments.ledger.write_text("".join("\t".join(row) + "\n" for row in ledger))
    faults = [row for row in ledger if row.expected != row.received]
    counts, wrong = (Counter(row.kind for row in rows) for rows in (ledger, faults))
    print_table(
        ["traffic", "requests", "wrong"],
        [[*each, wrong[each[0]]] for each in sorted(counts.items())],
    )
    print_table(
        ["seconds", *(f"PSS MB at {tenth}0%" for tenth in range(2, 11, 2))],
        [[seconds, *memory[1::2]]],
    )
    if faults or "Traceback" in output or memory[-1] - memory[4] > MOST_GROWTH:
        sys.exit(f"FAILED: {faults[:10]}\n{output[:4000]}")


def soak(mix: traffic.Mix, requests: int) -> tuple[list[traffic.Row], list[float]]:
    """The clients keep their connections from start to end."""
    stop, ledger, memory = Event(), [], []
    with ThreadPoolExecutor(CLIENTS + 4) as threads:
        lasting = [
            threads.submit(mix.download, 1024, http2=False),
            threads.submit(mix.download, 1024, http2=True),
            threads.submit(mix.event_stream, stop),
            threads.submit(mix.websocket, stop),
        ]
        clients = [traffic.Client(mix, seed) for seed in range(CLIENTS)]
        share = -(-requests // CLIENTS // 10)
        try:
            for _ in range(10):
                for rows in threads.map(lambda client: client.run(share), clients):
                    ledger += rows
                memory.append(pss_megabytes(mix.front.pid))
        finally:
            stop.set()
        return ledger + [each.result() for each in lasting], memory


if __name__ == "__main__":
    main()

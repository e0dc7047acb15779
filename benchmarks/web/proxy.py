"""The proxy beside bare mitmdump and e2guardian, and ICAP beside Squid alone.

Usage, as root: python -m benchmarks.web.proxy --data DIR
"""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple
from pathlib import Path

from benchmarks.support.table import print_table
from benchmarks.web.site import Cost, Site, serving_site
from harness.isolation import isolate
from harness.measure import pss_megabytes, wait_until_idle
from harness.programs import free_port, running
from harness.web import filters

#: Contenders take turns, so that a change in the machine's pace falls on all alike.
ROUNDS = 3
ENOUGH_SECONDS = 2
TITLES = {"page": "Pages", "gzip": "Gzipped pages", "image": "Images"}
BARE = "bare mitmdump"
HEADER = ["CPU ms", "times bare mitmdump", "requests/s", "p50 ms", "p99 ms", "altered", "PSS MB"]

#: Its port, and the processes to meter.
Contender = tuple[int, list[int]]


@contextmanager
def e2guardian(folder: Path) -> Iterator[Contender]:
    """With Debian's lists and settings."""
    port = free_port()
    folder.chmod(0o777)
    (folder / "e2guardianf1.conf").symlink_to("/etc/e2guardian/e2guardianf1.conf")
    changes = {
        "filterip": "127.0.0.1",
        "filterports": port,
        "nodaemon": "on",
        "pidfilename": f"'{folder}/pid'",
        "loglocation": f"'{folder}/log'",
    }
    stock = Path("/etc/e2guardian/e2guardian.conf").read_text()
    kept = re.sub(rf"(?m)^({'|'.join(changes)}|transparenthttpsport)\b.*", "", stock)
    (folder / "e2guardian.conf").write_text(
        kept + "".join(f"{k} = {v}\n" for k, v in changes.items())
    )
    command = ["e2guardian", "-N", "-c", folder / "e2guardian.conf"]
    with running(command, port, stdout=subprocess.DEVNULL) as process:
        try:
            yield port, [process.pid]
        finally:
            process.kill()  # It can hang on SIGTERM.


def start(stack: ExitStack) -> dict[str, Contender]:
    def folder() -> Path:
        return Path(stack.enter_context(tempfile.TemporaryDirectory()))

    ours = {
        BARE: filters.mitmdump(folder(), "--quiet"),
        "rubricator proxy": filters.proxy(folder()),
        "rubricator proxy --workers 2": filters.proxy(folder(), "--workers", 2),
        "mitmdump with the addon": filters.hosted(
            folder(), "flow_detail=0", "termlog_verbosity=error"
        ),
    }
    started = {name: stack.enter_context(each) for name, each in ours.items()}
    alone, process = stack.enter_context(filters.squid("cache deny all\n"))
    both = stack.enter_context(filters.icap_and_squid(folder(), configuration="cache deny all\n"))
    return {name: (each.port, [each.pid]) for name, each in started.items()} | {
        "e2guardian": stack.enter_context(e2guardian(folder())),
        "Squid alone": (alone, [process.pid]),
        "Squid and rubricator icap": (both.port, [both.pid, both.squid_pid]),
    }


def compare(site: Site, contenders: dict[str, Contender], kind: str, seconds: int) -> None:
    costs = {name: Cost() for name in contenders}
    for _ in range(ROUNDS):
        for name, (port, pids) in contenders.items():
            if costs[name].cpu_seconds < ENOUGH_SECONDS:
                site.meter(port, pids, kind, costs[name])
    rows = []
    for name, (port, pids) in contenders.items():
        cost, load = costs[name], site.load(port, kind, seconds)
        if load.p50_ms > 100:  # It is still at the requests that wrk left behind.
            wait_until_idle(pids[0])
        cpu = (cost.cpu_ms, cost.cpu_ms / costs[BARE].cpu_ms)
        altered = f"{cost.altered / cost.requests:.0%}"
        rows.append([name, *cpu, *astuple(load), altered, sum(map(pss_megabytes, pids))])
    mean = sum(map(len, site.bodies[kind])) / len(site.bodies[kind])
    print_table([f"{TITLES[kind]} of mean {mean / 1e3:.0f} kB", *HEADER], rows)


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seconds", type=int, default=3, help="of each run of wrk")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = stack.enter_context(serving_site(arguments.data, folder))
        contenders = start(stack)
        for port, pids in contenders.values():
            site.meter(port, pids, "page", Cost())  # To warm up.
        for kind in TITLES:
            compare(site, contenders, kind, arguments.seconds)


if __name__ == "__main__":
    main()

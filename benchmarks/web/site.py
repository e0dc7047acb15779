"""Real pages and an image served by nginx, and wrk to ask a proxy for them."""

import gzip
import itertools
import json
import random
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path
from queue import SimpleQueue

from benchmarks.support.data import load_pages
from harness.measure import cpu_seconds
from harness.web.origin import nginx

IMAGE_BYTES = 20_000
LOAD_CLIENTS = 16
METERED_CLIENTS = 8
METERED_SECONDS = 0.4

_serials = itertools.count()

# Every URL is new, so that nothing can be answered from a cache.
_SCRIPT = """
local serial = os.time() %% 100000 * 100000
function request()
  serial = serial + 1
  local path = string.format("/%(kind)s/%%d/2026/10/local-story-%%d", serial %% %(count)d, serial)
  return "GET http://%(host)s" .. path .. " HTTP/1.1\\r\\nHost: %(host)s\\r\\n"
    .. "User-Agent: wrk\\r\\nAccept: */*\\r\\nAccept-Encoding: gzip, deflate\\r\\n\\r\\n"
end
function done(summary, latency)
  print(string.format("[%%d, %%d, %%d, %%d]", summary.requests, summary.duration,
    latency:percentile(50), latency:percentile(99)))
end
"""


@dataclass(frozen=True)
class Load:
    per_second: float
    p50_ms: float
    p99_ms: float


@dataclass
class Cost:
    requests: int = 0
    cpu_seconds: float = 0.0
    #: Responses that were not the origin's bytes, block pages among them.
    altered: int = 0

    @property
    def cpu_ms(self) -> float:
        return 1e3 * self.cpu_seconds / self.requests


@dataclass(frozen=True)
class Site:
    folder: Path
    host: str
    #: The bodies of each kind: "page", "gzip" and "image".
    bodies: dict[str, list[bytes]]

    def meter(self, port: int, pids: Sequence[int], kind: str, cost: Cost) -> None:
        """Add whole passes over the bodies to `cost`, until they have taken METERED_SECONDS."""
        numbers = range(len(self.bodies[kind]))
        idle = SimpleQueue[HTTPConnection]()
        connections = [HTTPConnection("127.0.0.1", port) for _ in range(METERED_CLIENTS)]

        def is_altered(number: int) -> bool:
            client = idle.get()
            url = f"http://{self.host}/{kind}/{number}/2026/10/local-story-{next(_serials)}"
            client.request("GET", url, headers={"Accept-Encoding": "gzip, deflate"})
            try:
                body = client.getresponse().read()
            except IncompleteRead as cut_off:
                client.close()
                body = cut_off.partial
            idle.put(client)
            return body != self.bodies[kind][number]

        with ExitStack() as stack, ThreadPoolExecutor(METERED_CLIENTS) as clients:
            for each in connections:
                idle.put(stack.enter_context(closing(each)))
            before = sum(map(cpu_seconds, pids))
            while (used := sum(map(cpu_seconds, pids)) - before) < METERED_SECONDS:
                cost.altered += sum(clients.map(is_altered, numbers))
                cost.requests += len(numbers)
            cost.cpu_seconds += used

    def load(self, port: int, kind: str, seconds: int) -> Load:
        script = self.folder / "load.lua"
        values = {"kind": kind, "count": len(self.bodies[kind]), "host": self.host}
        script.write_text(_SCRIPT % values)
        command = ["wrk", "-t1", f"-c{LOAD_CLIENTS}", f"-d{seconds}", "--timeout=30", "-s", script]
        output = subprocess.check_output([*command, f"http://127.0.0.1:{port}"])
        requests, micros, p50, p99 = json.loads(output.splitlines()[-1])
        return Load(requests / micros * 1e6, p50 / 1e3, p99 / 1e3)


@contextmanager
def serving_site(data: Path, folder: Path) -> Iterator[Site]:
    pages = [page.html for page in load_pages(data)]
    bodies = {
        "page": pages,
        "gzip": [gzip.compress(html, 6) for html in pages],
        "image": [random.Random(0).randbytes(IMAGE_BYTES)] * len(pages),
    }
    for kind, each in bodies.items():
        for number, body in enumerate(each):
            (folder / f"{kind}-{number}").write_bytes(body)
    html_type = "default_type 'text/html; charset=utf-8';"
    kinds = {
        "page": html_type,
        "gzip": f"{html_type} add_header Content-Encoding gzip;",
        "image": "default_type image/jpeg;",
    }
    locations = "".join(
        rf"location ~ ^/{kind}/(\d+)/ {{ {rules} try_files /{kind}-$1 =404; }}"
        for kind, rules in kinds.items()
    )
    with nginx(
        folder, f"listen 127.0.0.2:PORT; listen 127.0.0.1:PORT; root {folder}; {locations}"
    ) as port:
        yield Site(folder, f"127.0.0.2:{port}", bodies)

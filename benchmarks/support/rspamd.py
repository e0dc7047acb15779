"""Debian's rspamd with Redis, set up to filter by content alone: every look-up is off."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks.support.data import Mail
from harness import measure
from harness.isolation import require_isolation
from harness.programs import wait_for_port

MILTER_PORT = 11332
SCAN_PORT = 11333
_LEARN_PORT = 11334
_REDIS_PORT = 6379

_NETWORK_MODULES = """rbl surbl fuzzy_check spf dkim dkim_signing dmarc arc asn bimi hfilter
mx_check greylist rspamd_update url_redirector reputation ratelimit replies neural history_redis
dcc p0f whitelist multimap antivirus external_services gpt contextal known_senders"""

_SETTINGS = {f"local.d/{name}.conf": "enabled = false;" for name in _NETWORK_MODULES.split()} | {
    "local.d/phishing.conf": "openphish_enabled = false; phishtank_enabled = false;",
    "local.d/redis.conf": f'servers = "127.0.0.1:{_REDIS_PORT}";',
    "local.d/worker-normal.inc": "count = 1;",
    "local.d/logging.inc": 'level = "error";',
    "override.d/options.inc": 'filters = "chartable,regexp";\n'
    'dns { nameserver = ["127.0.0.1"]; timeout = 0.01s; retransmits = 1; }',
}

# Without Learn-Type it skips most training mail; without Hostname it tries reverse DNS.
_HEADERS = {"Learn-Type": "bulk", "Pass": "all", "Hostname": "mx.example.net"}


@dataclass(frozen=True)
class Rspamd:
    pids: tuple[int, ...]

    def scan(self, raw: bytes) -> dict[str, Any]:
        """Its reply, with `score`, `action` and `symbols`."""
        reply: dict[str, Any] = json.loads(_post(SCAN_PORT, "/checkv2", raw))
        return reply

    def cpu_seconds(self) -> float:
        return sum(map(measure.cpu_seconds, self.pids))

    def pss_megabytes(self) -> float:
        return sum(map(measure.pss_megabytes, self.pids))


@contextmanager
def running_rspamd(training: Iterable[Mail] = ()) -> Iterator[Rspamd]:
    """Started, trained and idle. Its Bayes filter is silent below 200 messages of each class."""
    require_isolation()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = ["redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", str(folder)]
        redis_pid = stack.enter_context(_running(redis, _REDIS_PORT))
        rspamd_pid = stack.enter_context(_running(_configure(folder), SCAN_PORT))
        measure.wait_until_idle(rspamd_pid)  # It compiles its patterns at the first start.
        for mail in training:
            _post(_LEARN_PORT, "/learnham" if mail.label == "ham" else "/learnspam", mail.raw)
        yield Rspamd((rspamd_pid, redis_pid))


def _configure(folder: Path) -> list[str]:
    """Write a private copy of the configuration, and return the command that uses it."""
    conf = shutil.copytree("/etc/rspamd", folder / "conf")
    for name, text in _SETTINGS.items():
        (conf / name).write_text(text + "\n")
    for name in ("phishing", "mime_types", "mid"):
        module = conf / "modules.d" / f"{name}.conf"
        module.write_text(re.sub(r'(?m)^\s*"https?://.*\n', "", module.read_text()))
    places = dict.fromkeys(("CONFDIR", "LOCAL_CONFDIR"), conf)
    places |= dict.fromkeys(("DBDIR", "RUNDIR", "LOGDIR"), folder)
    shutil.chown(folder, "_rspamd", "_rspamd")
    command = ["rspamd", "-f", "-u", "_rspamd", "-g", "_rspamd", "-c", str(conf / "rspamd.conf")]
    return command + [f"--var={name}={place}" for name, place in places.items()]


@contextmanager
def _running(command: list[str], port: int) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port)
            yield process.pid
        finally:
            process.terminate()


def _post(port: int, path: str, raw: bytes) -> bytes:
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("POST", path, raw, _HEADERS)
        return connection.getresponse().read()

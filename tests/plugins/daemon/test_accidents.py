"""What operators and crowds do to a running daemon."""

import os
import signal
import sys
from contextlib import ExitStack

import httpx
import psutil
import pytest

from harness.command import Daemon, run
from harness.mail.client import send
from harness.programs import PATIENCE, wait_until
from harness.samples import SPAM
from harness.web.origin import Origin, connect, whole
from rubricator.plugins.daemon.frontends import FRONT_ENDS

POLICY = """\
lists: {bad: bad.txt}
rules:
  - {when: {list: bad}, action: block}
  - {when: {topics: spam}, action: quarantine}
"""


@pytest.fixture(scope="module")
def site():
    with Origin() as origin:
        yield origin


class Running:
    def __init__(self, daemon, folder, site):
        self.daemon, self.folder, self.site = daemon, folder, site
        self.page = site.script(whole(b"Hello")).url

    def ask(self, method, path, **more):
        token = (self.folder / "console-token").read_text().strip()
        return httpx.request(
            method,
            f"http://127.0.0.1:{self.daemon.port('console')}{path}",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=PATIENCE,
            **more,
        )

    def health(self):
        return self.ask("GET", "/healthz").json()["status"]

    def status(self, url=""):
        proxy = f"http://127.0.0.1:{self.daemon.port('proxy')}"
        return httpx.get(url or self.page, proxy=proxy, verify=False, timeout=PATIENCE).status_code


@pytest.fixture
def running(tmp_path, site):
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "bad.txt").write_text("127.0.0.0/24\n")
    flags = [f"--{name}=127.0.0.1:0" for name in FRONT_ENDS]
    with Daemon("serve", "--state", tmp_path, *flags) as daemon:
        yield Running(daemon, tmp_path, site)
    assert "Traceback" not in daemon.output


def test_a_failed_download_waits_for_a_word_and_a_save_does_not(running, tmp_path):
    (tmp_path / "bad.txt").write_text("Forbidden")
    wait_until(lambda: running.health() == "degraded")
    os.kill(running.daemon.workers()[0], signal.SIGKILL)
    wait_until(lambda: "restarting" in running.daemon.output)

    assert running.status() == 403
    (change,) = running.ask("GET", "/api/held-back").json()["changes"]
    assert f"/held-back/{change['key']}/confirm" in running.ask("GET", "/log").text
    assert f"rubricator confirm {change['key']}" in run("doctor", "--state", tmp_path).stdout

    done = running.ask("POST", f"/api/held-back/{change['key']}/confirm").json()["done"]
    assert "bad.txt" in done
    wait_until(lambda: running.status() == 200)

    version = running.ask("GET", "/api/policy").json()["version"]
    running.ask("POST", "/api/policy", json={"text": "default: allow", "version": version})
    wait_until(lambda: f"Reloaded {tmp_path}/policy.yaml" in running.daemon.output)
    assert running.health() == "ok"


def test_mail_is_deferred_once_the_database_is_deleted(running, tmp_path):
    assert send(running.daemon.port("smtp"), SPAM).code == 250

    for file in tmp_path.glob("rubricator.sqlite*"):
        file.unlink()

    wait_until(lambda: running.health() == "degraded")
    assert send(running.daemon.port("smtp"), SPAM).code == 451
    assert running.status() == 403


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limit")
def test_more_clients_than_descriptors_stop_neither_service_nor_reloads(running, tmp_path):
    daemon = running.daemon
    psutil.Process(daemon.workers()[0]).rlimit(psutil.RLIMIT_NOFILE, (256, 256))
    before = daemon.output
    with ExitStack() as crowd:
        for name in FRONT_ENDS:
            for _ in range(67):
                crowd.enter_context(connect(daemon.port(name)))
        (tmp_path / "bad.txt").write_text("other.example\n")

        wait_until(lambda: running.status() == 200)
        assert send(daemon.port("smtp"), SPAM).code == 250
        assert running.health() == "ok"

    said = [line for line in daemon.output[len(before) :].splitlines() if "Reloaded" not in line]
    assert len(said) == 1
    assert "open files" in said[0]


def test_a_token_in_a_path_is_nowhere_in_the_state_folder(running, tmp_path):
    token = "5f4dcc3b5aa765d61d8327deb882cf99"

    running.status(f"{running.site.base}/reset/{token}/")

    assert "/reset/*/" in running.ask("GET", "/api/log").text
    assert not any(token.encode() in f.read_bytes() for f in tmp_path.glob("rubricator.sqlite*"))

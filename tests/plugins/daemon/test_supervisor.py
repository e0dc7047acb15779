import os
import re
import signal
import smtplib
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from harness.command import Daemon
from harness.programs import PATIENCE, port_is_open, wait_until
from harness.samples import HAM

#: Logs who reads or writes each of numba's cache files, of which there is one per signature.
LOG_CACHED_CODE = r"""
import os, re, sys

log = os.open(os.environ["OPENED"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)

def note(event, arguments):
    if event == "open" and (code := re.search(r"[^/]+\.nbc", str(arguments[0]))):
        os.write(log, f"{os.getpid()} {code[0]}\n".encode())

sys.addaudithook(note)
"""


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture(scope="module")
def daemon(state):
    with Daemon("smtp", "--listen", "127.0.0.1:0", "--state", state, "--workers", 2) as daemon:
        yield daemon


def client(daemon):
    return smtplib.SMTP("127.0.0.1", daemon.port("smtp"), "client.example", timeout=PATIENCE)


def test_connections_spread_over_the_workers(daemon):
    with ExitStack() as clients:
        for _ in range(60):
            clients.enter_context(client(daemon))
        for worker in daemon.workers():
            connections = psutil.Process(worker).net_connections()
            assert sum(each.status == "ESTABLISHED" for each in connections) >= 10


def test_mail_worker_loads_neither_the_proxy_nor_training_libraries(daemon):
    loaded = Path(f"/proc/{daemon.workers()[0]}/maps").read_text()
    assert "numpy" in loaded
    assert not re.search(r"mitmproxy|sklearn|scipy/linalg|matplotlib", loaded)


def test_first_start_keeps_the_compiler_out_of_the_daemons_memory(tmp_path):
    # The first process to look for a function's cached code is the one that would compile it.
    (tmp_path / "sitecustomize.py").write_text(LOG_CACHED_CODE)
    log = tmp_path / "opened"
    environment = {"PYTHONPATH": tmp_path, "OPENED": log}
    with Daemon("smtp", "--listen", "127.0.0.1:0", "--state", tmp_path, env=environment) as daemon:
        resident = {each.path: each.rss for each in psutil.Process(daemon.pid).memory_maps()}
        lasting = {daemon.pid, *daemon.workers()}

    first_user = {}
    for pid, code in (line.split() for line in log.read_text().splitlines()):
        first_user.setdefault(code, int(pid))
    assert len(first_user) > 10
    assert [code for code, pid in first_user.items() if pid in lasting] == []
    assert not any("scipy/linalg" in path for path in resident)


def test_the_compilers_library_is_unmapped_once_the_code_is_loaded(daemon):
    mapped = psutil.Process(daemon.pid).memory_maps()
    [llvm] = [each for each in mapped if "libllvmlite" in each.path]
    assert llvm.rss < 30e6 < llvm.size


def test_open_file_limit_is_as_high_as_allowed(daemon):
    soft, hard = psutil.Process(daemon.workers()[0]).rlimit(psutil.RLIMIT_NOFILE)
    assert soft == hard


def test_killed_workers_are_replaced_ever_more_slowly_and_no_client_is_refused(daemon, state):
    for _ in range(3):
        wait_until(lambda: len(daemon.workers()) == 2)
        killed = daemon.workers()
        for worker in killed:
            os.kill(worker, signal.SIGKILL)
        wait_until(lambda killed=killed: not set(killed) & set(daemon.workers()))
    with client(daemon) as smtp:
        smtp.sendmail("a@example.com", "b@example.org", HAM)

    assert len(list((state / "Maildir/new").iterdir())) == 1
    pauses = re.findall(r"worker 0 ended with signal 9; restarting it in (\S+) s", daemon.output)
    assert float(pauses[-1]) > float(pauses[0])


def test_workers_end_with_a_killed_parent(tmp_path):
    with Daemon("smtp", "--listen", "127.0.0.1:0", "--state", tmp_path, "--workers", 2) as daemon:
        port = daemon.port("smtp")
        daemon.process.kill()
        assert wait_until(lambda: not port_is_open(port), "the workers to close their port")


def test_sigterm_closes_the_port_and_finishes_the_message_in_hand(tmp_path):
    with Daemon("smtp", "--listen", "127.0.0.1:0", "--state", tmp_path) as daemon:
        smtp = client(daemon)
        smtp.ehlo()
        smtp.mail("a@example.com")
        smtp.rcpt("b@example.org")
        smtp.docmd("DATA")
        smtp.send(HAM[:100])
        daemon.process.terminate()
        wait_until(lambda: not port_is_open(daemon.port("smtp")), "the port to close")
        smtp.send(HAM[100:] + b".\r\n")

        assert smtp.getreply()[0] == 250
        smtp.close()
        assert daemon.process.wait(PATIENCE) == 0
    [delivered] = (tmp_path / "Maildir/new").iterdir()
    assert b"Thursday works for me" in delivered.read_bytes()
    assert "Traceback" not in daemon.output

"""Other people's programs, and waiting for them."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

#: Generous, since it is spent only when something is wrong.
PATIENCE = 120


def require(program):
    """The program's path. Without it the test is skipped, which fails in CI."""
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ["PATH"], "/usr/local/sbin", "/usr/sbin", "/sbin", *map(str, postgres)]
    return shutil.which(program, path=os.pathsep.join(folders)) or pytest.skip(
        f"needs {program}, which .ci/run installs from Debian"
    )


def require_root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.05)
    return value


def port_is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for_port(port, timeout=PATIENCE):
    wait_until(lambda: port_is_open(port), f"port {port}", timeout)


@contextmanager
def running(command, port, **options):
    process = subprocess.Popen([*map(str, command)], stdin=subprocess.DEVNULL, **options)
    try:
        wait_until(lambda: process.poll() is not None or port_is_open(port), f"port {port}")
        assert process.poll() is None, f"{command[0]} did not start"
        yield process
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE)
        finally:
            process.kill()

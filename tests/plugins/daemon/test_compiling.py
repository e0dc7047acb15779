import os
import pty
import signal
import subprocess
import sys

import pytest

from harness.command import COMMAND
from rubricator.plugins.daemon.compiling import NOTICE

LOOPS = """
from rubricator.classifier.compiled import compiled
from rubricator.plugins.daemon.compiling import announce_compiling

@compiled
def double(number):
    return 2 * number

announce_compiling(print)
double(1), double(1.5)
"""


@pytest.fixture
def empty_cache(tmp_path):
    return os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}


def test_compiling_is_announced_once_and_not_when_cached(tmp_path, empty_cache):
    script = tmp_path / "loops.py"
    script.write_text(LOOPS)
    command = [sys.executable, script]

    outputs = [subprocess.check_output(command, env=empty_cache, text=True) for _ in range(2)]

    assert outputs == [NOTICE + "\n", ""]


@pytest.mark.parametrize("arguments", ["smtp --listen 127.0.0.1:0", "classify www.example.org"])
def test_a_first_run_starts_by_saying_why_it_is_slow(arguments, empty_cache):
    screen, terminal = pty.openpty()
    command = [COMMAND, *arguments.split()]
    process = subprocess.Popen(
        command, env=empty_cache, stdout=terminal, stderr=terminal, start_new_session=True
    )
    os.close(terminal)
    try:
        with os.fdopen(screen) as lines:
            assert NOTICE in lines.readline()
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

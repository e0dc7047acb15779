"""CPU time and memory of a process with all its descendants, and percentiles."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil


def _tree(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    """User and system time so far, that of ended children included. It ticks every 10 ms."""
    total = 0.0
    for process in _tree(pid):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def pss_megabytes(pid: int) -> float:
    """Proportional set size: a page that several processes share is split among them."""
    total = 0
    for process in _tree(pid):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def wait_until_idle(pid: int, timeout: int = 300) -> None:
    """Return after the first second in which the processes used next to no CPU."""
    for _ in range(timeout):
        before = cpu_seconds(pid)
        time.sleep(1)
        if cpu_seconds(pid) - before < 0.03:
            return
    raise TimeoutError(f"process {pid} is still busy after {timeout} s")


def percentile(values: Sequence[float], percent: float) -> float:
    """By nearest rank, so it is a value that was really seen."""
    return sorted(values)[max(math.ceil(len(values) * percent / 100) - 1, 0)]

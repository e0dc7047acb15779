"""Timing calls in this process."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from harness.measure import percentile

COLUMNS = ("CPU ms", "a second", "p50 ms", "p99 ms")


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the data folder")
    folder: Path = parser.parse_args().data
    return folder


def compare(
    functions: dict[str, Callable[[Any], object]], items: Sequence[Any], rounds: int = 7
) -> dict[str, list[float]]:
    """`COLUMNS` for each function's best round. They take turns, so that noise falls on all."""
    best: dict[str, list[float]] = {}
    for _ in range(rounds):
        for name, function in functions.items():
            figures = time_each(function, items)
            best[name] = min(best.get(name, figures), figures)
    return best


def time_each(function: Callable[[Any], object], items: Sequence[Any]) -> list[float]:
    latencies = []
    cpu = time.process_time()
    for item in items:
        start = time.perf_counter()
        function(item)
        latencies.append((time.perf_counter() - start) * 1000)
    cpu = (time.process_time() - cpu) * 1000 / len(items)
    rate = 1000 * len(items) / sum(latencies)
    return [cpu, rate, percentile(latencies, 50), percentile(latencies, 99)]

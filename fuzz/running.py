"""Running atheris for a bounded time. Arguments after the target's name go to libFuzzer."""

import sys
import tempfile
from collections.abc import Callable, Iterable

import atheris

_DEFAULTS = ["-max_total_time=60", "-max_len=1024", "-timeout=10"]


def fuzz(check: Callable[[bytes], None], words: Iterable[str]) -> None:
    with tempfile.NamedTemporaryFile("w") as dictionary:
        for word in words:
            print('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"', file=dictionary)
        dictionary.flush()
        atheris.Setup([sys.argv[0], f"-dict={dictionary.name}", *_DEFAULTS, *sys.argv[2:]], check)
        atheris.Fuzz()

"""Keeps what a daemon has finished with out of its memory."""

import ctypes
import mmap
import multiprocessing
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# A read-only mapping in /proc/self/smaps, and how much of it differs from its file.
_COMPILER_MAPPING = re.compile(
    rb"^(\w+)-(\w+) r-[-x]p [^\n]*/libllvmlite\.so\n.*?^Anonymous: +(\d+)", re.M | re.S
)

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def give_back_large_blocks() -> None:
    """Fix glibc's thresholds. After one large message it would raise them, and keep 170 MB."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        mallopt(_M_TRIM_THRESHOLD, 4 << 20)


def run_in_child(*steps: Callable[[], object]) -> None:
    """Run steps in a short-lived process, so that the real run finds their results on disk.

    Compiling and migrating take about 100 MB, which a process never gives back.
    """

    def quietly() -> None:
        with suppress(Exception, KeyboardInterrupt):  # The real run meets the same, and reports it.
            for step in steps:
                step()

    process = multiprocessing.get_context("fork").Process(target=quietly, daemon=True)
    process.start()
    process.join()


def unmap_compiler() -> None:
    """Unmap the 70 MB of LLVM that loading compiled code touched. Using it again maps it back."""
    with suppress(OSError):  # Only Linux has this file.
        for start, end, changed in _COMPILER_MAPPING.findall(Path("/proc/self/smaps").read_bytes()):
            if int(changed) == 0:
                address, size = int(start, 16), int(end, 16) - int(start, 16)
                ctypes.CDLL(None).madvise(
                    ctypes.c_void_p(address), ctypes.c_size_t(size), mmap.MADV_DONTNEED
                )

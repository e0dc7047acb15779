"""The state folder: log, quarantine, corrections, CA and token, for our user's eyes only."""

import fcntl
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address

PRIVATE = 0o700
DATABASE_FILE = "rubricator.sqlite"
#: A running daemon locks one byte of this empty file for each of its addresses.
_CLAIMS = "listening.lock"


def default_state() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "rubricator"


def make_state(folder: Path) -> Path:
    """Create the folder, or close an existing one to other users."""
    try:
        folder.mkdir(PRIVATE, parents=True, exist_ok=True)
        mode = folder.stat().st_mode
        if mode & stat.S_ISVTX:
            # Closing /tmp to other users would break the machine.
            raise RubricatorError(
                f"{folder} is shared by all users. Give --state a folder of its own."
            )
        if stat.S_IMODE(mode) != PRIVATE:
            folder.chmod(PRIVATE)
    except OSError as error:
        raise RubricatorError(
            f"cannot keep state in {folder}: {error.strerror}. "
            "Give --state a folder that this user owns or may create."
        ) from error
    return folder


@contextmanager
def claiming(folder: Path, addresses: Iterable[Address]) -> Iterator[None]:
    """Let `is_claimed` tell our ports from other programs'. A crash leaves no claim behind."""
    with (folder / _CLAIMS).open("a+b") as file:
        for address in addresses:
            fcntl.lockf(file, fcntl.LOCK_SH, 1, _byte_of(address))
        yield


def is_claimed(folder: Path, address: Address) -> bool:
    try:
        with (folder / _CLAIMS).open("r+b") as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _byte_of(address))
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _byte_of(address: Address) -> int:
    return zlib.crc32(str(address).encode())

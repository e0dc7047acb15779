"""The state folder: log, quarantine, corrections, CA and token, for our user's eyes only."""

import os
import stat
from pathlib import Path

from rubricator.classifier.errors import RubricatorError

PRIVATE = 0o700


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

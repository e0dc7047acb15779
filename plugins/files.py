"""Replacing a file so that readers see the old content or the new, never a part."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def replace_file(path: Path, content: bytes, last_check: Callable[[], None] | None = None) -> None:
    """A new file is private. One that exists keeps its mode, its owner and the links to it."""
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            shutil.copymode(path, draft)
            before = path.stat()
            # Only root may give a file away, but any member of a group may give it to that group.
            with suppress(PermissionError):
                os.chown(draft, -1, before.st_gid)
                os.chown(draft, before.st_uid, -1)
        if last_check:
            last_check()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

"""The policy file as the console edits it. No save overwrites a version its author never saw."""

import codecs
import fcntl
import hashlib
import os
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.files import replace_file
from rubricator.plugins.store.errors import ConflictError
from rubricator.policies.loading import read_policy_text


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class EditedPolicy:
    def __init__(self, path: Path, in_force: str) -> None:
        self.path = path
        self._in_force = in_force

    def read(self) -> str:
        """Until the first save there is no file, and the text is that of the built-in policy."""
        return read_policy_text(self.path) if self.path.exists() else self._in_force

    def save(self, text: str, version: str) -> None:
        """Write `text`, with the file's own line ends, if the file is still at `version`."""
        try:
            folder = os.open(self.path.resolve().parent, os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                self._save(text, version)
            finally:
                os.close(folder)
        except OSError as error:
            raise RubricatorError(
                f"Cannot save {self.path}: {error.strerror}. "
                "The filter's user must be able to write to that file and its folder."
            ) from error

    def _save(self, text: str, version: str) -> None:
        # Text editors ignore our lock, so this comes just before the rename.
        def require_unchanged() -> None:
            if version_of(self.read()) != version:
                raise ConflictError("Someone else has changed the policy since you opened it.")

        old = b""
        if self.path.exists():
            # Opened for writing, since a rename would replace even a read-only file.
            with self.path.open("r+b") as file:
                old = file.read()
        text = text.replace("\r\n", "\n").replace("\n", "\r\n" if b"\r\n" in old else "\n")
        encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
        replace_file(self.path, text.encode(encoding), require_unchanged)

"""A small file that an administrator edits while the proxy runs."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from rubricator.classifier.errors import RubricatorError
from rubricator.policies.lists import stamp

log = logging.getLogger(__name__)

Content = TypeVar("Content")

CHECK_SECONDS = 1.0


class EditedFile(Generic[Content]):
    """A bad file is an error at the start. A bad edit is logged, and the old content stays."""

    def __init__(self, path: Path, read: Callable[[Path], Content]) -> None:
        self._path = path
        self._read = read
        self._next_check = 0.0
        self._stamp = stamp(path)
        self._content = read(path)

    @property
    def content(self) -> Content:
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + CHECK_SECONDS
            self._refresh()
        return self._content

    def _refresh(self) -> None:
        if (current := stamp(self._path)) != self._stamp:
            self._stamp = current
            try:
                self._content = self._read(self._path)
            except (OSError, RubricatorError) as error:
                log.warning("The edit is not in force: %s", error)

"""Copies of the policy and the lists that were last accepted, kept in the state folder.

They stand in for a file that is broken or held back, also in a worker or a daemon that starts
later. Each list's copy is named after its version and never changes.
"""

import fcntl
import json
import logging
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from rubricator.plugins.files import replace_file
from rubricator.plugins.held_back import digest, file_version
from rubricator.policies.list_files import files_of

logger = logging.getLogger(__name__)

_INDEX, _LOCK = "index.json", "lock"


@dataclass(frozen=True)
class AcceptedList:
    version: str
    entries: int
    bare_words: int


@dataclass(frozen=True)
class Accepted:
    #: Empty while the built-in policy is in force.
    text: str = ""
    #: By absolute path.
    lists: Mapping[str, AcceptedList] = field(default_factory=dict)


class AcceptedCopies:
    def __init__(self, state: Path, policy: Path) -> None:
        self._folder = state / "accepted" / digest(str(policy.absolute()))
        #: What a full disk kept us from writing.
        self._unsaved: Accepted | None = None

    def read(self) -> Accepted:
        if self._unsaved:
            return self._unsaved
        with suppress(FileNotFoundError, ValueError, TypeError, KeyError):
            index = json.loads((self._folder / _INDEX).read_bytes())
            lists = {path: AcceptedList(**facts) for path, facts in index["lists"].items()}
            return Accepted(index["text"], lists)
        return Accepted()

    def copy_of(self, source: Path, version: str) -> Path:
        return self._folder / version / source.name

    def keep(self, accepted: Accepted) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / _LOCK).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._save(accepted)
        except (OSError, ValueError) as error:
            logger.warning("No copy of the policy and its lists could be kept: %s", error)
            self._unsaved = accepted

    def _save(self, accepted: Accepted) -> None:
        for path, listed in accepted.lists.items():
            if not (self._folder / listed.version).exists() and not self._copy(Path(path), listed):
                return  # It has changed since it was read, so another reload follows.
        self._unsaved = None
        if accepted != self.read():
            replace_file(self._folder / _INDEX, json.dumps(asdict(accepted)).encode())
        wanted = {_INDEX, _LOCK, *(listed.version for listed in accepted.lists.values())}
        for old in self._folder.iterdir():
            if old.name not in wanted:
                shutil.rmtree(old, ignore_errors=True)

    def _copy(self, source: Path, listed: AcceptedList) -> bool:
        draft = self._folder / "draft"
        try:
            into = draft / source.name if source.is_dir() else draft
            into.mkdir(parents=True, exist_ok=True)
            for file in files_of(source):
                shutil.copyfile(file, into / file.name)
            if unchanged := file_version(source) == listed.version:
                draft.rename(self._folder / listed.version)
            return unchanged
        finally:
            shutil.rmtree(draft, ignore_errors=True)

"""Changes that look like accidents, and wait for a person's word.

Each is a small file in the state folder. So it outlasts a restart, and all workers, the console
and the commands see the same. Confirming only leaves a mark: whoever held it back carries it out.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.files import replace_file
from rubricator.policies.lists import stamp


class NotHeldBackError(RubricatorError):
    pass


@dataclass(frozen=True)
class HeldChange:
    #: "reload" or "expiry".
    kind: str
    #: A file's absolute path, or what would expire. Each has one change at most.
    subject: str
    #: Tells this change from a later one of the same subject.
    version: str
    #: What confirming does.
    effect: str = ""
    #: What to do if it was not meant.
    advice: str = ""

    @property
    def key(self) -> str:
        return digest(self.subject, self.version)[:8]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def file_version(path: Path) -> str:
    return digest(stamp(path.absolute()))


class HeldBack:
    def __init__(self, state: Path) -> None:
        self.folder = state / "held-back"

    def get(self, subject: str) -> HeldChange | None:
        return _read(self._file(subject, ".json"))

    def hold(self, change: HeldChange) -> None:
        if self.get(change.subject) != change:
            self._write(change.subject, ".json", json.dumps(asdict(change)))

    def drop(self, subject: str) -> None:
        self._file(subject, ".json").unlink(missing_ok=True)

    def is_confirmed(self, change: HeldChange) -> bool:
        with suppress(FileNotFoundError):
            return self._file(change.subject, ".confirmed").read_text() == change.key
        return False

    def waiting(self) -> list[HeldChange]:
        return [change for change in self._current() if not self.is_confirmed(change)]

    def confirm(self, key: str) -> HeldChange:
        """Confirming twice does no more than once."""
        for change in self._current():
            if change.key == key.strip().lower():
                if not self.is_confirmed(change):
                    self._write(change.subject, ".confirmed", change.key)
                return change
        raise NotHeldBackError(
            f"Nothing waits under the key {key!r}. It is done, was mended, or has changed again."
        )

    def confirm_file(self, path: Path) -> None:
        """Vouch for a file as it is now, whether or not a worker has seen it yet."""
        change = HeldChange("reload", str(path.absolute()), file_version(path))
        self._write(change.subject, ".confirmed", change.key)

    def confirmations(self) -> object:
        """Changes with each confirmation."""
        return [stamp(file) for file in sorted(self.folder.glob("*.confirmed"))]

    def _current(self) -> list[HeldChange]:
        changes = filter(None, map(_read, sorted(self.folder.glob("*.json"))))
        return [
            change
            for change in changes
            if change.kind != "reload" or change.version == file_version(Path(change.subject))
        ]

    def _file(self, subject: str, suffix: str) -> Path:
        return self.folder / (digest(subject) + suffix)

    def _write(self, subject: str, suffix: str, text: str) -> None:
        self.folder.mkdir(exist_ok=True)
        replace_file(self._file(subject, suffix), text.encode())


def _read(file: Path) -> HeldChange | None:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return HeldChange(**json.loads(file.read_bytes()))
    return None

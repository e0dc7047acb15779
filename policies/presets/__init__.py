"""Commented policies to start from. The one named `default` is in force when none is given."""

from pathlib import Path

_FOLDER = Path(__file__).parent

PRESETS = ("default", "school", "office", "family", "mail-server")
NEVER_DECRYPT = _FOLDER / "never-decrypt.yaml"


def preset_text(name: str) -> str:
    text = (_FOLDER / f"{name}.yaml").read_text(encoding="utf-8")
    if name == "mail-server":
        return text
    return f"{text}\n{NEVER_DECRYPT.read_text(encoding='utf-8')}"

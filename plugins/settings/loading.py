"""A flag beats the environment, which beats the settings file, which beats the default.

The field `relay` of the section `smtp` is the variable RUBRICATOR_SMTP_RELAY and the key `relay`
under `smtp:`. Names are checked at once, but a section's values only when it is built, so that a
command pays only for the sections that it uses.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.settings.common import Settings, StoreOptions
from rubricator.plugins.settings.mail import MilterOptions, SmtpOptions, SpamdOptions
from rubricator.plugins.settings.values import Options
from rubricator.plugins.settings.web import ConsoleOptions, IcapOptions, ProxyOptions
from rubricator.policies.errors import unknown
from rubricator.policies.yaml_tree import Node, read_text, read_tree

Built = TypeVar("Built", bound=Options)

SECTIONS: dict[str, type[Options]] = {
    options.section: options
    for options in (
        *(Settings, StoreOptions),
        *(ProxyOptions, IcapOptions, ConsoleOptions),
        *(SmtpOptions, MilterOptions, SpamdOptions),
    )
}
PREFIX = "RUBRICATOR_"
FORMAT_VERSION = "1"
#: Room for some ten thousand domains.
MAX_FILE_BYTES = 1 << 20

_CONFIG = f"{PREFIX}CONFIG"
#: Marks of a URL or a login. A slip can put one in any setting, so errors repeat no such value.
_MAY_HOLD_PASSWORD = re.compile("[@=]|://")
_QUOTED = re.compile("['\"].*['\"]")


@dataclass(frozen=True, repr=False)
class RawValue:
    """One setting as the user wrote it."""

    value: object
    #: Where it stands, for errors.
    origin: str
    #: Where its relative paths start.
    folder: Path = Path()

    @property
    def unwrapped(self) -> object:
        """A list of one stands for its item."""
        if isinstance(self.value, list) and len(self.value) == 1:
            return self.value[0]
        return self.value


#: By section and field.
RawSettings = dict[tuple[str, str], RawValue]


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """The common settings. A flag of None was not given."""
    raw = {("", name): from_flag(name, value) for name, value in flags.items() if value is not None}
    return build(Settings, gather(config, raw))


def from_flag(name: str, value: object) -> RawValue:
    return RawValue(value, f"--{name.replace('_', '-')}")


def variable_name(section: str, name: str) -> str:
    return PREFIX + (f"{section}_{name}" if section else name).upper()


def gather(config: Path | None, flags: RawSettings) -> RawSettings:
    named = config or os.environ.get(_CONFIG)
    return (_read_file(Path(named)) if named else {}) | dict(_read_environment()) | flags


def build(options: type[Built], settings: RawSettings) -> Built:
    ours = {name: raw for (section, name), raw in settings.items() if section == options.section}
    try:
        return options.model_validate(
            {name: raw.unwrapped for name, raw in ours.items()},
            context={name: raw.folder for name, raw in ours.items()},
        )
    except ValidationError as error:
        fault = error.errors()[0]
    raw, text = ours[str(fault["loc"][0])], str(fault.get("ctx", {}).get("error", fault["msg"]))
    if _MAY_HOLD_PASSWORD.search(str(raw.value)):
        text = _QUOTED.sub("(not shown)", text)
    raise RubricatorError(f"{raw.origin}: {text}")


def _read_environment() -> Iterator[tuple[tuple[str, str], RawValue]]:
    known = {
        variable_name(section, name): (section, name)
        for section, options in SECTIONS.items()
        for name in options.model_fields
    }
    for name, text in os.environ.items():
        if name.startswith(PREFIX) and text and name != _CONFIG:
            if name not in known:
                raise RubricatorError(unknown("variable", name, [*known, _CONFIG]))
            yield known[name], RawValue(text, name)


def _read_file(path: Path) -> RawSettings:
    too_large = f"a settings file may hold at most {MAX_FILE_BYTES:,} bytes."
    root = read_tree(read_text(path, MAX_FILE_BYTES, too_large), str(path), MAX_FILE_BYTES)
    return _read_section(path, "", root)


def _read_section(path: Path, section: str, node: Node) -> RawSettings:
    if not isinstance(node.value, dict | None):
        raise RubricatorError(f"{path}:{node.line}: expected lines of `name: value` here.")
    fields = SECTIONS[section].model_fields
    known = [*fields] if section else [*fields, *filter(None, SECTIONS), "version"]
    settings: RawSettings = {}
    seen = set()
    for key, child in node.children.items():
        name, place = str(key).replace("-", "_"), f"{path}:{child.line}"
        if name not in known:
            raise RubricatorError(f"{place}: {_unknown_key(name, section, known)}")
        if name in seen:
            raise RubricatorError(f"{place}: {name!r} is set twice. Remove one.")
        seen.add(name)
        if child.value is None:
            continue
        raw = RawValue(child.value, f"{place}: {name}", path.parent)
        if name in fields:
            settings[section, name] = raw
        elif name == "version":
            if child.value != FORMAT_VERSION:
                raise RubricatorError(f"{place}: this release reads version {FORMAT_VERSION}.")
        elif isinstance(child.value, str) and "listen" in SECTIONS[name].model_fields:
            settings[name, "listen"] = raw
        else:
            settings |= _read_section(path, name, child)
    return settings


def _unknown_key(key: str, section: str, known: list[str]) -> str:
    name = re.split(r"[:=@\s]", key)[0]  # The rest is a value, and may be a password.
    if name != key:
        return f"unknown key that starts with {name!r}. Write `name: value`, with a space."
    homes = [title for title, options in SECTIONS.items() if title and name in options.model_fields]
    if homes and not section:
        return f"unknown key {name!r} at the top. Put it under `{'` or `'.join(homes)}`."
    return unknown("key", name, known)

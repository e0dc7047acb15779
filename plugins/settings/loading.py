"""Settings: a flag beats the environment, which beats the settings file, which beats the default.

A dataclass declares them. Its field `relay`, in the section `smtp`, is the variable
RUBRICATOR_SMTP_RELAY and the key `relay` under `smtp:`. Common settings have the section "".
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import yaml

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.settings.values import convert
from rubricator.plugins.state import default_state
from rubricator.plugins.store.options import StoreOptions

Options = TypeVar("Options")

PREFIX = "RUBRICATOR_"
FORMAT_VERSION = "1"
SECTIONS = (*FRONT_ENDS, "store")
#: Far above any machine's cores; it stops a slip of the finger from exhausting memory.
MAX_WORKERS = 512
#: Room for some ten thousand domains.
MAX_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class Settings:
    """What all front ends have in common."""

    policy: Path | None = field(
        default=None, metadata={"help": "The policy file. Without it, the built-in default."}
    )
    model: Path | None = field(
        default=None, metadata={"help": "The model folder. Without it, the shipped model."}
    )
    state: Path = field(
        default_factory=default_state,
        metadata={"help": "The folder for log, quarantine and CA (~/.local/state/rubricator)."},
    )
    database: str | None = field(
        default=None,
        metadata={
            "help": "A postgresql:// URL, to share log, quarantine and corrections among nodes.",
            "secret": True,
        },
    )
    workers: int = field(default=1, metadata={"help": "Worker processes; one for each core."})

    def __post_init__(self) -> None:
        if not 1 <= self.workers <= MAX_WORKERS:
            raise RubricatorError(f"workers must be from 1 to {MAX_WORKERS}, not {self.workers}.")


@dataclass(frozen=True)
class Given:
    """One setting as the user wrote it."""

    texts: list[str]
    #: Where it stands, for errors.
    origin: str
    #: Where its relative paths start.
    folder: Path = Path()


#: By section and field.
Sources = dict[tuple[str, str], Given]


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """The common settings. A flag of None was not given."""
    given = {
        ("", name): from_flag(name, value) for name, value in flags.items() if value is not None
    }
    return build(Settings, "", gather(config, given))


def from_flag(name: str, value: object) -> Given:
    values = value if isinstance(value, list) else [value]
    return Given([str(each) for each in values], f"--{name.replace('_', '-')}")


def gather(config: Path | None, flags: Sources) -> Sources:
    config = config or (Path(named) if (named := os.environ.get(f"{PREFIX}CONFIG")) else None)
    return (_read_file(config) if config else {}) | _read_environment(os.environ) | flags


def build(options: type[Options], section: str, sources: Sources) -> Options:
    annotations = get_type_hints(options)
    values = {}
    for each in fields(options):  # type: ignore[arg-type]
        if given := sources.get((section, each.name)):
            secret = each.metadata.get("secret", False)
            try:
                values[each.name] = convert(
                    given.texts, annotations[each.name], secret=secret, folder=given.folder
                )
            except RubricatorError as error:
                raise RubricatorError(f"{given.origin}: {error}") from None
    return options(**values)


def variable_name(section: str, name: str) -> str:
    return PREFIX + (f"{section}_{name}" if section else name).upper()


def options_of(section: str) -> Any:
    """The dataclass that declares a section."""
    if section in FRONT_ENDS:
        return FRONT_ENDS[section].options
    return StoreOptions if section == "store" else Settings


def _names(section: str) -> list[str]:
    return [each.name for each in fields(options_of(section))]


def _unknown(origin: str, name: str, known: Iterable[str]) -> RubricatorError:
    nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
    return RubricatorError(f"{origin}: there is no setting {name!r}. The nearest is {nearest!r}.")


def _read_environment(environment: Mapping[str, str]) -> Sources:
    ours = {name: text for name, text in environment.items() if name.startswith(PREFIX) and text}
    ours.pop(f"{PREFIX}CONFIG", None)
    if not ours:
        return {}
    known = {
        variable_name(section, name): (section, name)
        for section in ("", *SECTIONS)
        for name in _names(section)
    }
    for name in ours.keys() - known.keys():
        raise _unknown("environment", name, [*known, f"{PREFIX}CONFIG"])
    return {known[name]: Given([text], name) for name, text in ours.items()}


def _read_file(path: Path) -> Sources:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise RubricatorError(f"{path}: a settings file may hold at most {MAX_FILE_BYTES} bytes.")
    try:
        # Nodes keep their line and their text: YAML would read `off` and `010` its own way.
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise RubricatorError(f"{path}:{line}: this is not YAML: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise RubricatorError(f"{path}: this is not YAML. Save it as UTF-8 text.") from None
    return _read_section(path, "", root) if root else {}


def _read_section(path: Path, section: str, node: yaml.Node) -> Sources:
    if not isinstance(node, yaml.MappingNode):
        raise RubricatorError(f"{_place(path, node)}: expected lines of `name: value` here.")
    known = _names(section) if section else [*_names(""), *SECTIONS, "version"]
    sources: Sources = {}
    seen = set()
    for key, value in node.value:
        name, place = _text(path, key).lower().replace("-", "_"), _place(path, key)
        if name not in known:
            misplaced = [f"{each}: {{{name}: ...}}" for each in SECTIONS if name in _names(each)]
            raise _unknown(place, name, misplaced if misplaced and not section else known)
        if name in seen:
            raise RubricatorError(f"{place}: {name!r} is set twice. Remove one.")
        seen.add(name)
        if value.tag.endswith(":null"):
            continue
        if section or name in _names(""):
            sources[section, name] = _given(path, name, value)
        elif name == "version":
            if _text(path, value) != FORMAT_VERSION:
                raise RubricatorError(f"{place}: this release reads version {FORMAT_VERSION}.")
        elif isinstance(value, yaml.ScalarNode) and name in FRONT_ENDS:
            sources[name, "listen"] = _given(path, name, value)
        else:
            sources |= _read_section(path, name, value)
    return sources


def _given(path: Path, name: str, node: yaml.Node) -> Given:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return Given(
        [_text(path, item) for item in items], f"{_place(path, node)}: {name}", path.parent
    )


def _text(path: Path, node: Any) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise RubricatorError(f"{_place(path, node)}: expected a plain value. Put it in quotes.")
    return str(node.value)


def _place(path: Path, node: yaml.Node) -> str:
    return f"{path}:{node.start_mark.line + 1}"

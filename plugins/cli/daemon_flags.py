"""A daemon's flags, made from the sections of its settings."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from rubricator.plugins.cli.flags import ConfigFlag
from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.daemon.plan import SERVED
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.loading import (
    SECTIONS,
    RawSettings,
    from_flag,
    gather,
    variable_name,
)
from rubricator.policies.patterns import Network

_METAVARS = {Address: "H:P", Path: "PATH", int: "N", float: "N", Network: "NETWORK", str: "TEXT"}
#: The settings of `smtp` that say where released mail goes.
_NEXT_HOP = ("relay", "relay_lmtp", "relay_tls", "maildir")


@dataclass(frozen=True)
class Flag:
    name: str
    section: str
    key: str
    #: Whether its default applies without the flag.
    on_by_default: bool = True

    @property
    def field(self) -> FieldInfo:
        return SECTIONS[self.section].model_fields[self.key]


def flags_of(command: str) -> list[Flag]:
    """The flags of `serve`, or of the command that runs one front end."""
    own = _serve_flags() if command == "serve" else _single_flags(command)
    shared = [section for section in SECTIONS if section and section not in FRONT_ENDS]
    return [*_plain_flags(""), *own, *(flag for each in shared for flag in _plain_flags(each))]


def app_with(flags: list[Flag], summary: str, action: Callable[[RawSettings], None]) -> typer.Typer:
    """A command that gathers these flags, the environment and the settings file."""

    def command(config: Path | None, **values: object) -> None:
        raw = {
            (flag.section, flag.key): from_flag(flag.name, values[flag.name])
            for flag in flags
            if values[flag.name] not in (None, [])
        }
        action(gather(config, raw))

    annotations = {"config": ConfigFlag} | {flag.name: _annotation(flag) for flag in flags}
    command.__annotations__ = annotations
    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in annotations.items()
        ]
    )
    app = typer.Typer(rich_markup_mode=None)
    app.command(help=summary)(command)
    return app


def _plain_flags(section: str) -> list[Flag]:
    return [Flag(key, section, key) for key in SECTIONS[section].model_fields]


def _single_flags(command: str) -> Iterator[Flag]:
    yield from _plain_flags(command)
    if command in ("milter", "console"):
        yield from (flag for flag in _plain_flags("smtp") if flag.name in _NEXT_HOP)
    if command != "console":
        yield from _prefixed_flags("console", on_by_default=False)


def _serve_flags() -> Iterator[Flag]:
    uses = Counter(flag.name for section in SERVED for flag in _plain_flags(section))
    for section in FRONT_ENDS:
        for flag in _prefixed_flags(section, on_by_default=section in SERVED):
            unique = section in ("proxy", "smtp") and uses[flag.key] == 1
            yield Flag(flag.key, section, flag.key) if unique else flag


def _prefixed_flags(section: str, *, on_by_default: bool) -> Iterator[Flag]:
    for key in SECTIONS[section].model_fields:
        if key == "listen":
            yield Flag(section, section, key, on_by_default)
        else:
            yield Flag(f"{section}_{key}", section, key)


def _annotation(flag: Flag) -> Any:
    """Values stay text here, so that one parser serves flags, environment and file."""
    kind: Any = flag.field.annotation
    while get_args(kind) and kind != Network:  # To the X in `X | None` or `tuple[X, ...]`.
        kind = get_args(kind)[0]
    name = flag.name.replace("_", "-")
    is_choice = isinstance(kind, type) and issubclass(kind, Enum)
    option = typer.Option(
        f"--{name}/--no-{name}" if kind is bool else f"--{name}",
        help=_help(flag),
        metavar="|".join(kind) if is_choice else _METAVARS.get(kind),
        show_default=False,
    )
    if get_origin(flag.field.annotation) is tuple:
        return Annotated[list[str] | None, option]
    return Annotated[bool | None, option] if kind is bool else Annotated[str | None, option]


def _help(flag: Flag) -> str:
    default = _shown_default(flag)
    notes = variable_name(flag.section, flag.key) + (default and f"; default: {default}")
    return f"{flag.field.description} [{notes}]"


def _shown_default(flag: Flag) -> str:
    default = flag.field.default
    if not flag.on_by_default:
        return "off"
    if flag.field.default_factory or not default:
        return ""
    if isinstance(default, tuple):
        return ",".join(map(str, default))
    return "on" if default is True else str(default)

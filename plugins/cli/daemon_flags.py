"""A daemon's flags, made from the dataclasses that declare its settings."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import MISSING, Field, dataclass, fields
from enum import Enum
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

from rubricator.plugins.cli.flags import ConfigFlag
from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.daemon.plan import SERVED
from rubricator.plugins.net.address import Address, Network
from rubricator.plugins.settings.loading import (
    Sources,
    from_flag,
    gather,
    options_of,
    variable_name,
)
from rubricator.plugins.settings.values import is_list, item_type

_METAVARS = {Address: "H:P", Path: "PATH", int: "N", float: "N", Network: "NETWORK", str: "TEXT"}
#: The settings of `smtp` that say where released mail goes.
_NEXT_HOP = ("relay", "relay_lmtp", "relay_tls", "maildir")


@dataclass(frozen=True)
class Flag:
    name: str
    section: str
    field: Field[Any]
    #: Whether its default applies without the flag.
    on_by_default: bool = True


def flags_of(command: str) -> list[Flag]:
    """The flags of `serve`, or of the command that runs one front end."""
    own = _serve_flags() if command == "serve" else _single_flags(command)
    return [*_plain_flags(""), *own, *_plain_flags("store")]


def app_with(flags: list[Flag], summary: str, action: Callable[[Sources], None]) -> typer.Typer:
    """A command that gathers these flags, the environment and the settings file."""

    def command(config: Path | None, **values: object) -> None:
        given = {
            (flag.section, flag.field.name): from_flag(flag.name, values[flag.name])
            for flag in flags
            if values[flag.name] not in (None, [])
        }
        action(gather(config, given))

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
    return [Flag(each.name, section, each) for each in fields(options_of(section))]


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
            unique = section in ("proxy", "smtp") and uses[flag.field.name] == 1
            yield Flag(flag.field.name, section, flag.field) if unique else flag


def _prefixed_flags(section: str, *, on_by_default: bool) -> Iterator[Flag]:
    for each in fields(options_of(section)):
        if each.name == "listen":
            yield Flag(section, section, each, on_by_default)
        else:
            yield Flag(f"{section}_{each.name}", section, each)


def _annotation(flag: Flag) -> Any:
    """Values stay text here, so that one parser serves flags, environment and file."""
    declared = get_type_hints(options_of(flag.section))[flag.field.name]
    kind, name = item_type(declared), flag.name.replace("_", "-")
    is_choice = isinstance(kind, type) and issubclass(kind, Enum)
    option = typer.Option(
        f"--{name}/--no-{name}" if kind is bool else f"--{name}",
        help=_help(flag),
        metavar="|".join(kind) if is_choice else _METAVARS.get(kind),
        show_default=False,
    )
    if is_list(declared):
        return Annotated[list[str] | None, option]
    return Annotated[bool | None, option] if kind is bool else Annotated[str | None, option]


def _help(flag: Flag) -> str:
    default = _shown_default(flag)
    notes = variable_name(flag.section, flag.field.name) + (default and f"; default: {default}")
    return f"{flag.field.metadata['help']} [{notes}]"


def _shown_default(flag: Flag) -> str:
    default = flag.field.default
    if not flag.on_by_default:
        return "off"
    if default is MISSING or not default:
        return ""
    if isinstance(default, tuple):
        return ",".join(map(str, default))
    return "on" if default is True else str(default)

"""Flags that several commands share. `load_settings` adds the environment and the settings file."""

from pathlib import Path
from typing import Annotated

import typer

from rubricator.plugins.settings.common import Settings

_HELP = {name: field.description for name, field in Settings.model_fields.items()}

ConfigFlag = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A YAML file of settings.")
]
PolicyFlag = Annotated[Path | None, typer.Option("--policy", metavar="FILE", help=_HELP["policy"])]
ModelFlag = Annotated[Path | None, typer.Option("--model", metavar="DIR", help=_HELP["model"])]
StateFlag = Annotated[Path | None, typer.Option("--state", metavar="DIR", help=_HELP["state"])]
DatabaseFlag = Annotated[
    str | None, typer.Option("--database", metavar="URL", help=_HELP["database"])
]

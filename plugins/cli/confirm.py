"""`confirm`: list the reloads and expiries that are held back, and let them happen."""

from typing import Annotated

import typer

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.cli.flags import ConfigFlag, StateFlag
from rubricator.plugins.held_back import HeldBack
from rubricator.plugins.printable import printable
from rubricator.plugins.settings.loading import load_settings

app = typer.Typer()


@app.command()
def confirm(
    keys: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY]...", help="Left out: list what waits, with its keys."),
    ] = None,
    config: ConfigFlag = None,
    state: StateFlag = None,
) -> None:
    """Confirm a reload or an expiry that was held back because it looks like an accident."""
    folder = load_settings(config, state=state).state
    if not folder.is_dir():
        raise RubricatorError(
            f"{folder}: there is no such state folder. "
            "Give the --state or --config that the daemon runs with."
        )
    held_back = HeldBack(folder)
    if keys:
        for key in keys:
            print(printable(f"Confirmed: {held_back.confirm(key).effect}"))
    elif waiting := held_back.waiting():
        for change in waiting:
            print(printable(f"{change.key}  {change.effect} {change.advice}"))
        print("To let one happen, run this again with its key.")
    else:
        print("Nothing is held back.")

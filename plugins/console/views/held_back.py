"""Reloads and expiries that wait to be confirmed. Every page shows them in its frame."""

from dataclasses import asdict

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.held_back import NotHeldBackError
from rubricator.plugins.store.errors import NotFoundError


def listing(console: Console, params: Params) -> Answer:
    waiting = console.store.held_back.waiting()
    return {"changes": [asdict(change) | {"key": change.key} for change in waiting]}


def confirm(console: Console, params: Params) -> Answer:
    held_back = console.store.held_back
    waiting = held_back.waiting()
    try:
        change = held_back.confirm(params.text("key"))
    except NotHeldBackError as error:
        raise NotFoundError(str(error)) from None
    if change not in waiting:
        return {"done": f"Confirmed already: {change.effect}", "changed": False}
    return {"done": f"Confirmed: {change.effect}"}

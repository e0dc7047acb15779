"""Held mail."""

from dataclasses import asdict

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import fields_of
from rubricator.plugins.mail.quarantine import release as releasing
from rubricator.plugins.mail.quarantine.preview import preview
from rubricator.plugins.store.query import HELD_FIELDS
from rubricator.plugins.store.rows import State


def listing(console: Console, params: Params) -> Answer:
    params.refuse_others("q", *HELD_FIELDS, "released", "before", "limit")
    limit = params.limit()
    found = console.store.quarantine.newest(
        limit + 1,
        params.number("before"),
        params.text("q"),
        released=params.flag("released"),
        fields=fields_of(params, HELD_FIELDS),
    )
    return {
        "messages": [asdict(held) for held in found[:limit]],
        "next": found[limit - 1].time if len(found) > limit else None,
    }


def message(console: Console, params: Params) -> Answer:
    held = console.store.quarantine.get(params.text("reference"))
    if held.state is State.RELEASED:
        return {"message": asdict(held), "preview": None}
    raw = console.store.quarantine.message(held.reference)
    return {"message": asdict(held), "preview": asdict(preview(raw))}


def source(console: Console, params: Params) -> bytes:
    return console.store.quarantine.message(params.text("reference"))


def release(console: Console, params: Params) -> Answer:
    reference, again = params.text("reference"), params.flag("again")
    return {"done": releasing.release(console.store, reference, console.runtime.mail, again=again)}


def delete(console: Console, params: Params) -> Answer:
    reference = params.text("reference")
    console.store.quarantine.delete(reference)
    return {"done": f"{reference} is deleted."}

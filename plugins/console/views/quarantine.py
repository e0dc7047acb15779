"""Held mail."""

from dataclasses import asdict

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.given import Given
from rubricator.plugins.store import release as releasing
from rubricator.plugins.store.preview import preview
from rubricator.plugins.store.rows import State


def listing(console: Console, given: Given) -> Answer:
    limit = given.limit()
    found = console.store.quarantine.newest(
        limit + 1, given.number("before"), given.text("q"), released=given.flag("released")
    )
    return {
        "messages": [asdict(held) for held in found[:limit]],
        "next": found[limit - 1].time if len(found) > limit else None,
    }


def message(console: Console, given: Given) -> Answer:
    held = console.store.quarantine.get(given.text("reference"))
    if held.state is State.RELEASED:
        return {"message": asdict(held), "preview": None}
    raw = console.store.quarantine.message(held.reference)
    return {"message": asdict(held), "preview": asdict(preview(raw))}


def source(console: Console, given: Given) -> bytes:
    return console.store.quarantine.message(given.text("reference"))


def release(console: Console, given: Given) -> Answer:
    reference, again = given.text("reference"), given.flag("again")
    return {"done": releasing.release(console.store, reference, console.runtime.mail, again=again)}


def delete(console: Console, given: Given) -> Answer:
    reference = given.text("reference")
    console.store.quarantine.delete(reference)
    return {"done": f"{reference} is deleted."}

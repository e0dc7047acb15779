"""Held mail."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.console.console import Answer, Console, quoted
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import fields_of
from rubricator.plugins.mail.quarantine import release as releasing
from rubricator.plugins.mail.quarantine.preview import preview
from rubricator.plugins.store.errors import NotFoundError
from rubricator.plugins.store.query import HELD_FIELDS
from rubricator.plugins.store.rows import Held, State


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
    console.catch_up()
    # Mail is held for longer than the log is kept.
    known = {"message": asdict(held), "logged": bool(console.store.log.get_many([held.reference]))}
    if held.state is State.RELEASED:
        return known | {"preview": None}
    return known | {"preview": asdict(preview(console.store.quarantine.message(held.reference)))}


def source(console: Console, params: Params) -> bytes:
    return console.store.quarantine.message(params.text("reference"))


def release(console: Console, params: Params) -> Answer:
    again = params.flag("again")
    with _acting_on(console, params) as held:
        went = releasing.release(console.store, held.reference, console.runtime.mail, again=again)
    return {"done": _by_subject(held, went)}


def delete(console: Console, params: Params) -> Answer:
    with _acting_on(console, params) as held:
        console.store.quarantine.delete(held.reference)
    done = f"{held.reference}, held for {', '.join(held.recipients)}, is deleted."
    if held.state is State.INTERRUPTED:
        done += " Its last release was cut short, so it may have been delivered."
    return {"done": _by_subject(held, done)}


@contextmanager
def _acting_on(console: Console, params: Params) -> Iterator[Held]:
    """Give the message, and name it by its subject in whatever goes wrong."""
    try:
        held = console.store.quarantine.get(params.text("reference"))
    except NotFoundError:
        if not (subject := params.text("about")):
            raise
        raise NotFoundError(
            f"{quoted(subject)} has left the quarantine already, so nothing was done."
        ) from None
    try:
        yield held
    except RubricatorError as error:
        raise type(error)(_by_subject(held, str(error))) from error


def _by_subject(held: Held, sentence: str) -> str:
    return sentence.replace(held.reference, f"{quoted(held.subject)} ({held.reference})", 1)

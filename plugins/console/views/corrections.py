"""Saying that a decision was wrong, and taking it back."""

from collections.abc import Sequence

from rubricator.classifier.corrections.correction import CorrectionScope
from rubricator.classifier.errors import InputError
from rubricator.plugins.console.console import Answer, Console, quoted
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import describe_correction, logged
from rubricator.plugins.judge import causes, learning
from rubricator.plugins.judge.entries import context_of
from rubricator.plugins.store.errors import NotFoundError
from rubricator.plugins.store.rows import Correction

#: The narrowest scope, and only for the message's one recipient.
_RECIPIENT = "recipient"


def listing(console: Console, params: Params) -> Answer:
    params.refuse_others("before", "limit")
    limit = params.limit()
    found = console.store.corrections.newest(limit + 1, params.whole("before"))
    return {
        "corrections": [describe_correction(each) for each in found[:limit]],
        "next": found[limit - 1].id if len(found) > limit else None,
    }


def correct(console: Console, params: Params) -> Answer:
    entry = logged(console, params)
    statement = _statement(console, params, entry.recipients or (entry.user,))
    answer = _save(console, learning.correct_entry(entry, statement))
    if not all(statement.labels.values()):
        lists = causes.lists_in_the_way(console.judge.policy, context_of(entry))
        if lists:
            answer["done"] += f" {causes.list_warning(lists, entry.host)}"
        answer["lists"] = lists
    return answer


def correct_held(console: Console, params: Params) -> Answer:
    held = console.store.quarantine.get(params.text("reference"))
    statement = _statement(console, params, held.recipients)
    return _save(console, learning.correct_held(console.store, held, statement))


def undo(console: Console, params: Params) -> Answer:
    number = params.whole("id") or 0
    if not (found := console.store.corrections.newest(1, id=number)):
        raise NotFoundError(f"There is no correction number {number}. It may be undone already.")
    console.store.corrections.remove([number])
    said = causes.said([(found[0].topic, found[0].present)])
    return {"done": f"The correction is undone: {quoted(found[0].label)} as {said}."}


def _save(console: Console, corrections: Sequence[Correction]) -> Answer:
    before = console.store.corrections.version()
    numbers = learning.save(console.store, corrections)
    changed = console.store.corrections.version() != before
    first, said = corrections[0], causes.said((each.topic, each.present) for each in corrections)
    done = f"{'Noted' if changed else 'Noted already'}: {said}, of {quoted(first.label)}."
    done += f" It holds for {causes.reach_of(first)}."
    return {"done": done, "ids": numbers, "changed": changed}


def _statement(console: Console, params: Params, recipients: Sequence[str]) -> learning.Statement:
    scope = params.choice("scope", [*CorrectionScope, _RECIPIENT])
    recipient = params.text("recipient")
    if scope == _RECIPIENT and not recipient:
        if len(recipients) != 1 or not recipients[0]:
            raise InputError("It has no single recipient. Name one as `recipient`.")
        recipient = recipients[0]
    return learning.Statement(
        _labels(params, console.judge.model.topics),
        params.text("author") or "console",
        None if scope in ("", _RECIPIENT) else CorrectionScope(scope),
        recipient,
    )


def _labels(params: Params, topics: tuple[str, ...]) -> dict[str, bool]:
    labels = {name: False for name in learning.HAM if name in topics} if params.flag("ham") else {}
    for name, present in ("topic", True), ("not_topic", False):
        if topic := params.choice(name, topics):
            labels[topic] = present
    if not labels:
        raise InputError("Say what is wrong: give `topic`, `not_topic` or `ham`.")
    return labels

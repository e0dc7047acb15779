"""Saying that a decision was wrong, and taking it back."""

from rubricator.classifier.errors import InputError
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import describe_correction, logged
from rubricator.plugins.judge.learning import HAM, learn_from_entry


def listing(console: Console, params: Params) -> Answer:
    params.refuse_others("before", "limit")
    limit = params.limit()
    found = console.store.corrections.newest(limit + 1, params.whole("before"))
    return {
        "corrections": [describe_correction(each) for each in found[:limit]],
        "next": found[limit - 1].id if len(found) > limit else None,
    }


def correct(console: Console, params: Params) -> Answer:
    labels = _labels(params, console.judge.model.topics)
    numbers = learn_from_entry(console.store, logged(console, params), labels)
    said = ", ".join(topic if present else f"not {topic}" for topic, present in labels.items())
    done = f"Noted: {said}. This applies to it and its near copies within seconds."
    return {"done": done, "ids": numbers}


def undo(console: Console, params: Params) -> Answer:
    console.store.corrections.remove([params.whole("id") or 0])
    return {"done": "The correction is undone."}


def _labels(params: Params, topics: tuple[str, ...]) -> dict[str, bool]:
    labels = {topic: False for topic in HAM if topic in topics} if params.flag("ham") else {}
    for name, present in ("topic", True), ("not_topic", False):
        if topic := params.choice(name, topics):
            labels[topic] = present
    if not labels:
        raise InputError("Say what is wrong: give `topic`, `not_topic` or `ham`.")
    return labels

"""Saying that a decision was wrong, and taking it back."""

from rubricator.classifier.errors import InputError
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.given import Given
from rubricator.plugins.console.views.log import describe_correction, logged
from rubricator.plugins.judge.learning import HAM, learn_from_entry


def listing(console: Console, given: Given) -> Answer:
    limit = given.limit()
    found = console.store.corrections.newest(limit + 1, given.whole("before"))
    return {
        "corrections": [describe_correction(each) for each in found[:limit]],
        "next": found[limit - 1].id if len(found) > limit else None,
    }


def correct(console: Console, given: Given) -> Answer:
    labels = _labels(given, console.judge.model.topics)
    numbers = learn_from_entry(console.store, logged(console, given), labels)
    said = ", ".join(topic if present else f"not {topic}" for topic, present in labels.items())
    done = f"Noted: {said}. This applies to it and its near copies within seconds."
    return {"done": done, "ids": numbers}


def undo(console: Console, given: Given) -> Answer:
    console.store.corrections.remove([given.whole("id") or 0])
    return {"done": "The correction is undone."}


def _labels(given: Given, topics: tuple[str, ...]) -> dict[str, bool]:
    labels = {topic: False for topic in HAM if topic in topics} if given.flag("ham") else {}
    for name, present in ("topic", True), ("not_topic", False):
        if topic := given.choice(name, topics):
            labels[topic] = present
    if not labels:
        raise InputError("Say what is wrong: give `topic`, `not_topic` or `ham`.")
    return labels

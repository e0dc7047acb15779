"""The decision log, and each decision's reasons."""

from dataclasses import asdict
from datetime import datetime

from rubricator.classifier.errors import InputError
from rubricator.classifier.result import Evidence, Result
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.store.rows import Correction, Entry
from rubricator.plugins.store.words import Query
from rubricator.policies.context import Channel
from rubricator.policies.verdict import Action

OUTCOMES = (*Action, "shadow", "unscanned")

_AS_THEY_ARE = (
    *("reference", "time", "node", "channel", "action", "rule", "shadow_action", "shadow_rule"),
    *("url", "host", "title", "client", "user", "sender", "recipients", "stage", "unscanned"),
)


def search(console: Console, params: Params) -> Answer:
    limit = params.limit()
    query = Query(
        text=params.text("q"),
        channel=params.choice("channel", list(Channel)),
        action=params.choice("action", OUTCOMES),
        topic=params.text("topic"),
        node=params.text("node"),
        before=params.whole("before"),
        until=_moment(params.text("until")),
        limit=limit + 1,
    )
    console.catch_up()
    found = console.store.log.search(query)
    return {
        "decisions": [describe(entry) for entry in found[:limit]],
        "next": found[limit - 1].id if len(found) > limit else None,
    }


def decision(console: Console, params: Params) -> Answer:
    entry = logged(console, params)
    made = console.store.corrections.newest(params.limit(), reference=entry.reference)
    return {"decision": describe(entry), "corrections": [describe_correction(c) for c in made]}


def logged(console: Console, params: Params) -> Entry:
    console.catch_up()
    return console.store.log.get(params.text("reference"))


def describe(entry: Entry) -> Answer:
    return {
        **{name: getattr(entry, name) for name in _AS_THEY_ARE},
        **describe_result(entry.result, entry.evidence),
        "author": entry.facts.get("author", ""),
        "authentication": entry.facts.get("authentication", []),
        "topics": entry.topics,
        "correctable": entry.sketch is not None,
    }


def describe_result(result: Result | None, evidence: dict[str, list[Evidence]]) -> Answer:
    result = result or Result({})
    return {
        "scores": dict(sorted(result.scores.items(), key=lambda score: -score[1])),
        "link_topics": result.link_topics,
        "link_count": result.link_count,
        "partial": result.partial,
        "evidence": {topic: [asdict(each) for each in found] for topic, found in evidence.items()},
    }


def describe_correction(correction: Correction) -> Answer:
    shown = ("id", "time", "topic", "present", "kind", "label", "reference")
    return {name: getattr(correction, name) for name in shown}


def _moment(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp() if text else None
    except (ValueError, OverflowError):
        raise InputError("`until` must be a time such as 2027-01-31T14:30.") from None

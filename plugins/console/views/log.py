"""The decision log, and each decision's reasons."""

import time
from dataclasses import asdict

from rubricator.classifier.result import Amendment, Evidence, Loan, Result
from rubricator.plugins.console.clock import clock_of
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.judge.causes import reach_of
from rubricator.plugins.store.query import LOG_FIELDS, Fields, Query, split_fields
from rubricator.plugins.store.rows import Correction, Entry
from rubricator.plugins.store.traffic import DAY
from rubricator.policies.context import Channel
from rubricator.policies.verdict import Action

OUTCOMES = (*Action, "shadow", "unscanned")

_FILTERS = ("q", "action", "shadow", "channel", "topic", "node", "since", "until")
_AS_THEY_ARE = (
    *("reference", "time", "node", "channel", "action", "rule", "shadow_action", "shadow_rule"),
    *("url", "host", "title", "client", "user", "sender", "recipients", "stage", "unscanned"),
)


def search(console: Console, params: Params) -> Answer:
    params.refuse_others(*_FILTERS, *LOG_FIELDS, "before", "limit")
    limit, clock = params.limit(), clock_of(console)
    text, typed = split_fields(params.text("q"), LOG_FIELDS)
    query = Query(
        text=text,
        fields=fields_of(params, LOG_FIELDS) + typed,
        channel=params.choice("channel", list(Channel)),
        action=params.choice("action", OUTCOMES),
        shadow=params.choice("shadow", list(Action)),
        topic=params.text("topic"),
        node=params.text("node"),
        before=params.whole("before"),
        since=clock.read("since", params.text("since")),
        until=clock.read("until", params.text("until")),
        limit=limit + 1,
    )
    console.catch_up()
    found = console.store.log.search(query)
    return {
        "decisions": [describe(entry) for entry in found[:limit]],
        "next": found[limit - 1].id if len(found) > limit else None,
        "since": query.since,
        "until": query.until,
        "kept_since": kept_since(console),
    }


def fields_of(params: Params, names: tuple[str, ...]) -> Fields:
    return tuple((name, value) for name in names if (value := params.text(name).strip()))


def kept_since(console: Console) -> float:
    """Older decisions have left the log, though Traffic still counts them."""
    return time.time() - console.store.options.log_days * DAY


def decision(console: Console, params: Params) -> Answer:
    entry = logged(console, params)
    made = console.store.corrections.newest(params.limit(), reference=entry.reference)
    for number in {number for *_, number in entry.facts.get("amendments", ())} - {
        c.id for c in made
    }:
        made += console.store.corrections.newest(1, id=number)
    return {"decision": describe(entry), "corrections": [describe_correction(c) for c in made]}


def logged(console: Console, params: Params) -> Entry:
    console.catch_up()
    return console.store.log.get(params.text("reference"))


def describe(entry: Entry) -> Answer:
    return {
        **{name: getattr(entry, name) for name in _AS_THEY_ARE},
        **describe_result(entry.result, entry.evidence),
        "author": entry.facts.get("author", ""),
        "author_name": entry.facts.get("author_name", ""),
        "unreadable": entry.facts.get("unreadable", ""),
        "authentication": entry.facts.get("authentication", []),
        "topics": entry.topics,
        "lists": entry.facts.get("lists", []),
        "amendments": [Amendment(*each)._asdict() for each in entry.facts.get("amendments", ())],
        "neighbours": [Loan(*each)._asdict() for each in entry.facts.get("neighbours", ())],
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
    shown: tuple[str, ...] = ("id", "time", "topic", "present", "kind", "label", "reference")
    shown += ("scope", "origin", "recipient", "author")
    return {name: getattr(correction, name) for name in shown} | {"reach": reach_of(correction)}

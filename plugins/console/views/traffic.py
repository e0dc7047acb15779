"""Traffic by action and topic over time."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from rubricator.plugins.console.clock import clock_of
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import kept_since
from rubricator.plugins.store.traffic import ALL, DAY, HOUR, MINUTE, SHADOW, TrafficCount
from rubricator.plugins.store.writer import HEARTBEAT
from rubricator.policies.context import Channel
from rubricator.policies.verdict import Action

#: The usual length of a step in seconds, and how many steps. A day may have 23 or 25 hours.
PERIODS = {"hour": (MINUTE, 60), "day": (HOUR, 24), "week": (HOUR, 168), "month": (DAY, 30)}


def overview(console: Console, params: Params) -> Answer:
    params.refuse_others("period", "channel", "topic")
    period = params.choice("period", PERIODS, "day")
    channel, topic = params.choice("channel", list(Channel)), params.text("topic")
    span, steps = PERIODS[period]
    now, edges = time.time(), clock_of(console).edges(span, steps)
    console.catch_up()
    by_time = _by_key(console.store.traffic.by_time(edges, topic), channel)
    by_topic = _by_key(console.store.traffic.by_topic(edges[0], edges[-1]), channel)
    totals = sum(by_time.values(), Counter[str]())
    topics = [{"topic": name, **_outcomes(n)} for name, n in by_topic.items() if name != ALL]
    return {
        "period": period,
        "channel": channel,
        "topic": topic,
        "step": span,
        "since": edges[0],
        "until": edges[-1],
        "kept_since": kept_since(console),
        "totals": _actions(totals),
        "shadow": _actions(totals, SHADOW),
        "series": [
            {"time": start, "until": end, **_outcomes(by_time[start])}
            for start, end in pairwise(edges)
        ],
        "topics": sorted(topics, key=lambda each: (-sum(each["actions"].values()), each["topic"])),
        "nodes": [
            node._asdict() | {"alive": now - node.seen < 2 * HEARTBEAT}
            for node in console.store.traffic.nodes()
        ],
    }


def _by_key(counts: Iterable[TrafficCount], channel: str) -> dict[str | int, Counter[str]]:
    grouped: dict[str | int, Counter[str]] = defaultdict(Counter)
    for count in counts:
        if channel in ("", count.channel):
            grouped[count.key][count.action] += count.decisions
    return grouped


def _outcomes(counts: Counter[str]) -> Answer:
    return {"actions": _actions(counts), "shadow": _actions(counts, SHADOW)}


def _actions(counts: Counter[str], prefix: str = "") -> dict[str, int]:
    return {action.value: counts[prefix + action] for action in Action}

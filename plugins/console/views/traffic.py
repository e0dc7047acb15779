"""Traffic by action and topic over time."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.store.traffic import ALL, DAY, HOUR, MINUTE, TrafficCount
from rubricator.plugins.store.writer import HEARTBEAT
from rubricator.policies.context import Channel
from rubricator.policies.verdict import Action

#: The length of a step in seconds, and how many steps.
PERIODS = {"hour": (MINUTE, 60), "day": (HOUR, 24), "week": (HOUR, 168), "month": (DAY, 30)}


def overview(console: Console, params: Params) -> Answer:
    period = params.choice("period", PERIODS, "day")
    channel, topic = params.choice("channel", list(Channel)), params.text("topic")
    span, steps = PERIODS[period]
    now = int(time.time())
    since = (now // span - steps + 1) * span
    edges = range(since, now + span + 1, span)
    console.catch_up()
    by_time = _by_key(console.store.traffic.by_time(edges, topic), channel)
    by_topic = _by_key(console.store.traffic.by_topic(since, edges[-1]), channel)
    totals = _actions(sum(by_time.values(), Counter()))
    ranked = sorted(by_topic.items(), key=lambda item: (-item[1].total(), item[0]))
    return {
        "period": period,
        "channel": channel,
        "topic": topic,
        "step": span,
        "totals": totals,
        "series": [
            {"time": start, "actions": _actions(by_time[start])}
            for start in range(since, now + 1, span)
        ],
        "topics": [
            {"topic": name, "actions": _actions(counts)} for name, counts in ranked if name != ALL
        ],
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


def _actions(counts: Counter[str]) -> dict[str, int]:
    return {action.value: counts[action] for action in Action}

"""A rule made ready for deciding, and its conditions on content."""

from collections.abc import Collection, Mapping
from zoneinfo import ZoneInfo

from rubricator.classifier.result import Result
from rubricator.policies import schema
from rubricator.policies.context import Channel
from rubricator.policies.schedule import weekly_minutes
from rubricator.policies.verdict import Action


class CompiledRule:
    def __init__(self, file: schema.PolicyFile, number: int, line: int) -> None:
        written = file.rules[number]
        self.bit = 1 << number
        self.line = line
        self.name = written.name or f"rule {number + 1}"
        self.action = written.action
        self.message = written.message
        self.shadow = written.shadow
        self.subject_tag = file.subject_tag if written.subject_tag is None else written.subject_tag
        self.when = written.when or schema.When()
        self.topics, self.links = self.when.topics, self.when.links
        self.reads_content = bool(self.topics or self.links) or self.when.unread is not None
        self.groups = {name: file.groups[name] for name in self.when.group}

        self.channels = self.when.channels
        if self.action is Action.QUARANTINE:
            self.channels &= {Channel.MAIL}

        #: For each time zone, the minutes of the week in which the rule applies.
        self.periods: dict[ZoneInfo, int] = {}
        for period in self.when.schedule:
            zone = period.timezone or file.timezone
            assert zone, "a schedule without a time zone is refused on loading"
            days = frozenset().union(*period.days) or range(7)
            minutes = weekly_minutes(days, period.start, period.end)
            self.periods[zone] = self.periods.get(zone, 0) | minutes

    def match(self, result: Result) -> tuple[str, ...] | None:
        """The topics, if any, for which the conditions on content hold; None if one fails."""
        if self.links and not any(
            count >= self.links.min_count and count / result.link_count >= self.links.min_share
            for count in [result.link_topics.get(topic, 0) for topic in self.links.any]
        ):
            return None
        if not self.topics:
            return ()
        if self.excludes(result.topics):
            return None
        return _wanted(self.topics, result.topics, result.scores)

    def excludes(self, assigned: Collection[str]) -> bool:
        return self.topics is not None and not set(self.topics.none).isdisjoint(assigned)


def _wanted(
    topics: schema.Topics, present: Collection[str], scores: Mapping[str, float]
) -> tuple[str, ...] | None:
    if (least := topics.min_score) is not None:
        present = [topic for topic in topics.any + topics.all if scores.get(topic, 0.0) >= least]
    for topic in topics.all:
        if topic not in present:
            return None
    found = [topic for topic in topics.any if topic in present]
    if topics.any and not found:
        return None
    return tuple(dict.fromkeys([*found, *topics.all]))

"""Which of the rules that apply is the first to be met by what is known of the content."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rubricator.classifier.result import Result
from rubricator.policies.masks import KeyMasks, numbers
from rubricator.policies.rule import CompiledRule
from rubricator.policies.verdict import Action

NOTHING = Result({})

#: A rule, and the topics for which it matched.
Match = tuple[CompiledRule, tuple[str, ...]]


class Content:
    def __init__(self, rules: Sequence[CompiledRule]) -> None:
        self._rules = rules
        self.rules = bits(rule for rule in rules if rule.reads_content)
        self.for_unread = bits(rule for rule in rules if _suits_unread(rule))
        self.for_read = bits(rule for rule in rules if not rule.when.unread)

        # A rule is tried only if the document shows a topic that it cannot do without.
        asking = [(rule.topics, rule.bit) for rule in rules if rule.topics]
        self.by_topic = KeyMasks((t, bit) for ts, bit in asking for t in ts.all[:1] or ts.any)
        self.by_link = KeyMasks(
            (t, rule.bit) for rule in rules if rule.links for t in rule.links.any
        )
        self._by_second = KeyMasks((t, bit) for topics, bit in asking for t in topics.all[1:2])
        self._barred = KeyMasks((topic, bit) for topics, bit in asking for topic in topics.none)
        least: dict[str, float] = {}
        for topics, _ in asking:
            if topics.min_score is not None:
                for topic in topics.all[:2] or topics.any:
                    least[topic] = min(least.get(topic, 1.0), topics.min_score)
        self._least_scores = list(least.items())

    def each(self, rules: int) -> Iterator[CompiledRule]:
        return (self._rules[number] for number in numbers(rules))

    def first(self, rules: int, known: Result) -> Match | None:
        if rules & self.rules:
            shown = known.topics
            if self._least_scores:
                score = known.scores.get
                shown += tuple([t for t, least in self._least_scores if score(t, 0) >= least])
            rules &= self.by_topic.naming(shown) | ~self.by_topic.rules
            if rules & self._by_second.rules:
                rules &= self._by_second.naming(shown) | ~self._by_second.rules
            if rules & self._barred.rules:
                rules &= ~self._barred.naming(known.topics)
            if rules & self.by_link.rules:
                rules &= self.by_link.naming(known.link_topics) | ~self.by_link.rules
        if rules:
            for number in numbers(rules):
                rule = self._rules[number]
                if (topics := rule.match(known)) is not None:
                    return rule, topics
        return None

    def settled(self, rules: int, listed: tuple[str, ...], known: Result) -> Match | None:
        """The first rule, if it holds whatever the content may be.

        The model's topics for a URL only ever block: any page can have an innocent address.
        """
        if listed:
            rules &= ~self._barred.naming(listed)
        if not rules:
            return None
        rule = self._rules[(rules & -rules).bit_length() - 1]
        if not rule.reads_content:
            return rule, ()
        if not known.topics or not rule.topics or rule.topics.none or rule.when.unread is not None:
            return None
        topics = rule.match(known if rule.action is Action.BLOCK else with_topics(NOTHING, listed))
        return None if topics is None else (rule, topics)


def bits(rules: Iterable[CompiledRule]) -> int:
    return sum(rule.bit for rule in rules)


def _suits_unread(rule: CompiledRule) -> bool:
    """That a document lacks a topic cannot be said of one that nobody read."""
    if rule.when.unread is not None:
        return rule.when.unread
    return not rule.links and (not rule.topics or bool(rule.topics.any or rule.topics.all))


def assigned_part(result: Result | None) -> Result:
    """Of a URL's scores, no `min_score` reaches one that is below the model's cut."""
    if result is None or not result.topics:
        return NOTHING
    return Result({topic: result.scores[topic] for topic in result.topics}, result.topics)


def with_topics(result: Result, topics: tuple[str, ...]) -> Result:
    if not topics:
        return result
    return replace(
        result,
        scores=result.scores | dict.fromkeys(topics, 1.0),
        topics=tuple(dict.fromkeys(topics + result.topics)),
    )

"""A loaded policy: (topics, who, where, when) -> Verdict. It reads no file and no clock.

Deciding takes two steps. `scope` finds the rules that apply whatever the content, and `decide`
finds the first of them that the content meets.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rubricator.classifier.result import Result
from rubricator.policies.circumstances import Circumstances
from rubricator.policies.context import Channel, Context
from rubricator.policies.lists import Lists
from rubricator.policies.masks import KeyMasks, numbers
from rubricator.policies.rule import Rule
from rubricator.policies.schema import NeverDecrypt, PolicyFile
from rubricator.policies.spelling import domains_of, host_of, plain_host
from rubricator.policies.tree import Node
from rubricator.policies.verdict import Action, Basis, Verdict

#: Without content, the model's word counts only for a topic that it assigns with this score.
SURE = 0.98

_NOTHING = Result({})

Match = tuple[Rule, tuple[str, ...]]


class Scope(NamedTuple):
    channel: Channel
    #: A bit for each rule whose conditions hold, leaving aside those on content.
    rules: int
    #: The topics that lists assign.
    listed: tuple[str, ...] = ()
    #: Only the host is known, and the policy tells a host's pages apart.
    lacks_path: bool = False


class Policy:
    def __init__(
        self,
        settings: PolicyFile,
        lists: Lists,
        never_decrypt: NeverDecrypt,
        *,
        tree: Node,
        text: str,
        name: str,
        path: Path | None,
    ) -> None:
        self.settings, self.lists, self.never_decrypt = settings, lists, never_decrypt
        self.tree, self.text, self.name, self.path = tree, text, name, path
        self.rules = rules = [
            Rule(settings, number, tree.line_of(("rules", number)))
            for number in range(len(settings.rules))
        ]
        self.circumstances = Circumstances(rules)
        self.trusted_servers = frozenset(name.lower() for name in settings.trusted_servers)
        self._closed_hosts = frozenset(never_decrypt.hosts or ())
        self._list_topics = {name: li.topic for name, li in settings.lists.items() if li.topic}
        self._reads_host = bool(settings.lists or self.circumstances.hosts.rules) or bool(
            self.circumstances.urls.rules
        )
        self._reads_path = lists.has_pages or bool(self.circumstances.urls.rules)

        self._shadow = _bits(rule for rule in rules if rule.shadow)
        self._on_content = _bits(rule for rule in rules if rule.reads_content)
        self._for_unread = _bits(rule for rule in rules if _suits_unread(rule))
        self._for_read = _bits(rule for rule in rules if not rule.when.unread)

        # A rule is tried only if the document shows one of the topics that it asks for.
        asking = [(rule, rule.topics) for rule in rules if rule.topics]
        self._by_topic = KeyMasks(
            (topic, rule.bit) for rule, topics in asking for topic in topics.all[:1] or topics.any
        )
        self._barred = KeyMasks((t, rule.bit) for rule, topics in asking for t in topics.none)
        self._by_link = KeyMasks((t, r.bit) for r in rules if r.links for t in r.links.any)
        least: dict[str, float] = {}
        for _, topics in asking:
            if topics.min_score is not None:
                for topic in topics.all[:1] or topics.any:
                    least[topic] = min(least.get(topic, 1.0), topics.min_score)
        self._least_scores = list(least.items())

    def scope(self, context: Context, recipient: str = "") -> Scope:
        if context.channel == Channel.MAIL:
            return Scope(Channel.MAIL, self.circumstances.for_mail(context, recipient))
        host = ""
        if self._reads_host:
            host = plain_host(context.host) if context.host else host_of(context.url)
        lists = self.lists.holding(host, context.url)
        rules = self.circumstances.for_web(context, host, lists)
        listed = self._topics_of(lists) if lists else ()
        return Scope(Channel.WEB, rules, listed, self._reads_path and not context.url)

    def audience(self, context: Context, recipient: str) -> Hashable:
        """Equal for two recipients if no message could make the policy treat them apart."""
        return self.circumstances.audience(context, recipient)

    def asks_model(self, scope: Scope) -> bool:
        """Whether a result could change the action."""
        live = scope.rules & ~self._shadow
        return bool(scope.rules & (live ^ (live - 1)) & self._on_content)

    def decide(self, scope: Scope, basis: Basis, result: Result | None, reference: str) -> Verdict:
        """The last word. Unless `basis` is the content, `result` is that of the URL alone."""
        known = result or _NOTHING
        if basis is Basis.CONTENT:
            rules = scope.rules & self._for_read
        else:
            rules, known = scope.rules & self._for_unread, _sure(known)
        known = _with_topics(known, scope.listed)
        if basis is Basis.ERROR:
            match = self._despite_error(scope, known)
        else:
            match = self._first(rules & ~self._shadow, known)
        trial = None
        if rules & self._shadow:
            trial = self._first(rules & self._shadow & _above(match), known)
        return self._verdict(scope, basis, match, trial, known, result, reference)

    def decide_for_all(
        self, context: Context, basis: Basis, result: Result | None, reference: str
    ) -> Verdict:
        """The strictest of the recipients' verdicts: one's exception opens no other's mailbox."""
        if len(context.recipients) <= 1:
            return self.decide(self.scope(context, *context.recipients), basis, result, reference)
        audiences = {self.audience(context, name): name for name in context.recipients}
        scopes = [self.scope(context, name) for name in audiences.values()]
        verdicts = (self.decide(scope, basis, result, reference) for scope in scopes)
        return max(verdicts, key=_strictness)

    def decide_early(self, scope: Scope, guess: Result | None, reference: str) -> Verdict | None:
        """Allow or block a request if no content could change that. `guess` is the URL's result.

        A guess, however sure, only ever blocks: anyone can give a page an innocent address.
        """
        if scope.lacks_path:
            return None
        known = _with_topics(_sure(guess or _NOTHING), scope.listed)
        match = self._settled(scope.rules & ~self._shadow, scope.listed, known)
        if not match:
            return None
        trial = None
        if trials := scope.rules & self._shadow & _above(match):
            trial = self._settled(trials, scope.listed, known)
        # A tag names the page's topics, and a shadow rule has yet to see them.
        if match[0].action is Action.TAG or (
            match[0].action is Action.ALLOW and trials and not trial
        ):
            return None
        return self._verdict(scope, Basis.URL, match, trial, known, guess, reference)

    def _first(self, rules: int, known: Result) -> Match | None:
        if rules & self._on_content:
            shown = self._by_topic.naming(known.topics)
            if self._least_scores:
                score = known.scores.get
                high = [topic for topic, least in self._least_scores if score(topic, 0) >= least]
                shown |= self._by_topic.naming(high)
            rules &= shown | ~self._by_topic.rules
            if rules & self._barred.rules:
                rules &= ~self._barred.naming(known.topics)
            if rules & self._by_link.rules:
                rules &= self._by_link.naming(known.link_topics) | ~self._by_link.rules
        if rules:
            for number in numbers(rules):
                rule = self.rules[number]
                if (topics := rule.match(known)) is not None:
                    return rule, topics
        return None

    def _settled(self, rules: int, listed: tuple[str, ...], known: Result) -> Match | None:
        """The first rule, if it holds whatever the content may be."""
        if listed:
            rules &= ~self._barred.naming(listed)
        if not rules:
            return None
        rule = self.rules[(rules & -rules).bit_length() - 1]
        if not rule.reads_content:
            return rule, ()
        if not known.topics or not rule.topics or rule.topics.none or rule.when.unread is not None:
            return None
        topics = rule.match(
            known if rule.action is Action.BLOCK else _with_topics(_NOTHING, listed)
        )
        return None if topics is None else (rule, topics)

    def _despite_error(self, scope: Scope, known: Result) -> Match | None:
        """A failure overrides no rule that was settled already, nor any that is stricter."""
        live = scope.rules & ~self._shadow
        if match := self._settled(live, scope.listed, known):
            return match
        match = self._first(live & self._for_unread & self._for_read, known)
        if match and match[0].action.strictness > self.settings.on_error.strictness:
            return match
        return None

    def _verdict(
        self,
        scope: Scope,
        basis: Basis,
        match: Match | None,
        trial: Match | None,
        known: Result,
        result: Result | None,
        reference: str,
    ) -> Verdict:
        settings = self.settings
        name: str | None = None
        matched: tuple[str, ...] = ()
        if match:
            rule, matched = match
            action, name, message, tag = rule.action, rule.name, rule.message, rule.subject_tag
        elif basis is Basis.ERROR:
            action, message, tag = settings.on_error, "", ""
        else:
            action, message, tag = settings.default, settings.message, settings.subject_tag
        if action is Action.QUARANTINE and scope.channel is Channel.WEB:
            action = Action.BLOCK
        would, would_name = None, None
        if trial:
            would, would_name = trial[0].action, trial[0].name
            matched = trial[1] if action is Action.ALLOW else matched
        if settings.shadow and action is not Action.ALLOW:
            if not trial:
                would, would_name = action, name
            action, name, message = Action.ALLOW, None, ""
        if action is not Action.TAG or scope.channel is Channel.WEB:
            tag = ""
        return Verdict(
            action, name, message, known.topics, matched, reference, basis, tag, would, would_name,
            result,
        )  # fmt: skip

    def _topics_of(self, lists: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._list_topics[n] for n in lists if n in self._list_topics))

    def count_listed_links(self, result: Result, links: Sequence[str]) -> Result:
        """Let the lists, as well as the model, say what a document's links are about."""
        if not (links and self._list_topics and self._by_link.rules):
            return result
        listed = Counter(
            topic
            for link in links
            for topic in self._topics_of(self.lists.holding(host_of(link), link))
        )
        if not listed:
            return result
        counts = dict(listed | Counter(result.link_topics))
        return replace(result, link_topics=counts, link_count=max(result.link_count, len(links)))

    def leaves_encrypted(self, host: str, guessed: Iterable[str] = ()) -> bool:
        host = plain_host(host)
        if not self._closed_hosts.isdisjoint(domains_of(host)):
            return True
        never = self.never_decrypt
        lists = self.lists.holding(host)
        return any(name in never.lists for name in lists) or any(
            topic in never.topics for topic in (*guessed, *self._topics_of(lists))
        )


def _bits(rules: Iterable[Rule]) -> int:
    return sum(rule.bit for rule in rules)


def _strictness(verdict: Verdict) -> tuple[int, int]:
    return verdict.action.strictness, verdict.intended.strictness


def _above(match: Match | None) -> int:
    return match[0].bit - 1 if match else -1


def _suits_unread(rule: Rule) -> bool:
    """That a document lacks a topic cannot be said of one that nobody read."""
    if rule.when.unread is not None:
        return rule.when.unread
    return not rule.topics or bool(rule.topics.any or rule.topics.all)


def _sure(guess: Result) -> Result:
    if not guess.topics:
        return _NOTHING
    scores = {topic: guess.scores[topic] for topic in guess.topics if guess.scores[topic] >= SURE}
    return Result(scores, tuple(scores)) if scores else _NOTHING


def _with_topics(result: Result, topics: tuple[str, ...]) -> Result:
    if not topics:
        return result
    return replace(
        result,
        scores=result.scores | dict.fromkeys(topics, 1.0),
        topics=tuple(dict.fromkeys(topics + result.topics)),
    )

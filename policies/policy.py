"""A loaded policy: (topics, who, where, when) -> Verdict. It reads no file and no clock.

Deciding takes two steps. `scopes` finds the rules that apply whatever the content, and `decide`
finds the first of them that the content meets.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rubricator.classifier.document import Document
from rubricator.classifier.reading.mail.head import return_path
from rubricator.classifier.reading.wrappers import inner_url, may_wrap
from rubricator.classifier.result import Result
from rubricator.policies.authentication import read_results
from rubricator.policies.content import NOTHING, Content, Match, assigned_part, bits, with_topics
from rubricator.policies.context import Channel, Context
from rubricator.policies.lists import Lists
from rubricator.policies.normalise import domains_of, host_of, plain_host
from rubricator.policies.rule import CompiledRule
from rubricator.policies.schema import NeverDecrypt, PolicyFile
from rubricator.policies.scope import ScopeIndex
from rubricator.policies.verdict import Action, Stage, Verdict
from rubricator.policies.yaml_tree import Node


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
            CompiledRule(settings, number, tree.line_of(("rules", number)))
            for number in range(len(settings.rules))
        ]
        self.scope_index = ScopeIndex(rules)
        self.content = Content(rules)
        self.trusted_servers = frozenset(name.lower() for name in settings.trusted_servers)
        self._closed_hosts = frozenset(never_decrypt.hosts or ())
        self._list_topics = {name: li.topic for name, li in settings.lists.items() if li.topic}
        self._reads_host = bool(settings.lists or self.scope_index.hosts.rules) or bool(
            self.scope_index.urls.rules
        )
        self._reads_path = lists.has_pages or bool(self.scope_index.urls.rules)

        self._shadow = bits(rule for rule in rules if rule.shadow)

    def scopes(self, context: Context) -> list[Scope]:
        """One for each set of recipients who are treated alike; on the web, for each host."""
        if context.channel == Channel.MAIL:
            return [Scope(Channel.MAIL, rules) for rules in self.scope_index.for_mail(context)]
        scopes = self._web_scopes(context)
        for url in context.other_urls:
            scopes += self._web_scopes(replace(context, url=url, host=""))
        return scopes

    def _web_scopes(self, context: Context) -> list[Scope]:
        """The address's own, and that of the address inside a translator's or the like."""
        if not self._reads_host:
            return [self._web_scope(context, "")]
        host = plain_host(context.host) if context.host else host_of(context.url)
        scopes = [self._web_scope(context, host)]
        if may_wrap(host) and (inner := inner_url(context.url or host)):
            inside = replace(context, url=context.url and inner, host=host_of(inner))
            scopes.append(self._web_scope(inside, inside.host))
        return scopes

    def _web_scope(self, context: Context, host: str) -> Scope:
        lists = self.lists.holding(host, context.url)
        rules = self.scope_index.for_web(context, host, lists)
        listed = self._topics_of(lists) if lists else ()
        return Scope(Channel.WEB, rules, listed, self._reads_path and not context.url)

    def audience(self, context: Context, recipient: str) -> Hashable:
        """Equal for two recipients whom no rule tells apart, given what is known of the sender.

        What is only logged in shadow mode does not count.
        """
        acting = 0 if self.settings.shadow else ~self._shadow
        return self.scope_index.audience(context, recipient, acting)

    def audiences(self, context: Context) -> list[Context]:
        """The context once for each audience, with only its recipients."""
        found: dict[Hashable, list[str]] = {}
        for name in context.recipients:
            found.setdefault(self.audience(context, name), []).append(name)
        return [replace(context, recipients=tuple(names)) for names in found.values()]

    def asks_model(self, scope: Scope) -> bool:
        """Whether a result could change the action."""
        live = scope.rules & ~self._shadow
        if scope.listed:
            match = self.content.settled(
                scope.rules, scope.listed, with_topics(NOTHING, scope.listed)
            )
            if match and not match[0].shadow:
                return False
        return bool(scope.rules & (live ^ (live - 1)) & self.content.rules)

    def decide(self, scopes: Sequence[Scope], stage: Stage, result: Result | None) -> Verdict:
        """The strictest of the recipients' verdicts: one's exception opens no other's mailbox.

        Unless content was read, `result` is that of the URL alone. A request that its content
        could yet overrule gets the verdict, and the stage, of one that stays unread.
        """
        if len(scopes) == 1:
            return self._decide(scopes[0], stage, result)
        return max((self._decide(scope, stage, result) for scope in scopes), key=_strictness)

    def _decide(self, scope: Scope, stage: Stage, result: Result | None) -> Verdict:
        if stage is Stage.URL:
            return self._decide_early(scope, result) or self._decide(scope, Stage.UNREAD, result)
        if stage in (Stage.CONTENT, Stage.UNREADABLE):
            rules, known = scope.rules & self.content.for_read, result or NOTHING
        else:
            rules, known = scope.rules & self.content.for_unread, assigned_part(result)
        known = with_topics(known, scope.listed)
        if stage is Stage.ERROR:
            match = self._despite_error(scope, known)
        else:
            match = self._first(scope, stage, rules & ~self._shadow, known, self.settings.default)
        trial = None
        if rules & self._shadow:
            trial = self._first(scope, stage, rules & self._shadow & _above(match), known)
        return self._verdict(scope, stage, match, trial, known, result)

    def _first(
        self, scope: Scope, stage: Stage, rules: int, known: Result, default: Action = Action.ALLOW
    ) -> Match | None:
        """What could not be read is taken to be whatever would block it."""
        match = self.content.first(rules, known)
        if stage is not Stage.UNREADABLE or (match and match[0].action is Action.BLOCK):
            return match
        for rule in self.content.each(rules):
            if rule.action is Action.BLOCK and not rule.excludes(scope.listed):
                return rule, ()
            if self.content.settled(rule.bit, scope.listed, known):
                return match
        return None if default in (Action.BLOCK, Action.QUARANTINE) else match

    def _decide_early(self, scope: Scope, result: Result | None) -> Verdict | None:
        """Allow or block a request if no content could change that."""
        if scope.lacks_path:
            return None
        known = with_topics(assigned_part(result), scope.listed)
        match = self.content.settled(scope.rules & ~self._shadow, scope.listed, known)
        if not match:
            return None
        trial = None
        if trials := scope.rules & self._shadow & _above(match):
            trial = self.content.settled(trials, scope.listed, known)
        # A tag names the page's topics, and a shadow rule has yet to see them.
        if match[0].action is Action.TAG or (
            match[0].action is Action.ALLOW and trials and not trial
        ):
            return None
        return self._verdict(scope, Stage.URL, match, trial, known, result)

    def _despite_error(self, scope: Scope, known: Result) -> Match | None:
        """A failure overrides no rule that was settled already, nor any that is stricter."""
        live = scope.rules & ~self._shadow
        if match := self.content.settled(live, scope.listed, known):
            return match
        match = self.content.first(live & self.content.for_unread & self.content.for_read, known)
        if match and match[0].action.strictness > self.settings.on_error.strictness:
            return match
        return None

    def _verdict(
        self,
        scope: Scope,
        stage: Stage,
        match: Match | None,
        trial: Match | None,
        known: Result,
        result: Result | None,
    ) -> Verdict:
        settings = self.settings
        name: str | None = None
        matched: tuple[str, ...] = ()
        if match:
            rule, matched = match
            action, name, message, tag = rule.action, rule.name, rule.message, rule.subject_tag
        elif stage is Stage.ERROR:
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
            action, name, message, known.topics, matched, "", stage, tag, would, would_name,
            result,
        )  # fmt: skip

    def _topics_of(self, lists: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._list_topics[n] for n in lists if n in self._list_topics))

    def count_listed_links(self, result: Result, links: Sequence[str]) -> Result:
        """Let the lists, as well as the model, say what a document's links are about."""
        if not (links and self._list_topics and self.content.by_link.rules):
            return result
        listed = Counter(
            topic for link in links for topic in self._topics_of(self._lists_holding(link))
        )
        if not listed:
            return result
        counts = dict(listed | Counter(result.link_topics))
        return replace(result, link_topics=counts, link_count=max(result.link_count, len(links)))

    def _lists_holding(self, link: str) -> Iterable[str]:
        host = host_of(link)
        lists = self.lists.holding(host, link)
        if may_wrap(host) and (inner := inner_url(link)):
            return {*lists, *self.lists.holding(host_of(inner), inner)}
        return lists

    def leaves_encrypted(self, host: str, topics: Iterable[str] = ()) -> bool:
        host = plain_host(host)
        if not self._closed_hosts.isdisjoint(domains_of(host)):
            return True
        never = self.never_decrypt
        lists = self.lists.holding(host)
        return any(name in never.lists for name in lists) or any(
            topic in never.topics for topic in (*topics, *self._topics_of(lists))
        )


def _strictness(verdict: Verdict) -> tuple[int, int]:
    return verdict.action.strictness, verdict.intended.strictness


def _above(match: Match | None) -> int:
    return match[0].bit - 1 if match else -1


def with_headers(policy: Policy, context: Context, document: Document, raw: bytes = b"") -> Context:
    """Add what rules may ask of a message's header."""
    if not document.mail:
        return context
    results = context.authentication
    sender = context.sender if context.sender_known else return_path(raw)
    if raw and policy.trusted_servers:
        results = read_results(raw, policy.trusted_servers, is_bounce=sender == "") or results
    return Context(
        Channel.MAIL,
        client=context.client,
        user=context.user,
        sender=sender or "",
        sender_known=sender is not None,
        recipients=context.recipients,
        author=document.mail.sender_address,
        authentication=results,
        time=context.time,
    )

"""Which rules apply to a request or message, by everything but its content.

Each condition rules out those rules that state it and are not met; what is left applies.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from rubricator.policies.authentication import METHODS, vouches_for
from rubricator.policies.context import Channel, Context
from rubricator.policies.masks import HostMasks, KeyMasks, NetworkMasks, PatternMasks
from rubricator.policies.normalise import Location, locate, mailboxes
from rubricator.policies.rule import CompiledRule
from rubricator.policies.schedule import minute_of_week

Asked = TypeVar("Asked")

#: Clients and addresses whose rules are remembered. Any more are worked out again.
_REMEMBERED = 4096


class ScopeIndex:
    def __init__(self, rules: Sequence[CompiledRule]) -> None:
        def each(
            entries: Callable[[CompiledRule], Iterable[Asked]],
        ) -> Iterator[tuple[Asked, int]]:
            return ((entry, rule.bit) for rule in rules for entry in entries(rule))

        self.channels = KeyMasks(each(lambda rule: rule.channels))
        self.hosts = HostMasks(each(lambda rule: rule.when.host))
        self.urls = PatternMasks[Location](each(lambda rule: rule.when.url))
        self.lists = KeyMasks(each(lambda rule: rule.when.list))
        self.clients = NetworkMasks(each(lambda rule: rule.when.client))
        self.users = PatternMasks[str](each(lambda rule: rule.when.user))
        self.senders = PatternMasks[str](each(lambda rule: rule.when.sender))
        self.recipients = PatternMasks[str](each(lambda rule: rule.when.recipient))
        self.periods = KeyMasks(each(lambda rule: rule.periods.items()))
        self.authenticated = KeyMasks(each(lambda rule: {rule.when.authenticated} - {None}))
        self.results = {
            method: KeyMasks(
                (result, rule.bit) for rule in rules for result in getattr(rule.when, method)
            )
            for method in METHODS
        }

        self.groups = KeyMasks(each(lambda rule: rule.when.group))
        groups = {name: group for rule in rules for name, group in rule.groups.items()}
        named = [(groups[name], bits) for name, bits in self.groups.by_key.items()]
        self._member_clients = NetworkMasks((e, bits) for g, bits in named for e in g.clients)
        self._member_users = PatternMasks[str]((e, bits) for g, bits in named for e in g.users)
        self._member_senders = PatternMasks[str]((e, bits) for g, bits in named for e in g.senders)
        self._member_recipients = PatternMasks[str](
            (e, bits) for g, bits in named for e in g.recipients
        )

        self.sender_groups = self._member_senders.rules
        self._reads_sender = bool(
            self.senders.rules | self.sender_groups | self.authenticated.rules
        )
        self._reads_results = any(masks.rules for masks in self.results.values())
        self._for_client = lru_cache(_REMEMBERED)(self._client_rules)
        self._for_recipient = lru_cache(_REMEMBERED)(self._recipient_rules)
        self._for_minute = lru_cache(4)(self._minute_rules)

    def _client_rules(self, channel: Channel, client: str, user: str) -> tuple[int, int]:
        """The rules not ruled out, and those with a group that the client is in."""
        user = user.lower()
        users = self.users.matching(user, user) if user else 0
        member = self._member_users.matching(user, user) if user else 0
        rules = self.channels.naming([channel])
        rules &= (users | ~self.users.rules) & (self.clients.matching(client) | ~self.clients.rules)
        return rules, member | self._member_clients.matching(client)

    def _recipient_rules(self, recipient: str) -> tuple[int, int]:
        """The rules not ruled out, and those with a group that the recipient is in."""
        names = mailboxes(recipient) if recipient else ()
        rules = _matching(self.recipients, names) | ~self.recipients.rules
        return rules, _matching(self._member_recipients, names)

    def _minute_rules(self, minute: int) -> int:
        now = {zone: minute_of_week(minute * 60, zone) for zone, _ in self.periods.by_key}
        running = (period for period in self.periods.by_key if period[1] >> now[period[0]] & 1)
        return self.periods.naming(running) | ~self.periods.rules

    def for_web(self, context: Context, host: str, lists: Iterable[str]) -> int:
        rules, member = self._for_client(Channel.WEB, context.client, context.user)
        if self.groups.rules:
            rules &= member | ~self.groups.rules
        if rules & self.hosts.rules:
            rules &= self.hosts.matching(host) | ~self.hosts.rules
        if rules & self.lists.rules:
            rules &= self.lists.naming(lists) | ~self.lists.rules
        if rules & self.periods.rules:
            rules &= self._for_minute(int(context.time // 60))
        if rules & self.urls.rules:
            location = locate(context.url) if context.url else Location(host)
            rules &= self.urls.matching("".join(location), location) | ~self.urls.rules
        return rules

    def audience(self, context: Context, recipient: str) -> tuple[int, int]:
        """What is known before a message is sent: the rules left, and those whose group is met."""
        rules, member = self._for_client(Channel.MAIL, context.client, context.user)
        addressed, named = self._for_recipient(recipient)
        rules &= addressed
        return rules, rules & (member | named)

    def for_mail(self, context: Context, recipient: str) -> int:
        rules, member = self.audience(context, recipient)
        if self._reads_sender:
            rules &= self._sender_rules(context, member)
        elif self.groups.rules:
            rules &= member | ~self.groups.rules
        if rules & self.periods.rules:
            rules &= self._for_minute(int(context.time // 60))
        if self._reads_results:
            for method, masks in self.results.items():
                results = [r.result for r in context.authentication if r.method == method]
                rules &= masks.naming(results or ["none"]) | ~masks.rules
        return rules

    def _sender_rules(self, context: Context, member: int) -> int:
        """Each address stands on its own, so a true one cannot vouch for a forged one."""
        author = context.author or context.sender
        rules = 0
        for address in {author, context.sender}:
            names = mailboxes(address)
            named = _matching(self.senders, names)
            in_group = _matching(self._member_senders, names)
            met = (named | ~self.senders.rules) & (member | in_group | ~self.groups.rules)
            if address != author:
                met &= named | in_group
            if met & self.authenticated.rules:
                vouched = vouches_for(context.authentication, names[0])
                met &= self.authenticated.naming([vouched]) | ~self.authenticated.rules
            rules |= met
        return rules


def _matching(masks: PatternMasks[str], names: Iterable[str]) -> int:
    rules = 0
    for name in names:
        rules |= masks.matching(name, name)
    return rules

"""Which rules apply to a request or message, by everything but its content.

Each condition rules out those rules that state it and are not met; what is left applies.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from rubricator.policies.authentication import METHODS, vouches_for
from rubricator.policies.context import Channel, Context
from rubricator.policies.masks import HostMasks, KeyMasks, NetworkMasks, PatternMasks
from rubricator.policies.normalise import Location, locate, mailboxes
from rubricator.policies.readings import Readings
from rubricator.policies.rule import CompiledRule
from rubricator.policies.schedule import minute_of_week

Asked = TypeVar("Asked")

#: Clients and addresses whose rules are remembered. Any more are worked out again.
_REMEMBERED = 4096


class _Origin(NamedTuple):
    """The From address or the envelope sender, and the rules that it meets."""

    address: str
    is_author: bool
    named: int
    in_group: int


_NOBODY = _Origin("", True, 0, 0)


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

        recipients = [each for rule in rules for each in rule.when.recipient]
        recipients += [each for group, _ in named for each in group.recipients]
        senders = [each for rule in rules for each in rule.when.sender]
        senders += [each for group, _ in named for each in group.senders]
        self._readings = Readings(recipients, senders)
        self._reads_sender = bool(senders or self.authenticated.rules)
        self._reads_results = any(masks.rules for masks in self.results.values())
        self._for_client = lru_cache(_REMEMBERED)(self._client_rules)
        self._for_recipient = lru_cache(_REMEMBERED)(self._recipient_rules)
        self._for_origins = lru_cache(_REMEMBERED)(self._origins)
        self._for_minute = lru_cache(4)(self._minute_rules)

    def _client_rules(self, channel: Channel, client: str, user: str) -> tuple[int, int]:
        """The rules not ruled out, and those with a group that the client is in."""
        user = user.lower()
        users = self.users.matching(user, user) if user else 0
        member = self._member_users.matching(user, user) if user else 0
        rules = self.channels.naming([channel])
        rules &= (users | ~self.users.rules) & (self.clients.matching(client) | ~self.clients.rules)
        return rules, member | self._member_clients.matching(client)

    def _recipient_rules(self, recipient: str) -> list[tuple[int, int]]:
        """For each reading: the rules not ruled out, and those with a group that it is in."""
        readings = map(mailboxes, self._readings.of_recipient(recipient)) if recipient else [()]
        pairs = (
            (_matching(self.recipients, names), _matching(self._member_recipients, names))
            for names in readings
        )
        return [(named | ~self.recipients.rules, member) for named, member in dict.fromkeys(pairs)]

    def _origins(self, sender: str | None, author: str) -> list[list[_Origin]]:
        """For each reading of the sender, the addresses by which a message may meet a rule."""
        if sender is None:
            return [[self._origin(author, True) if author else _NOBODY]]
        readings = self._readings.of_sender(sender)
        origins = [self._origin(address, author in ("", address)) for address in readings]
        distinct = {origin[1:]: origin for origin in origins}.values()
        return [[o] if o.is_author else [self._origin(author, True), o] for o in distinct]

    def _origin(self, address: str, is_author: bool) -> _Origin:
        names = mailboxes(address)
        named, in_group = _matching(self.senders, names), _matching(self._member_senders, names)
        return _Origin(names[0], is_author, named, in_group)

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

    def audience(self, context: Context, recipient: str, among: int) -> Hashable:
        """The rules that the addresses leave open, `among` those given. It may be asked at RCPT."""
        return frozenset(
            tuple([rules & among for _, rules in case]) for case in self._cases(context, recipient)
        )

    def for_mail(self, context: Context) -> list[int]:
        """The distinct sets of rules that apply to the recipients, however each is read."""
        common = -1
        if self.periods.rules:
            common = self._for_minute(int(context.time // 60))
        if self._reads_results:
            for method, masks in self.results.items():
                results = [r.result for r in context.authentication if r.method == method]
                common &= masks.naming(results or ["none"]) | ~masks.rules
        found: dict[int, None] = {}
        for recipient in context.recipients or ("",):
            for case in self._cases(context, recipient):
                rules = 0
                # Each address stands on its own, so a true one cannot vouch for a forged one.
                for address, met in case:
                    if met & self.authenticated.rules:
                        vouched = vouches_for(context.authentication, address)
                        met &= self.authenticated.naming([vouched]) | ~self.authenticated.rules
                    rules |= met
                found[rules & common] = None
        return list(found)

    def _cases(self, context: Context, recipient: str) -> list[list[tuple[str, int]]]:
        """For each reading of the envelope, the sender's addresses and the rules each leaves."""
        rules, member = self._for_client(Channel.MAIL, context.client, context.user)
        readings = [[_NOBODY]]
        if self._reads_sender:
            sender = context.sender if context.sender_known else None
            readings = self._for_origins(sender, context.author)
        return [
            [(each.address, rules & addressed & self._met(each, member | named)) for each in both]
            for addressed, named in self._for_recipient(recipient)
            for both in readings
        ]

    def _met(self, origin: _Origin, member: int) -> int:
        met = (origin.named | ~self.senders.rules) & (member | origin.in_group | ~self.groups.rules)
        return met if origin.is_author else met & (origin.named | origin.in_group)


def _matching(masks: PatternMasks[str], names: Iterable[str]) -> int:
    rules = 0
    for name in names:
        rules |= masks.matching(name, name)
    return rules

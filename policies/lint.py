"""Finds what is valid in a policy but cannot be meant: above all, rules that never match.

A rule is split into cases, one for each choice among its conditions' entries. It never matches if
some earlier rule takes every case. Whatever is reported is certain, but not all is found.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from rubricator.policies.context import Channel
from rubricator.policies.errors import Problem
from rubricator.policies.masks import numbers
from rubricator.policies.misplaced import misplaced_values
from rubricator.policies.policy import Policy
from rubricator.policies.rule import CompiledRule
from rubricator.policies.schema import Group, Links, Topics
from rubricator.policies.verdict import Action

#: A rule with more distinct cases than this is taken to be of use.
MAX_CASES = 1000


def warnings_for(policy: Policy) -> list[Problem]:
    found = [*_forgeable_rules(policy), *_list_faults(policy), *_bare_pages(policy)]
    for rule, why in dead_rules(policy):
        found.append((rule.line, f'the rule "{rule.name}" can never match: {why}'))
    found += misplaced_values(policy)
    return [Problem(policy.name, line, text) for line, text in sorted(found)]


def dead_rules(policy: Policy) -> Iterator[tuple[CompiledRule, str]]:
    """Each rule that can never match, and why."""
    earlier = 0
    exact = sum(rule.bit for rule in policy.rules if any(url.exact for url in rule.when.url))
    for rule in policy.rules:
        # A rule for one page does not cover what is below that page.
        rivals = earlier if all(url.exact for url in rule.when.url) else earlier & ~exact
        if why := _contradiction(rule) or _hidden(policy, rule, rivals):
            yield rule, why
        elif not rule.shadow:
            earlier |= rule.bit


def _contradiction(rule: CompiledRule) -> str:
    if not rule.channels:
        return (
            "no channel meets all its conditions. `host`, `url`, `list` and `unread` are for the "
            "web; `sender`, `recipient` and authentication are for mail. Split it in two."
        )
    if rule.groups and not any(_reaches(group, rule) for group in rule.groups.values()):
        return "its group has nobody on its channel. The web knows only `clients` and `users`."
    if rule.links and rule.when.unread:
        return "what is unread has no links. Remove `unread` or `links`."
    if (topics := rule.topics) and topics.min_score is None:
        barred = set(topics.none)
        if barred & set(topics.all) or (topics.any and barred >= set(topics.any)):
            return "the topics that it asks for are also under `none`. Remove them there."
    return ""


def _reaches(group: Group, rule: CompiledRule) -> bool:
    by_mail = Channel.MAIL in rule.channels and (group.recipients or group.senders)
    return bool(group.clients or group.users or by_mail)


def _hidden(policy: Policy, rule: CompiledRule, earlier: int) -> str:
    cases = {earlier}
    for choices in _indexed_choices(policy, rule):
        cases = {case & choice for case in cases for choice in choices}
        if 0 in cases or len(cases) > MAX_CASES:
            return ""
    takers = set()
    for topic in (rule.topics.any if rule.topics else ()) or [""]:
        present = {topic, *(rule.topics.all if rule.topics else ())}
        asking = policy.content.by_topic.naming(present) | ~policy.content.by_topic.rules
        for case in cases:
            others = (policy.rules[number] for number in numbers(case & asking))
            if not (taker := next((o for o in others if _takes(o, rule, present)), None)):
                return ""
            takers.add(taker)
    first = islice(sorted(takers, key=lambda taker: taker.bit), 3)
    names = " or ".join(f'"{taker.name}" (line {taker.line})' for taker in first)
    return f"{names} decides first. Move it up, or remove it."


def _indexed_choices(policy: Policy, rule: CompiledRule) -> Iterator[set[int]]:
    """For each condition, the rules that each of this rule's entries would satisfy."""
    index, when = policy.scope_index, rule.when

    def choices(stating: int, named: Iterable[int]) -> set[int]:
        return {rules | ~stating for rules in named} or {~stating}

    yield {index.channels.naming([channel]) for channel in rule.channels}
    yield choices(index.hosts.rules, map(index.hosts.matching, _hosts(rule)))
    # A pattern that matches another's text, stars and all, matches whatever that one does.
    yield choices(index.urls.rules, (index.urls.matching(url.text, url.sample) for url in when.url))
    for masks, globs in (
        (index.users, when.user),
        (index.senders, when.sender),
        (index.recipients, when.recipient),
    ):
        yield choices(masks.rules, (masks.matching(glob.text, glob.text) for glob in globs))
    yield choices(index.clients.rules, map(index.clients.covering, when.client))
    keyed = [(index.groups, when.group), (index.lists, when.list)]
    keyed += [(masks, getattr(when, method)) for method, masks in index.results.items()]
    for named, keys in keyed:
        yield choices(named.rules, (named.naming([key]) for key in keys))
    content = policy.content
    on_web = Channel.WEB in rule.channels
    yield {kind for kind in (content.for_read, content.for_unread * on_web) if kind & rule.bit}


def _hosts(rule: CompiledRule) -> Iterable[str]:
    return rule.when.host or [url.sample.host for url in rule.when.url]


def _takes(earlier: CompiledRule, later: CompiledRule, present: set[str]) -> bool:
    """Whether the conditions that have no index hold for `earlier` whenever they do for `later`."""
    return (
        earlier.when.authenticated in (None, later.when.authenticated)
        and (not earlier.topics or _takes_topics(earlier.topics, later.topics, present))
        and (not earlier.links or _takes_links(earlier.links, later.links))
        and (not earlier.periods or _takes_periods(earlier, later))
    )


def _takes_topics(earlier: Topics, later: Topics | None, present: set[str]) -> bool:
    if not later or not set(earlier.none) <= set(later.none):
        return False
    if earlier.min_score is None or later.min_score is None:
        if (earlier.any or earlier.all) and earlier.min_score != later.min_score:
            return False
    elif earlier.min_score > later.min_score:
        return False
    return present >= set(earlier.all) and (not earlier.any or not present.isdisjoint(earlier.any))


def _takes_links(earlier: Links, later: Links | None) -> bool:
    return (
        later is not None
        and set(later.any) <= set(earlier.any)
        and earlier.min_count <= later.min_count
        and earlier.min_share <= later.min_share
    )


def _takes_periods(earlier: CompiledRule, later: CompiledRule) -> bool:
    outside = (minutes & ~earlier.periods.get(zone, 0) for zone, minutes in later.periods.items())
    return bool(later.periods) and not any(outside)


def is_forgeable(rule: CompiledRule) -> bool:
    """Whether the rule allows mail for a sender's address alone, which anyone can write.

    `spf`, `dkim` and `dmarc` are no proof: they may have passed for the forger's own domain.
    """
    when = rule.when
    by_sender = when.sender or any(group.senders for group in rule.groups.values())
    proven = when.authenticated or when.client or when.user
    return (
        rule.action is Action.ALLOW
        and Channel.MAIL in rule.channels
        and bool(by_sender)
        and not proven
    )


def _forgeable_rules(policy: Policy) -> Iterator[tuple[int, str]]:
    for rule in filter(is_forgeable, policy.rules):
        yield (
            rule.line,
            f'a forged From or envelope sender can meet the rule "{rule.name}". Add '
            "`authenticated: yes`, which needs `trusted_servers`, or its server as `client`.",
        )


def _list_faults(policy: Policy) -> Iterator[tuple[int, str]]:
    used = {*policy.scope_index.lists.by_key, *policy.never_decrypt.lists}
    for name, tally in policy.lists.tallies.items():
        line = policy.tree.line_of(("lists", name))
        if tally.skipped:
            yield (
                line,
                f"{tally.skipped:,} of the lines of the list {name!r} are not hosts or URLs and "
                f"are skipped. The first is {tally.first_skipped}.",
            )
        if not tally.entries:
            yield line, f"the list {name!r} is empty, so nothing matches it."
        elif tally.entries == tally.bare_words:
            yield line, f"the list {name!r} has only bare words. Write a top-level domain as .xyz."
        if name not in used and not policy.settings.lists[name].topic:
            yield line, f"the list {name!r} does nothing. Name it in a rule, or give it a `topic`."


def _bare_pages(policy: Policy) -> Iterator[tuple[int, str]]:
    web = [rule for rule in policy.rules if Channel.WEB in rule.channels]
    if policy.settings.default is not Action.BLOCK or any(rule.when.unread for rule in web):
        return
    for rule in web:
        if rule.topics and rule.action is not Action.BLOCK:
            yield (
                rule.line,
                f'pages that "{rule.name}" lets through lose their images and scripts, which have '
                "no topic, to `default: block`. Add a last rule that allows `unread: yes`.",
            )
            return

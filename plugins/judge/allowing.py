"""The narrowest exception that lets a logged case through: the rule behind "Always allow".

It stands just above the rule that decided, so those above still hold. It also leaves out every
topic that the rules below act on and that this case does not have.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from typing import Any

from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.urls import as_written
from rubricator.plugins.judge.checking import check
from rubricator.plugins.judge.deciding import bare_url, decide
from rubricator.plugins.judge.entries import context_of
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.snapshot import Snapshot
from rubricator.plugins.store.rows import Entry
from rubricator.policies.authentication import vouches_for
from rubricator.policies.context import Channel
from rubricator.policies.editing import with_allow_rule
from rubricator.policies.lint import dead_rules, is_forgeable
from rubricator.policies.normalise import plain_address, plain_host
from rubricator.policies.patterns import EXACT, parse_address_pattern
from rubricator.policies.policy import Policy
from rubricator.policies.verdict import Action, Stage, Verdict

SCOPES = ("everyone", "client", "user", "recipient")

_NAMED = "always allow "
#: Mail from here has come through a relay of our own, which passes on anyone's.
_RELAYS = [
    ip_network(each)
    for each in ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1", "fc00::/7")
]


@dataclass(frozen=True, slots=True)
class Allowance:
    #: Such as "the page example.org/a for ann".
    what: str
    #: The policy's new text. Empty if it allows this already.
    text: str
    #: The rule that the new one stands above, or that allows this already.
    rule: str
    #: A message with a forged From could meet the new rule.
    forgeable: bool = False


def allow(judge: Judge, text: str, entry: Entry, scope: str, *, site: bool = False) -> Allowance:
    """Raises InputError if no safe rule would mend the case."""
    policy = judge.validate(text)
    what, when = _web(entry, site) if entry.channel == Channel.WEB else _mail(policy, entry)
    when |= _audience(entry, scope)
    whom = when.get(scope) or when.get("recipient")
    what += f" for {', '.join(whom or ['everyone'])}"
    name = _NAMED + what
    _require_literal(when)

    cause = _verdict(judge, _without_exceptions(policy), entry)
    if cause.intended is Action.ALLOW:
        _require_no_query_rule(policy, entry)
        return Allowance(what, "", _rule_of(cause))
    now = _verdict(judge, policy, entry)
    for position, conditions in _candidates(policy, entry, _rule_of(cause), when):
        edited = with_allow_rule(text, position, name, conditions)
        new = judge.validate(edited)
        added = new.rules[position]
        if _verdict(judge, new, entry).intended is not Action.ALLOW:
            continue
        if now.intended is Action.ALLOW:
            if any(rule.name == name for rule in policy.rules):
                return Allowance(what, "", name)
            if any(rule is added for rule, _ in dead_rules(new)):
                return Allowance(what, "", _rule_of(now))
        if failures := check(new, lambda: judge.model).failures:
            raise InputError(f"Nothing was changed: with that exception, {failures[0].text}")
        return Allowance(what, edited, _rule_of(cause), is_forgeable(added))
    raise InputError(f"No exception would let {what} through. Edit the policy instead.")


def _web(entry: Entry, site: bool) -> tuple[str, dict[str, Any]]:
    if not entry.host:
        raise InputError("This has no host that a rule could name.")
    # Of a tunnel, only the host is ever known.
    if site or not entry.url:
        return f"the site {entry.host}", {"host": [entry.host]}
    page = (f"[{entry.host}]" if ":" in entry.host else entry.host) + (
        as_written(entry.url).path or "/"
    )
    return f"the page {page}", {"url": [EXACT + page]}


def _mail(policy: Policy, entry: Entry) -> tuple[str, dict[str, Any]]:
    context = context_of(entry)
    # Mailing lists give each message an envelope sender of its own.
    senders = [each for each in (context.author, entry.sender) if each]
    if not senders:
        raise InputError("This has no sender that a rule could name.")
    for sender in senders:
        if policy.trusted_servers and vouches_for(context.authentication, plain_address(sender)):
            return f"authenticated mail from {sender}", {"sender": [sender], "authenticated": True}
    what, when = f"mail from {senders[0]}", {"sender": senders[:1]}
    if _is_outside(entry.client):
        return f"{what} sent by {entry.client}", when | {"client": [entry.client]}
    if not entry.recipients:
        raise InputError("Nothing tells this sender from a forgery. Edit the policy instead.")
    return what, when | {"recipient": list(entry.recipients)}


def _is_outside(client: str) -> bool:
    try:
        address = ip_address(plain_host(client))
    except ValueError:
        return False
    return not any(address in relays for relays in _RELAYS)


def _audience(entry: Entry, scope: str) -> dict[str, Any]:
    if scope == "everyone":
        return {}
    recipient = entry.recipients[0] if len(entry.recipients) == 1 else ""
    if not (name := {"client": entry.client, "user": entry.user, "recipient": recipient}[scope]):
        raise InputError(f"This decision has no single {scope}.")
    return {scope: [name]}


def _require_literal(when: dict[str, Any]) -> None:
    """The values come from traffic, so none may bring a wildcard or a second entry with it."""
    for key in "host", "url", "user", "sender", "recipient":
        for value in when.get(key, ()):
            # In a path, a star stands for a token that the log left out.
            pattern = value.partition("/")[0] if key == "url" else value
            try:
                if key in ("sender", "recipient"):
                    pattern = parse_address_pattern(value).text
            except ValueError:
                pattern = "*"
            if "*" in pattern or not value.isprintable():
                raise InputError(f"{value!r} is not one {key}. Edit the policy instead.")


def _require_no_query_rule(policy: Policy, entry: Entry) -> None:
    """The log keeps no query string, so a case that one decided only seems to be allowed now."""
    for rule in policy.rules:
        on_query = any(url.sample.query for url in rule.when.url)
        if on_query and rule.action is not Action.ALLOW and rule.name == _rule_of(entry):
            raise InputError(
                f"The rule “{rule.name}” reads the query string, which the log does not keep. "
                "Edit the policy instead."
            )


def _candidates(
    policy: Policy, entry: Entry, deciding: str, when: dict[str, Any]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Positions and conditions, the narrowest first. Rules may share a name."""
    places = [n for n, rule in enumerate(policy.rules) if rule.name == deciding]
    for position in reversed(places or [len(policy.rules)]):
        others = {
            topic
            for rule in policy.rules[position:]
            if rule.topics and rule.action is not Action.ALLOW and entry.channel in rule.channels
            for topic in rule.topics.any + rule.topics.all
        } - set(entry.topics)
        # A whole site has pages on many topics, and whoever allows it has chosen so.
        if others and not (entry.url and "host" in when):
            yield position, when | {"topics": {"none": sorted(others)}}
        yield position, when


def _without_exceptions(policy: Policy) -> Policy:
    """An exception for one person must not hide the rule that stops the others."""
    rules = tuple(
        written.model_copy(update={"name": rule.name})
        for written, rule in zip(policy.settings.rules, policy.rules, strict=True)
        if not (rule.action is Action.ALLOW and rule.name.startswith(_NAMED))
    )
    settings = policy.settings.model_copy(update={"rules": rules})
    return Policy(
        settings,
        policy.lists,
        policy.never_decrypt,
        tree=policy.tree,
        text=policy.text,
        name=policy.name,
        path=policy.path,
    )


def _verdict(judge: Judge, policy: Policy, entry: Entry) -> Verdict:
    context, model = context_of(entry), judge.model
    snapshot = Snapshot(policy, lambda: model)
    return decide(snapshot, bare_url(context), context, Stage(entry.stage), entry.result)


def _rule_of(outcome: Verdict | Entry) -> str:
    return (outcome.shadow_rule if outcome.shadow_action else outcome.rule) or "default"

"""Naming the corrections and lists behind a verdict, for the log and for people."""

from collections.abc import Iterable, Sequence

from rubricator.classifier.corrections.correction import CorrectionScope
from rubricator.classifier.document import Document
from rubricator.plugins.store.rows import Correction
from rubricator.policies.content import NOTHING
from rubricator.policies.context import Channel, Context
from rubricator.policies.normalise import host_of, plain_host
from rubricator.policies.policy import Policy
from rubricator.policies.verdict import Action, Stage, Verdict


def deciding_lists(
    policy: Policy, verdict: Verdict, context: Context, document: Document
) -> tuple[str, ...]:
    """Those that the deciding rule names, or that gave the page or its links the rule's topic."""
    lists, named = policy.settings.lists, (verdict.rule, verdict.shadow_rule)
    if not lists or not any(named):
        return ()
    host = plain_host(context.host) if context.host else host_of(context.url)
    holding = policy.lists.holding(host, context.url)
    found: list[str] = []
    for rule in policy.rules:
        if rule.name in named:
            found += [
                n for n in holding if n in rule.when.list or lists[n].topic in verdict.matched
            ]
            for link in document.links if rule.links else ():
                of_link = policy.lists.holding(host_of(link), link)
                found += [n for n in of_link if rule.links and lists[n].topic in rule.links.any]
    return tuple(dict.fromkeys(found))


def lists_in_the_way(policy: Policy, context: Context) -> tuple[str, ...]:
    """The lists that would stop a page even if it had no topic."""
    if context.channel is not Channel.WEB:
        return ()
    verdict = policy.decide(policy.scopes(context), Stage.CONTENT, NOTHING)
    stopped = verdict.intended is not Action.ALLOW
    return deciding_lists(policy, verdict, context, Document()) if stopped else ()


def list_warning(lists: Sequence[str], what: str) -> str:
    return (
        f"The list {', '.join(lists)} still decides for {what}: no correction overrules a list. "
        "Take it off the list, or allow it in the policy."
    )


def said(labels: Iterable[tuple[str, bool]]) -> str:
    return ", ".join(topic if present else f"not {topic}" for topic, present in labels)


def reach_of(row: Correction) -> str:
    """How far a correction holds, such as "the site example.org"."""
    match row.scope:
        case CorrectionScope.SITE:
            reach = f"the site {row.origin or row.label}"
        case CorrectionScope.SECTION:
            reach = "this address and all below it"
        case CorrectionScope.SENDER:
            reach = f"the sender {row.origin}"
        case CorrectionScope.PAGE:
            reach = "this page" + (row.origin and f" on {row.origin}")
        case _:
            reach = "this message" + (row.origin and f" from {row.origin}")
    return reach + (row.recipient and f", for {row.recipient} alone")

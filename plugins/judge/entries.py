"""Verdicts to rows of the decision log, and rows back to what a policy needs to decide again."""

from typing import Any

from rubricator.classifier.document import Document
from rubricator.classifier.result import Evidence
from rubricator.plugins.store.rows import Entry
from rubricator.policies.context import Authentication, Channel, Context
from rubricator.policies.normalise import host_of, plain_host
from rubricator.policies.verdict import Verdict


def entry_of(
    verdict: Verdict, context: Context, document: Document, evidence: dict[str, list[Evidence]]
) -> Entry:
    """The log itself drops the URL's query string and credentials."""
    facts: dict[str, Any] = {"topics": verdict.topics}
    if not context.sender_known:
        facts["sender_known"] = False
    if verdict.lists:
        facts["lists"] = verdict.lists
    if verdict.amendments:
        facts["amendments"] = verdict.amendments
    if verdict.neighbours:
        facts["neighbours"] = verdict.neighbours
    if verdict.unreadable:
        facts["unreadable"] = verdict.unreadable
    if context.author:
        facts["author"] = context.author
    if document.mail and document.mail.sender_name:
        facts["author_name"] = document.mail.sender_name
    if context.authentication:
        facts["authentication"] = [[a.method, a.result, a.domain] for a in context.authentication]
    return Entry(
        reference=verdict.reference,
        time=context.time,
        channel=str(context.channel),
        action=str(verdict.action),
        rule=verdict.rule or "",
        shadow_action=str(verdict.shadow_action or ""),
        shadow_rule=verdict.shadow_rule or "",
        url=context.url,
        host=plain_host(context.host) if context.host else host_of(context.url),
        title=document.title,
        client=context.client,
        user=context.user,
        sender=context.sender,
        recipients=context.recipients,
        stage=str(verdict.stage),
        result=verdict.result,
        unscanned=verdict.unscanned,
        sketch=verdict.sketch,
        evidence=evidence,
        facts=facts,
    )


def context_of(entry: Entry) -> Context:
    return Context(
        Channel(entry.channel),
        url=entry.url,
        host=entry.host,
        client=entry.client,
        user=entry.user,
        sender=entry.sender,
        recipients=entry.recipients,
        sender_known=entry.facts.get("sender_known", True),
        author=entry.facts.get("author", ""),
        authentication=tuple(Authentication(*a) for a in entry.facts.get("authentication", ())),
        time=entry.time,
    )

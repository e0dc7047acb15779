"""Trying a URL, a text, a page or a message. Nothing is fetched, logged or kept."""

import hashlib
import time
from codecs import BOM_UTF8
from dataclasses import replace
from ipaddress import ip_address
from itertools import islice

from rubricator.classifier.datasets.inputs import Form, Input, Inputs, first_of, read_bytes
from rubricator.classifier.document import Document, Kind, MailFacts
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.urls import with_scheme
from rubricator.plugins.console.clock import clock_of
from rubricator.plugins.console.console import Answer, Console, RefusedError
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import describe_result
from rubricator.policies.context import Channel, Context

KINDS = {"url": Form.URLS, "text": Form.TEXT, "html": Form.HTML, "mail": Form.MAIL}
#: Further documents in a file are counted up to this many.
MOST_COUNTED = 1000


def form(console: Console, params: Params) -> Answer:
    return {"verdict": None, "beside": _digest(params)}


def judge(console: Console, params: Params) -> Answer:
    try:
        name, inputs = _inputs(params)
        tried = first_of(inputs, name or "The text")
        document = tried.read("" if tried.bare_url else params.text("url").strip())
        if _is_for_mail(params) and not document.mail and document.kind is not Kind.URL:
            facts = MailFacts(sender_address=params.text("sender").strip())
            document = replace(document, kind=Kind.MAIL, mail=facts)
        moment = clock_of(console).read("time", params.text("time"))
        context = replace(_context(params, document), time=moment or time.time())
    except InputError as error:
        raise RefusedError(str(error), form(console, params)) from error
    raw = tried.content if isinstance(tried.content, bytes) and tried.form is Form.MAIL else b""
    verdict = console.judge.examine(document, context, raw)
    return form(console, params) | {
        "judged": {
            "file": name,
            "more": (more := sum(1 for _ in islice(inputs, MOST_COUNTED))),
            "more_uncounted": more == MOST_COUNTED,
            "start": " ".join(document.text[:400].split())[:120],
            "sender": context.sender or "",
            "recipients": context.recipients,
            "client": context.client,
            "user": context.user,
            "time": context.time,
        },
        "verdict": {
            "kind": document.kind,
            "title": document.title,
            "url": document.url,
            "action": verdict.action,
            "rule": verdict.rule or "",
            "shadow_action": verdict.shadow_action or "",
            "shadow_rule": verdict.shadow_rule or "",
            "unscanned": verdict.unscanned,
            # A page that can be read has the last word, unless its address settles it.
            "content_decides": document.kind is Kind.URL
            and console.judge.url(context, log=False) is None,
            "topics": verdict.topics,
            "lists": verdict.lists,
            "amendments": [each._asdict() for each in verdict.amendments],
            "neighbours": [each._asdict() for each in verdict.neighbours],
            **describe_result(verdict.result, console.judge.explain(document, verdict)),
        },
    }


def _inputs(params: Params) -> tuple[str, Inputs]:
    """The documents, and the name of the file if they come from one."""
    text, url = params.text("content").strip(), params.text("url").strip()
    kind = params.choice("kind", KINDS)
    # What was typed since a file was last judged takes its place.
    typed_since = text and params.text("beside") not in ("", _digest(params))
    name, uploaded = (params.but(kept="") if typed_since else params).upload()
    if uploaded:
        return name, read_bytes(uploaded, name, KINDS.get(kind))
    if not (text or url):
        raise InputError("Give a URL, some text or a file to judge.")
    if kind == "url" or not text:
        return "", iter([Input("", Form.RECORDS, {"url": with_scheme(text or url)})])
    # Pasted text is decoded already. The mark overrules any charset that it declares.
    pasted = BOM_UTF8 + text.encode()
    if _is_for_mail(params) and first_of(read_bytes(pasted, "The text"), "The text").bare_url:
        kind = kind or "text"
    return "", read_bytes(pasted, "The text", KINDS.get(kind))


def _digest(params: Params) -> str:
    return hashlib.sha256(params.text("content").strip().encode()).hexdigest()[:16]


def _is_for_mail(params: Params) -> bool:
    return bool(params.text("sender").strip() or params.text("recipient").strip())


def _context(params: Params, document: Document) -> Context:
    client, user = params.text("client").strip(), params.text("user").strip()
    try:
        if client:
            ip_address(client)
    except ValueError:
        raise InputError("The client must be an IP address, such as 10.1.2.3.") from None
    if not document.mail:
        return Context(Channel.WEB, document.url, client=client, user=user)
    sender = params.text("sender").strip() or document.mail.sender_address
    return Context(
        Channel.MAIL,
        client=client,
        user=user,
        sender=sender,
        sender_known=bool(sender),
        recipients=tuple(params.text("recipient").replace(",", " ").split()),
    )

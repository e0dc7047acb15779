"""Trying a URL, a text, a page or a message. Nothing is fetched, logged or kept."""

import re
from dataclasses import replace
from ipaddress import ip_address

from rubricator.classifier.datasets.inputs import Form, Input, sniff
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.plugins.console.console import Answer, Console, RefusedError
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import describe_result
from rubricator.policies.context import Channel, Context

KINDS = {"url": Form.RECORDS, "text": Form.TEXT, "html": Form.HTML, "mail": Form.MAIL}

_LONE_URL = re.compile(
    rb"https?://\S+|(?:[-\w\x80-\xff]+\.){1,127}[-\w\x80-\xff]+(?:[:/]\S*)?", re.I
)


def form(console: Console, params: Params) -> Answer:
    return {"verdict": None}


def judge(console: Console, params: Params) -> Answer:
    try:
        tried = _read(params)
        document = tried.read()
        if document.kind is Kind.PAGE:
            document = replace(document, url=params.text("url").strip())
        context = _context(params, document)
    except InputError as error:
        raise RefusedError(str(error), form(console, params)) from error
    raw = tried.content if isinstance(tried.content, bytes) else b""
    verdict = console.judge.examine(document, context, raw)
    return {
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
            **describe_result(verdict.result, console.judge.explain(document, verdict)),
        }
    }


def _read(params: Params) -> Input:
    text, url = params.text("content").strip(), params.text("url").strip()
    kind = params.choice("kind", KINDS)
    uploaded = params.upload("file")
    content = uploaded or text.encode()
    if not (content or url):
        raise InputError("Give a URL, some text or a file to judge.")
    if kind == "url" or not content or (not kind and _LONE_URL.fullmatch(content)):
        address = content.decode(errors="replace").strip() or url
        return Input(
            "", Form.RECORDS, {"url": address if "://" in address else f"http://{address}"}
        )
    form = KINDS.get(kind) or sniff(content)
    if form is Form.MBOX:
        return Input("", Form.MAIL, content.lstrip().partition(b"\n")[2])
    if form is Form.MAIL or uploaded:
        return Input("", Form.TEXT if form is Form.RECORDS else form, content)
    # Pasted text is decoded already, whatever charset it declares.
    return Input("", form, {"url": url, "html" if form is Form.HTML else "text": text})


def _context(params: Params, document: Document) -> Context:
    client, user = params.text("client").strip(), params.text("user").strip()
    try:
        if client:
            ip_address(client)
    except ValueError:
        raise InputError("The client must be an IP address, such as 10.1.2.3.") from None
    if not document.mail:
        return Context(Channel.WEB, document.url, client=client, user=user)
    return Context(
        Channel.MAIL,
        client=client,
        user=user,
        sender=params.text("sender").strip() or document.mail.sender_address,
        recipients=tuple(params.text("recipient").replace(",", " ").split()),
    )

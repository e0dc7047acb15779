"""Trying a URL, a text, a page or a message. Nothing is fetched, logged or kept."""

from codecs import BOM_UTF8
from ipaddress import ip_address

from rubricator.classifier.datasets.inputs import Form, Input, first_of, read_bytes
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.urls import with_scheme
from rubricator.plugins.console.console import Answer, Console, RefusedError
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import describe_result
from rubricator.policies.context import Channel, Context

KINDS = {"url": Form.URLS, "text": Form.TEXT, "html": Form.HTML, "mail": Form.MAIL}


def form(console: Console, params: Params) -> Answer:
    return {"verdict": None}


def judge(console: Console, params: Params) -> Answer:
    try:
        tried = _read(params)
        document = tried.read("" if tried.bare_url else params.text("url").strip())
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
    name, uploaded = params.upload()
    if uploaded:
        return first_of(read_bytes(uploaded, name, KINDS.get(kind)), name)
    if not (text or url):
        raise InputError("Give a URL, some text or a file to judge.")
    if kind == "url" or not text:
        return Input("", Form.RECORDS, {"url": with_scheme(text or url)})
    # Pasted text is decoded already. The mark overrules any charset that it declares.
    return first_of(read_bytes(BOM_UTF8 + text.encode(), "The text", KINDS.get(kind)), "The text")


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

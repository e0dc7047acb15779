"""The addon: it judges each request by its URL, and sends each page through the gate."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from weakref import WeakKeyDictionary

from mitmproxy import http
from mitmproxy.proxy import commands
from mitmproxy.proxy.layers.http._hooks import (
    HttpRequestHook,
    HttpResponseHeadersHook,
    HttpResponseHook,
)

from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.web import ProxyOptions
from rubricator.plugins.web.gate.gate import Gate, request_changes, screen
from rubricator.plugins.web.headers import stamped
from rubricator.plugins.web.names import judge_url
from rubricator.plugins.web.pages import OwnPage, block_page
from rubricator.plugins.web.proxy.patches.stream import HeldResponse, held
from rubricator.plugins.web.proxy.tunnels import Tunnels
from rubricator.plugins.web.proxy.visitors import Visitor, Visitors
from rubricator.plugins.web.reviews import ReviewDesk, is_review
from rubricator.policies.context import Context
from rubricator.policies.verdict import Verdict

log = logging.getLogger(__name__)

#: What the filter needs of mitmproxy's options.
SETTINGS = {
    # No site is contacted before its name has been judged.
    "connection_strategy": "lazy",
    # WebSockets pass as raw bytes: mitmproxy would gather each message whole, however large.
    "websocket": False,
    "rawtcp": True,
}
#: After these, pages would come through a connection that is no longer read.
_WEB_UPGRADE = re.compile(r"\b(h2c?|http|tls|spdy)\b", re.IGNORECASE)


class Filter:
    name = "rubricator-filter"

    def __init__(self, options: ProxyOptions, runtime: Runtime) -> None:
        self.visitors = Visitors(options, runtime.addresses)
        self.tunnels = Tunnels(runtime.judge, self.visitors, decrypt=options.decrypt)
        #: Once set, clients are asked not to send another request on the same connection.
        self.stopping = False
        self._judge = runtime.judge
        self._hold = options.hold
        self._desk = ReviewDesk(runtime.store)
        #: Requests on their way to the origin, with the URL's verdict if it had one.
        self._sent: WeakKeyDictionary[http.HTTPFlow, tuple[Context, Verdict | None]] = (
            WeakKeyDictionary()
        )

    async def http_connect(self, flow: http.HTTPFlow) -> None:
        with _failing_closed(flow):
            if not await self._admits(flow):
                return
            visitor, host = self.visitors[flow.client_conn], flow.request.host
            # Browsers show no answer to CONNECT, so where we can, we block inside the tunnel.
            visitor.judged = () if self.tunnels.decrypts(host) else (host,)
            context = visitor.context(host=host)
            if visitor.judged and (verdict := self._judge.unread(context)).blocks:
                flow.response = self._blocked(flow.request, context, verdict)
            else:
                visitor.tunnel = host

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        with _failing_closed(flow):
            if await self._admits(flow):
                self._judge_request(flow, self.visitors[flow.client_conn])

    async def request(self, flow: http.HTTPFlow) -> None:
        """A review request has arrived whole. Any other was answered or sent on before."""
        request = flow.request
        if not flow.response and flow not in self._sent:
            with _failing_closed(flow):
                visitor = self.visitors[flow.client_conn]
                context = visitor.context(url=_url(request, visitor))
                form = request.raw_content or b""
                page = await self._desk.answer(request.method, request.headers, form, context)
                flow.response = _response(flow.request, page)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if sent := self._sent.pop(flow, None):
            with _failing_closed(flow):
                self._judge_response(flow, *sent)

    async def rubricator_look(self, gate: Gate) -> None:
        await gate.work()

    def shortcut(self, hook: commands.StartHook) -> bool:
        """For `GatedStream.shortcut`, when no other addon listens."""
        if isinstance(hook, HttpResponseHeadersHook):
            self.responseheaders(hook.flow)
            return True
        if isinstance(hook, HttpRequestHook):
            return hook.flow in self._sent
        return isinstance(hook, HttpResponseHook)

    async def _admits(self, flow: http.HTTPFlow) -> bool:
        if not (flow.response or flow.error) and (page := await self.visitors.refusal(flow)):
            flow.response = _response(flow.request, page)
        return not (flow.response or flow.error)

    def _judge_request(self, flow: http.HTTPFlow, visitor: Visitor) -> None:
        request = flow.request
        url = _url(request, visitor)
        if is_review(url):
            request.stream = False
            return
        names = _site_names(flow, visitor)
        context, verdict = judge_url(self._judge, visitor.context(url=url), names)
        if verdict and verdict.blocks:
            flow.response = self._blocked(flow.request, context, verdict)
            return
        visitor.judged = (request.host, flow.client_conn.sni or "")
        _make_readable(request)
        request.stream = True
        self._sent[flow] = (context, verdict)

    def _judge_response(
        self, flow: http.HTTPFlow, context: Context, allowed: Verdict | None
    ) -> None:
        request, response = flow.request, flow.response
        assert response
        status, headers = response.status_code, response.headers
        outcome = allowed or screen(
            self._judge, context, request.method, request.headers, status, headers, self._hold
        )
        if self.stopping and request.is_http11 and status != 101:
            headers["connection"] = "close"
        if isinstance(outcome, Gate) or (outcome and outcome.blocks):
            response.stream = False
            held[flow] = HeldResponse(outcome, partial(self._blocked, request, context))
        else:
            response.stream = response.stream or True
            headers.fields = stamped(headers.fields, outcome)

    def _blocked(self, request: http.Request, context: Context, verdict: Verdict) -> http.Response:
        return _response(request, block_page(verdict, context, self._judge.contact))


@contextmanager
def _failing_closed(flow: http.HTTPFlow) -> Iterator[None]:
    """mitmproxy would log the error and let the flow through unjudged."""
    try:
        yield
    except Exception:
        log.exception("a request to %s was dropped", flow.request.host)
        flow.kill()


def _url(request: http.Request, visitor: Visitor) -> str:
    if visitor.explicit:
        return _bracketed(request.url, request.host)
    return _bracketed(request.pretty_url, request.pretty_host)


def _site_names(flow: http.HTTPFlow, visitor: Visitor) -> list[str]:
    names = [flow.request.authority, *flow.request.headers.get_all("host")]
    # Outside a tunnel, an explicit client's TLS is with the proxy itself.
    if flow.client_conn.sni and (visitor.tunnel or not visitor.explicit):
        names.append(flow.client_conn.sni)
    return names


def _bracketed(url: str, host: str) -> str:
    """mitmproxy writes an IPv6 address into a URL without its brackets."""
    return url.replace(f"//{host}", f"//[{host}]", 1) if ":" in host else url


def _make_readable(request: http.Request) -> None:
    headers = request.headers
    headers.pop("proxy-connection", None)
    for name, value in request_changes(headers).items():
        headers.set_all(name, [value] if value else [])
    if _WEB_UPGRADE.search(headers.get("upgrade", "")):
        del headers["upgrade"]


def _response(request: http.Request, page: OwnPage) -> http.Response:
    response = http.Response.make(page.status.value)
    response.headers.fields = page.fields
    response.raw_content = b"" if request.method == "HEAD" else page.body
    return response

"""The two ICAP services: /request judges URLs, and /response sends pages through the gate."""

import asyncio

from rubricator.plugins.net.peers import client_address
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.web.gate.gate import Gate, request_changes, screen
from rubricator.plugins.web.headers import stamped
from rubricator.plugins.web.icap.exchange import Exchange
from rubricator.plugins.web.icap.messages import Head, IcapError
from rubricator.plugins.web.names import judge_url
from rubricator.plugins.web.pages import block_page
from rubricator.plugins.web.reviews import MAX_FORM_BYTES, ReviewDesk, is_review
from rubricator.policies.context import Channel, Context
from rubricator.policies.normalise import host_of
from rubricator.policies.verdict import Verdict

#: A proxy that may be stuck, and is silent for this long, is not waited for.
_STUCK_SECONDS = 0.005
_NO_REQUEST = Head(b"GET", ())


class Adapter:
    def __init__(self, runtime: Runtime, hold: float) -> None:
        self._judge = runtime.judge
        self._desk = ReviewDesk(runtime.store)
        self._hold = hold

    async def request(self, exchange: Exchange) -> None:
        if not (request := exchange.request) or exchange.response:
            raise IcapError("REQMOD takes req-hdr alone")
        context = _context(exchange.icap, request)
        if is_review(context.url):
            return await self._review(exchange, request, context)
        if context.url:
            context, verdict = judge_url(self._judge, context, _names(exchange))
        else:
            verdict = self._judge.unread(context)
        if verdict and verdict.blocks:
            self._block(exchange, verdict, context)
        else:
            await exchange.forward(_readable(request))

    async def response(self, exchange: Exchange) -> None:
        request, response = exchange.request or _NO_REQUEST, exchange.response
        if not (response and response.parts[1].isdecimal() and len(response.parts[1]) == 3):
            raise IcapError("RESPMOD needs res-hdr")
        context = _context(exchange.icap, request)
        method, status = request.parts[0], int(response.parts[1])
        # What the URL allows was logged with the request. What it blocks gets here only
        # if the proxy does not use /request.
        context, early = judge_url(self._judge, context, _names(exchange), log_allowed=False)
        outcome = early or screen(
            self._judge, context, method, request, status, response, self._hold
        )
        if isinstance(outcome, Gate):
            await self._through(outcome, exchange, response, context)
        elif outcome and outcome.blocks:
            self._block(exchange, outcome, context)
        else:
            await exchange.forward(_stamped(response, outcome))

    async def _through(self, gate: Gate, exchange: Exchange, head: Head, context: Context) -> None:
        try:
            await self._watch(gate, exchange, head)
        finally:
            if gate.open and not gate.settled:  # What was delivered belongs in the log.
                gate.end()
                await gate.work()
        if (verdict := gate.blocked) and not exchange.answered:
            self._block(exchange, verdict, context)
        elif verdict:
            exchange.cut_off()
        elif exchange.answered:
            await exchange.finish(gate.take())
        else:
            await exchange.forward(_stamped(head, gate.verdict), gate.take())

    async def _watch(self, gate: Gate, exchange: Exchange, head: Head) -> None:
        now, tick_at = asyncio.get_running_loop().time, None
        while not gate.settled:
            if gate.open:
                if not exchange.answered:
                    exchange.begin(_stamped(head, gate.verdict))
                await exchange.send(gate.take())
            if (pause := gate.next_pause()) is not None:
                tick_at = now() + pause
            stuck = tick_at is not None and exchange.may_be_stuck
            try:
                async with asyncio.timeout_at(now() + _STUCK_SECONDS if stuck else tick_at):
                    gate.feed(await exchange.read())
            except TimeoutError:
                tick_at = None
                gate.tick(late=stuck)
            if exchange.ended:
                gate.end()
            await gate.work()

    async def _review(self, exchange: Exchange, request: Head, context: Context) -> None:
        form = b""
        while len(form) <= MAX_FORM_BYTES and (data := await exchange.read()):
            form += data
        exchange.answer_with_page(await self._desk.answer(request.parts[0], request, form, context))

    def _block(self, exchange: Exchange, verdict: Verdict, context: Context) -> None:
        exchange.answer_with_page(block_page(verdict, context, self._judge.contact))


def _context(icap: Head, request: Head) -> Context:
    method, target, _ = request.parts
    if target.startswith("/"):
        target = f"http://{request.get('host', '')}{target}"
    return Context(
        Channel.WEB,
        url="" if method == "CONNECT" else target,
        host=host_of(target),
        client=client_address(icap.get("x-client-ip", "")),
        user=icap.get("x-client-username", ""),
    )


def _names(exchange: Exchange) -> list[str]:
    """The Host header's, and that of the TLS handshake. Squid writes a dash if there is none."""
    hosts = (exchange.request or _NO_REQUEST).get("host", "").split(", ")
    return [*hosts, exchange.icap.get("x-server-name", "").strip("-")]


def _stamped(head: Head, verdict: Verdict | None) -> Head:
    return Head(head.line, stamped(head.fields, verdict))


def _readable(request: Head) -> Head:
    if not (changes := request_changes(request)):
        return request
    kept = [field for field in request.fields if field[0].lower().decode("latin-1") not in changes]
    added = [(name.title().encode(), value.encode()) for name, value in changes.items() if value]
    return Head(request.line, (*kept, *added))

"""One request and its response, with a gate between the origin's bytes and the client.

mitmproxy's hooks must choose between streaming and buffering before any of the body has come.
This stream can hold a part, and then either answer with a page of ours or go on streaming.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from mitmproxy import http
from mitmproxy.connection import Connection
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import DropStream, HttpLayer, HttpStream, SendHttp, _events
from mitmproxy.proxy.layers.http._events import (
    RequestData,
    RequestProtocolError,
    ResponseData,
    ResponseEndOfMessage,
    ResponseHeaders,
    ResponseProtocolError,
    ResponseTrailers,
)
from mitmproxy.proxy.layers.http._hooks import HttpResponseHook

from rubricator.plugins.web.gate.gate import Gate
from rubricator.plugins.web.headers import stamped
from rubricator.plugins.web.proxy.opening import watch_opening
from rubricator.plugins.web.proxy.patches.connections import MAX_WAITING_EVENTS, stall_reader
from rubricator.plugins.web.proxy.patches.http2 import Congestion
from rubricator.plugins.web.reviews import MAX_FORM_BYTES
from rubricator.policies.verdict import Verdict

#: An upload that we refuse is read and dropped, since browsers show no answer before they have
#: sent it all. Past this many bytes the connection is closed instead.
MAX_REFUSED_UPLOAD = 32 << 20

# mitmproxy 11 has status codes where 12 has an enumeration.
_CODES: Any = getattr(_events, "ErrorCode", None)
_CANCEL: Any = _CODES.CANCEL if _CODES else 499
_KILL: Any = _CODES.KILL if _CODES else 444


@dataclass
class HeldResponse:
    """A response that must not simply stream: a gate is to judge it, or a verdict blocks it."""

    by: Gate | Verdict
    block_page: Callable[[Verdict], http.Response]


#: The addon puts a flow here in `responseheaders`, and the stream takes it from there.
held: WeakKeyDictionary[http.HTTPFlow, HeldResponse] = WeakKeyDictionary()


@dataclass
class RubricatorLookHook(commands.StartHook):
    """The gate has work for a thread. The stream waits; no other does."""

    gate: Gate


class GatedStream(HttpStream):
    #: Deals with a hook on the spot if it can, and says so. The usual way, a task and two trips
    #: through every layer, is needed only where there may be addons other than ours.
    shortcut: ClassVar[Callable[[commands.StartHook], bool] | None] = None

    #: Until the verdict is final.
    _gate: Gate | None = None
    _block_page: Callable[[Verdict], http.Response]
    _congested: frozenset[Connection] = frozenset()
    _dropped = 0

    def handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, RequestData | ResponseData):
            # In a tunnel, the layer that waits is the innermost.
            waiting = self.context.layers[-1]._paused_event_queue
            upload = isinstance(event, RequestData)
            receiver = self.context.server if upload else self.context.client
            if len(waiting) > MAX_WAITING_EVENTS:
                stall_reader(lambda: len(waiting) > MAX_WAITING_EVENTS)
            elif receiver in self._congested:
                stall_reader(lambda: receiver in self._congested and self.flow.live)
        return super().handle_event(event)

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, Congestion):
            return self._pass_on(event)
        wakes = isinstance(event, events.Wakeup)
        return _shortened(self._tick() if wakes else super()._handle_event(event))

    def make_server_connection(self) -> CommandGenerator[bool]:
        parent = self.context.layers[-2]
        assert isinstance(parent, HttpLayer)
        _forget_old_connections(parent)
        return super().make_server_connection()

    def handle_connect_finish(self) -> CommandGenerator[None]:
        watch_opening(self)
        yield from super().handle_connect_finish()  # type: ignore[no-untyped-call]

    def start_request_stream(self) -> CommandGenerator[None]:
        if self.flow.response:
            self.client_state = self.state_consume_request_body
        else:
            yield from super().start_request_stream()

    def state_consume_request_body(self, event: events.Event) -> CommandGenerator[None]:
        """Only a request that is answered here gets this far with a body."""
        if isinstance(event, RequestData) and len(self.request_body_buf) > MAX_FORM_BYTES:
            self._dropped += len(event.data)
            if self._dropped > MAX_REFUSED_UPLOAD:
                yield from self._cut_off()
        else:
            yield from super().state_consume_request_body(event)

    def state_wait_for_response_headers(self, event: ResponseHeaders) -> CommandGenerator[None]:
        yield from super().state_wait_for_response_headers(event)
        found = held.pop(self.flow, None)
        if not found or self.server_state == self.state_errored:
            return
        self.server_state = self.state_hold_response_body
        self._block_page = found.block_page
        if isinstance(found.by, Gate):
            self._gate = found.by
            yield from self._advance(found.by)
        else:
            yield from self._block(found.by)

    def state_hold_response_body(self, event: events.Event) -> CommandGenerator[None]:
        """The head has not gone out yet."""
        assert self._gate
        return self._through(self._gate, event)

    def state_stream_response_body(self, event: events.Event) -> CommandGenerator[None]:
        if self._gate:
            return self._through(self._gate, event)
        if isinstance(event, ResponseTrailers):
            event.trailers.fields = stamped(event.trailers.fields, None)
        return super().state_stream_response_body(event)  # type: ignore[no-any-return]

    def handle_protocol_error(
        self, event: RequestProtocolError | ResponseProtocolError
    ) -> CommandGenerator[None]:
        # A browser shows what it got of a broken page, so that is judged and delivered too.
        gate, self._gate = self._gate, None
        if gate and (gate.open or isinstance(event, ResponseProtocolError)):
            gate.end()
            yield from self._advance(gate)
        if self.server_state != self.state_errored:
            yield from super().handle_protocol_error(event)

    def _through(self, gate: Gate, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, ResponseData):
            gate.feed(event.data)
            yield from self._advance(gate)
        else:
            gate.end()
            yield from self._advance(gate)
            yield from self.server_state(event)

    def _tick(self) -> CommandGenerator[None]:
        if self._gate:
            self._gate.tick()
            yield from self._advance(self._gate)

    def _advance(self, gate: Gate) -> CommandGenerator[None]:
        if gate.due and not gate.work_at_once():
            yield RubricatorLookHook(gate)
        if gate.settled:
            self._gate = None
        if verdict := gate.blocked:
            yield from self._block(verdict)
        elif gate.open:
            yield from self._release(gate)
        if (pause := gate.next_pause()) is not None:
            yield commands.RequestWakeup(pause)

    def _release(self, gate: Gate) -> CommandGenerator[None]:
        if self.server_state == self.state_hold_response_body:
            assert self.flow.response
            headers = self.flow.response.headers
            headers.fields = stamped(headers.fields, gate.verdict)
            yield from self.start_response_stream()
        if data := gate.take():
            yield SendHttp(ResponseData(self.stream_id, data), self.context.client)

    def _block(self, verdict: Verdict) -> CommandGenerator[None]:
        if self.server_state == self.state_hold_response_body:
            return self._answer(self._block_page(verdict))
        return self._cut_off()

    def _answer(self, response: http.Response) -> CommandGenerator[None]:
        self.flow.response = response
        response.timestamp_end = time.time()
        yield from self._abandon_origin()
        yield HttpResponseHook(self.flow)
        for event in (
            ResponseHeaders(self.stream_id, response),
            ResponseData(self.stream_id, response.raw_content or b""),
            ResponseEndOfMessage(self.stream_id),
        ):
            yield SendHttp(event, self.context.client)

    def _cut_off(self) -> CommandGenerator[None]:
        yield from self._abandon_origin()
        error = ResponseProtocolError(self.stream_id, "blocked", _KILL)
        yield SendHttp(error, self.context.client)

    def _abandon_origin(self) -> CommandGenerator[None]:
        asked = self.client_state != self.state_consume_request_body
        # Or else a late word from the origin would be taken for part of the next exchange.
        self.client_state = self.server_state = self.state_errored
        self.flow.live = False
        yield DropStream(self.stream_id)
        if asked:
            error = RequestProtocolError(self.stream_id, "blocked", _CANCEL)
            yield SendHttp(error, self.context.server)

    def _pass_on(self, event: Congestion) -> CommandGenerator[None]:
        to_client = event.receiver is self.context.client
        sender = self.context.server if to_client else self.context.client
        if sender.alpn == b"h2":
            yield SendHttp(Congestion(self.stream_id, event.receiver, event.congested), sender)
        elif event.congested:
            self._congested |= {event.receiver}
        else:
            self._congested -= {event.receiver}


def _shortened(steps: CommandGenerator[None]) -> CommandGenerator[None]:
    """Without the hooks that have a shortcut, and without a log line for each body that streams."""
    shortcut, reply = GatedStream.shortcut, None
    while True:
        try:
            command = steps.send(reply)
        except StopIteration:
            return
        if isinstance(command, commands.StartHook):
            skipped = shortcut is not None and shortcut(command)
        else:
            skipped = isinstance(command, commands.Log) and command.message.startswith("Streaming ")
        reply = None if skipped else (yield command)


def _forget_old_connections(parent: HttpLayer) -> None:
    """For as long as a client stays, mitmproxy would keep each, and never retry one that failed."""
    for each in (parent.context.server, *parent.connections):
        if each.error and each.timestamp_start and each is not parent.context.client:
            each.error = None
        if each.timestamp_end:
            users = (parent, *parent.streams.values())
            if all(user.context.server is not each for user in users):
                del parent.connections[each]

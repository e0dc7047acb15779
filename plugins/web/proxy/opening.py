"""What a tunnel carries: TLS, HTTP, or another protocol, which passes unread.

mitmproxy guesses from the first packet, takes whatever is odd for another protocol, and waits for
ever for a client that waits for a greeting. Here the client's first line decides, however it is
split or padded and whatever the server said before. Servers accept more than any pattern foresees,
so a tunnel that passes unread is cut as soon as either side turns out to speak HTTP.
"""

import re
from dataclasses import dataclass

from mitmproxy.connection import ConnectionState
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator, Layer, NextLayer
from mitmproxy.proxy.layers import HttpLayer, TCPLayer
from mitmproxy.proxy.layers.http import HTTPMode
from mitmproxy.proxy.layers.tls import HTTP_ALPNS, ClientTLSLayer
from mitmproxy.proxy.tunnel import TunnelLayer

from rubricator.plugins.web.headers import MAX_HEAD

#: A client that is silent for this long may be waiting for the server's greeting.
GREETING_SECONDS = 0.25
#: A browser has spoken by now, so there is no more need to keep a block page ready for it.
PATIENCE_SECONDS = 2.0

_LINE_BYTES = 1024
_REQUEST = re.compile(rb"[!-~]+[ \t]+(?:/|https?://|[!-~]+[ \t]+HTTP/)", re.IGNORECASE)
_UNFINISHED = re.compile(rb"[ -~\t]*|\x16\x03?")
_ANSWER_BYTES = 16
_HTTP_ANSWER = re.compile(rb"\s*HTTP/\d", re.IGNORECASE)
#: A TLS handshake or HTTP/2's settings. Later on, TLS is the protocol's own affair: STARTTLS.
_WEB_GREETING = re.compile(rb"\x16\x03|\0\0.\x04\0{5}", re.DOTALL)


@dataclass
class Inquiry:
    """May this tunnel's server be heard before the client has spoken?"""

    context: Context
    #: Whether the answer is acted on for good, and belongs in the log.
    final: bool
    allowed: bool = False


@dataclass
class RubricatorGreetingHook(commands.StartHook):
    """An inquiry for the addon to answer."""

    inquiry: Inquiry


def watch_opening(parent: Layer) -> None:
    """Put an `Opening` where mitmproxy would guess what `parent` carries."""
    child = vars(parent)["child_layer"]
    if isinstance(child, TunnelLayer):
        watch_opening(child)
    elif isinstance(child, NextLayer):
        vars(parent)["child_layer"] = Opening(child.context)


class Opening(Layer):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._child: Layer | None = None
        self._held = bytearray()
        #: The start of the client's first line, and of the server's latest turn.
        self._line = self._answer = b""
        self._greeted = self._past_first_turn = self._timing = self._cut = False
        self._soon = commands.RequestWakeup(GREETING_SECONDS)
        self._late = commands.RequestWakeup(PATIENCE_SECONDS)

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if self._cut:
            return
        if isinstance(event, events.Wakeup) and event.command in (self._soon, self._late):
            if not self._child:
                yield from self._listen() if event.command is self._soon else self._give_up()
        elif isinstance(event, events.DataReceived) and self._is_unread_web(event):
            yield commands.Log("A tunnel was cut: it carried web traffic that could not be read.")
            yield from self._close()
        elif self._child:
            yield from self._child.handle_event(event)
        elif isinstance(event, events.Start):
            yield from self._start()
        elif isinstance(event, events.DataReceived):
            from_client = event.connection is self.context.client
            yield from self._choose(event.data) if from_client else self._greet(event.data)
        elif isinstance(event, events.ConnectionClosed):
            if self._held and event.connection is self.context.client:
                yield from self._hand_over(TCPLayer(self.context))
                yield from self._handle_event(event)
            else:
                yield from self._close()

    def _start(self) -> CommandGenerator[None]:
        inside_tls = isinstance(self.context.layers[-2], ClientTLSLayer)
        if inside_tls and self.context.client.alpn in HTTP_ALPNS:
            yield from self._hand_over(NextLayer(self.context))
        else:
            yield self._soon

    def _choose(self, data: bytes) -> CommandGenerator[None]:
        self._held += data
        if starts_like_tls_record(bytes(self._held[:3])):
            yield from self._hand_over(NextLayer(self.context))
        elif _REQUEST.match(self._line):
            self._held = self._held.lstrip()
            yield from self._hand_over(HttpLayer(self.context, HTTPMode.transparent))
        elif len(self._held) > MAX_HEAD or not _UNFINISHED.fullmatch(self._line):
            yield from self._hand_over(TCPLayer(self.context))
        else:
            yield from self._start_patience()

    def _listen(self) -> CommandGenerator[None]:
        """Connect, in case the server speaks first. The client may still turn out a browser."""
        yield from self._start_patience()
        if not (self._held or self.context.server.timestamp_start) and (
            yield from self._may_hear(final=False)
        ):
            yield commands.OpenConnection(self.context.server)

    def _greet(self, data: bytes) -> CommandGenerator[None]:
        if self._greeted or (yield from self._may_hear(final=True)):
            self._greeted = True
            yield commands.SendData(self.context.client, data)
        else:
            yield from self._close()

    def _start_patience(self) -> CommandGenerator[None]:
        if not self._timing:
            self._timing = True
            yield self._late

    def _give_up(self) -> CommandGenerator[None]:
        server, self._timing = self.context.server, False
        if server.error:
            yield from self._close()
        elif self._held or not server.connected:
            yield from self._hand_over(TCPLayer(self.context))

    def _may_hear(self, *, final: bool) -> CommandGenerator[bool]:
        inquiry = Inquiry(self.context, final)
        yield RubricatorGreetingHook(inquiry)
        return inquiry.allowed

    def _hand_over(self, child: Layer) -> CommandGenerator[None]:
        self._child = child
        held, self._held = bytes(self._held), bytearray()
        yield from child.handle_event(events.Start())
        if held:
            yield from child.handle_event(events.DataReceived(self.context.client, held))

    def _is_unread_web(self, event: events.DataReceived) -> bool:
        unread = isinstance(self._child, TCPLayer)
        if self._child and not unread:
            return False
        if event.connection is self.context.client:
            self._line = (self._line + event.data).lstrip()[:_LINE_BYTES]
            self._past_first_turn |= bool(self._answer)
            self._answer = b""
            return unread and bool(_REQUEST.match(self._line))
        self._answer = (self._answer + event.data[:_ANSWER_BYTES])[:_ANSWER_BYTES]
        return bool(
            _HTTP_ANSWER.match(self._answer)
            or (not self._past_first_turn and _WEB_GREETING.match(self._answer))
        )

    def _close(self) -> CommandGenerator[None]:
        self._cut = True
        for side in (self.context.server, self.context.client):
            if side.state is not ConnectionState.CLOSED:
                yield commands.CloseConnection(side)

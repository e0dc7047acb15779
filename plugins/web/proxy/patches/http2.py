"""HTTP/2 with flow control from end to end, a stream at a time.

mitmproxy grants a sender 2 GB and queues whatever the receiver does not take. Here a stream
whose queue grows is reported as congested, and its sender gets no more credit until the queue
has shrunk. So a paused video costs a few megabytes, and the page beside it goes on loading.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

from h2.config import H2Configuration
from h2.connection import H2Connection
from hpack import Decoder, HeaderTuple
from mitmproxy.connection import Connection
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http._base import HttpEvent, ReceiveHttp
from mitmproxy.proxy.layers.http._events import RequestData, RequestHeaders, ResponseData
from mitmproxy.proxy.layers.http._http2 import Http2Client, Http2Connection, Http2Server
from mitmproxy.proxy.layers.http._http_h2 import BufferedH2Connection

from rubricator.plugins.web.proxy.heads import mended_http2
from rubricator.plugins.web.proxy.patches.connections import MAX_WAITING_EVENTS, stall_reader

#: What a peer may send ahead. Browsers grant about as much.
STREAM_WINDOW = 4 << 20
CONNECTION_WINDOW = 32 << 20
#: A stream with more than this in its queue is congested.
MAX_QUEUED = 1 << 19

#: mitmproxy and h2 would remember closed streams for as long as their connection lasts.
_REMEMBERED_STREAMS = 1024


@dataclass
class Congestion(HttpEvent):
    """From the receiving side's connection to the stream, and from there to the sending side's."""

    receiver: Connection
    congested: bool


class _CreditedConnection(BufferedH2Connection):
    MAX_CLOSED_STREAMS = _REMEMBERED_STREAMS

    def __init__(self, config: H2Configuration) -> None:
        super().__init__(config)
        self.local_settings.initial_window_size = STREAM_WINDOW
        self.local_settings.acknowledge()
        #: Credit held back, by stream.
        self.withheld: Counter[int] = Counter()

    def initiate_connection(self) -> None:
        H2Connection.initiate_connection(self)
        self.increment_flow_control_window(CONNECTION_WINDOW - self.inbound_flow_control_window)

    def acknowledge_received_data(self, acknowledged_size: int, stream_id: int) -> None:
        if stream_id in self.withheld:
            self.withheld[stream_id] += acknowledged_size
        else:
            super().acknowledge_received_data(acknowledged_size, stream_id)

    def grant(self, stream_id: int) -> None:
        self.acknowledge_received_data(self.withheld.pop(stream_id, 0), stream_id)

    def is_congested(self, stream_id: int) -> bool:
        queue = self.stream_buffers.get(stream_id, ())
        return sum(len(chunk.data) for chunk in queue) > MAX_QUEUED


class _Paced(Http2Connection):
    h2_conn: _CreditedConnection

    def __init__(self, context: Context, conn: Connection) -> None:
        super().__init__(context, conn)
        self.h2_conn = _CreditedConnection(self.h2_conf)
        self._congested: set[int] = set()

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if not isinstance(event, Congestion):
            yield from super()._handle_event(event)
        elif event.congested:
            self.h2_conn.withheld[event.stream_id] += 0
        else:
            self.h2_conn.grant(event.stream_id)

        if isinstance(event, RequestData | ResponseData):
            if event.stream_id not in self._congested:
                yield from self._report(event.stream_id)
            return
        for stream_id in list(self._congested):
            yield from self._report(stream_id)
        for stream_id in list(filter(self.is_closed, self.h2_conn.withheld)):
            self.h2_conn.grant(stream_id)
        if data := self.h2_conn.data_to_send():
            yield commands.SendData(self.conn, data)

    def _report(self, stream_id: int) -> CommandGenerator[None]:
        congested = self.h2_conn.is_congested(stream_id)
        if congested != (stream_id in self._congested):
            self._congested ^= {stream_id}
            yield ReceiveHttp(Congestion(stream_id, self.conn, congested))


class Http2FromClient(Http2Server, _Paced):
    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if len(self.streams) > _REMEMBERED_STREAMS and isinstance(event, events.DataReceived):
            self.streams = {
                stream_id: state
                for stream_id, state in self.streams.items()
                if not self.is_closed(stream_id)
            }
        return super()._handle_event(event)


class _MendingDecoder(Decoder):
    """h2 would end the whole connection over one field that browsers take or pass over."""

    def decode(self, data: bytes, raw: bool = False) -> list[HeaderTuple]:
        fields: Any = super().decode(data, raw=True)
        return [HeaderTuple(*field) for field in mended_http2(fields)]


class Http2ToOrigin(Http2Client, _Paced):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.h2_conn.decoder = _MendingDecoder(self.h2_conn.decoder.max_header_list_size)

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, RequestHeaders):
            if len(self.our_stream_id) > _REMEMBERED_STREAMS:
                self._forget_closed_streams()
        elif isinstance(event, HttpEvent) and event.stream_id not in self.our_stream_id:
            # It waits for a free stream at the origin, or else it is closed and forgotten.
            if (waiting := self.stream_queue.get(event.stream_id)) is None:
                return
            if len(waiting) > MAX_WAITING_EVENTS:
                stall_reader(lambda: any(each is waiting for each in self.stream_queue.values()))
        yield from super()._handle_event(event)

    def _forget_closed_streams(self) -> None:
        # The later half stays: mitmproxy may still be passing on the last events of those.
        for ours in list(islice(self.their_stream_id, _REMEMBERED_STREAMS // 2)):
            if self.is_closed(ours):
                del self.our_stream_id[self.their_stream_id.pop(ours)]
                self.streams.pop(ours, None)

"""Subclasses of mitmproxy's private classes, for what its hooks cannot do.

mitmproxy looks each of these names up whenever it makes a connection or a stream. The project
caps mitmproxy's version, and tests all of this end to end on the oldest and the newest.
"""

from mitmproxy.proxy import mode_servers
from mitmproxy.proxy.layers import http

from rubricator.plugins.web.proxy.patches import connections, http1, http2, stream


def install() -> None:
    vars(mode_servers).update(ProxyConnectionHandler=connections.PacedHandler)
    vars(http).update(
        HttpStream=stream.GatedStream,
        Http1Client=http1.Http1ToOrigin,
        Http1Server=http1.Http1FromClient,
        Http2Client=http2.Http2ToOrigin,
        Http2Server=http2.Http2FromClient,
    )

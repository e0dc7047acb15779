"""Which tunnels are decrypted, and the judging by name of those that are not."""

from mitmproxy import connection, tcp, tls
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import layer, layers, mode_specs

from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.web.proxy.opening import Inquiry, Opening, watch_opening
from rubricator.plugins.web.proxy.patches.connections import hang_up
from rubricator.plugins.web.proxy.visitors import Visitors


class Tunnels:
    """A mitmproxy addon. It must come after `tlsconfig` and `next_layer`, as it overrules them."""

    name = "rubricator-tunnels"

    def __init__(self, judge: Judge, visitors: Visitors, *, decrypt: bool) -> None:
        self._judge = judge
        self._visitors = visitors
        self._decrypt = decrypt

    def decrypts(self, host: str) -> bool:
        return self._decrypt and self._judge.decrypts(host)

    def tls_clienthello(self, hello: tls.ClientHelloData) -> None:
        client, server = hello.context.client, hello.context.server
        if not server.address:
            return  # TLS with the proxy itself.
        if any(map(self.decrypts, self._names(client, server))):
            # Shaking hands with the origin first lets the client speak the origin's protocol.
            # A host that is blocked is not contacted, unless a URL on it turns out allowed.
            blocked = self._blocks_unread(client, server, log=False)
            hello.establish_server_tls_first = server.connected or not blocked
            if isinstance(decrypting := hello.context.layers[-1], layers.ClientTLSLayer):
                watch_opening(decrypting)
        else:
            hello.ignore_connection = True
            self._admit_unread(client, server)

    def next_layer(self, choice: layer.NextLayer) -> None:
        """In mitmproxy's transparent and SOCKS modes, a tunnel begins without CONNECT."""
        guess, context = choice.layer, choice.context
        modes = mode_specs.RegularMode | mode_specs.UpstreamMode | mode_specs.ReverseMode
        if (
            isinstance(guess, layers.TCPLayer)
            and guess.flow
            and not isinstance(context.client.proxy_mode, modes)
            and not starts_like_tls_record(choice.data_client())
        ):
            context.layers.remove(guess)
            choice.layer = Opening(context)

    def rubricator_greeting(self, inquiry: Inquiry) -> None:
        client, server = inquiry.context.client, inquiry.context.server
        if inquiry.final:
            inquiry.allowed = self._admit_unread(client, server)
        else:
            inquiry.allowed = not self._blocks_unread(client, server, log=False)

    def tcp_start(self, flow: tcp.TCPFlow) -> None:
        """Neither HTTP nor TLS, or not HTTP inside TLS."""
        self._admit_unread(flow.client_conn, flow.server_conn)

    def tcp_message(self, flow: tcp.TCPFlow) -> None:
        del flow.messages[:-1]

    def _names(self, client: connection.Client, server: connection.Server) -> tuple[str, ...]:
        """Either name may be a decoy, so both must be exempt, and both must be allowed."""
        assert server.address
        asked = self._visitors[client].tunnel or client.sni or server.address[0]
        return (asked,) if client.sni in (None, asked) else (asked, client.sni or asked)

    def _admit_unread(self, client: connection.Client, server: connection.Server) -> bool:
        if self._blocks_unread(client, server, log=True):
            hang_up(client)
            return False
        self._visitors[client].judged = self._names(client, server)
        return True

    def _blocks_unread(
        self, client: connection.Client, server: connection.Server, *, log: bool
    ) -> bool:
        visitor = self._visitors[client]
        return any(
            self._judge.unread(visitor.context(host=name), log=log).blocks
            for name in self._names(client, server)
            if name not in visitor.judged
        )

"""Which tunnels are decrypted, and the judging by name of those that are not."""

from mitmproxy import connection, tcp, tls

from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.web.proxy.patches.connections import hang_up
from rubricator.plugins.web.proxy.visitors import Visitors


class Tunnels:
    """A mitmproxy addon. It must come after `tlsconfig`, whose choice it overrules."""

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
        visitor = self._visitors[client]
        # Either name may be a decoy, so both must be exempt, and both must be allowed.
        asked = visitor.tunnel or client.sni or server.address[0]
        names = {asked, client.sni or asked}
        if any(map(self.decrypts, names)):
            # Shaking hands with the origin first lets the client speak the origin's protocol.
            # A host that is blocked outright is not even contacted.
            verdict = self._judge.url(visitor.context(host=asked), log=False)
            hello.establish_server_tls_first = not (verdict and verdict.blocks)
        else:
            hello.ignore_connection = True
            self._judge_names(client, names)

    def tcp_start(self, flow: tcp.TCPFlow) -> None:
        """Neither HTTP nor TLS, or not HTTP inside TLS."""
        if tunnel := self._visitors[flow.client_conn].tunnel:
            self._judge_names(flow.client_conn, {tunnel})

    def tcp_message(self, flow: tcp.TCPFlow) -> None:
        del flow.messages[:-1]

    def _judge_names(self, client: connection.Client, names: set[str]) -> None:
        visitor = self._visitors[client]
        unjudged = names - {visitor.tunnel} if visitor.judged else names
        if any(self._judge.unread(visitor.context(host=name)).blocks for name in unjudged):
            hang_up(client)

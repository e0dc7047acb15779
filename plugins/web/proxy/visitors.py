"""Who is at the other end of each connection, and whether and where they may go."""

from dataclasses import dataclass
from http import HTTPStatus
from weakref import WeakKeyDictionary

from mitmproxy import connection, ctx, http
from mitmproxy.proxy import mode_specs, server_hooks

from rubricator.plugins.net.address import Address
from rubricator.plugins.net.peers import is_within, parse_address
from rubricator.plugins.settings.web import ProxyOptions
from rubricator.plugins.web.pages import OwnPage, notice
from rubricator.plugins.web.proxy.destinations import Destinations
from rubricator.plugins.web.proxy.passwords import Passwords
from rubricator.plugins.web.proxy.patches.connections import hang_up
from rubricator.policies.context import Channel, Context

#: Connections to each worker. An idle one takes about 20 kB.
MAX_CLIENTS = 10_000

_LOG_IN = notice(
    HTTPStatus.PROXY_AUTHENTICATION_REQUIRED,
    "Please log in",
    "This proxy needs a user name and a password.",
    (b"Proxy-Authenticate", b'Basic realm="Rubricator", charset="UTF-8"'),
)
_NO_WAY_IN = notice(
    HTTPStatus.FORBIDDEN,
    "This address cannot be reached through the proxy",
    "It belongs to the machine that the filter runs on. If that is your own machine, "
    "set your browser to bypass the proxy for it.",
)


@dataclass
class Visitor:
    """What holds for the whole of one client connection."""

    address: str
    remote: bool
    #: Whether its requests name their destination, rather than being caught on their way.
    explicit: bool
    user: str = ""
    #: The host that it asked for with CONNECT.
    tunnel: str = ""
    #: The names of that tunnel under which it, or a request in it, has been judged.
    judged: tuple[str, ...] = ()
    #: The last destination found to be in order.
    destination: tuple[str, int] | None = None

    def context(self, *, url: str = "", host: str = "") -> Context:
        return Context(Channel.WEB, url=url, host=host, client=self.address, user=self.user)


class Visitors:
    """A mitmproxy addon."""

    name = "rubricator-visitors"

    def __init__(self, options: ProxyOptions, own: tuple[Address, ...]) -> None:
        self._allow = options.allow
        self._passwords = Passwords(options.passwords) if options.passwords else None
        self._destinations = Destinations(own)
        self._visitors: WeakKeyDictionary[connection.Client, Visitor] = WeakKeyDictionary()

    def __getitem__(self, client: connection.Client) -> Visitor:
        if not (visitor := self._visitors.get(client)):
            address = parse_address(client.peername[0])
            modes = mode_specs.RegularMode | mode_specs.UpstreamMode
            explicit = isinstance(client.proxy_mode, modes)
            visitor = Visitor(str(address), not address.is_loopback, explicit)
            self._visitors[client] = visitor
        return visitor

    async def refusal(self, flow: http.HTTPFlow) -> OwnPage | None:
        """Why a request or a CONNECT may not go on, whatever the policy says."""
        visitor, request = self[flow.client_conn], flow.request
        authorization = request.headers.pop("proxy-authorization", "")
        if visitor.tunnel:
            return None
        if "proxyauth" in flow.metadata:  # mitmproxy's own passwords.
            visitor.user = flow.metadata["proxyauth"][0]
        elif self._passwords:
            visitor.user = await self._passwords.user(authorization) or ""
            if not visitor.user:
                return _LOG_IN
        destination = (request.host, request.port)
        if visitor.explicit and destination != visitor.destination:
            if await self._destinations.forbids_name(*destination, remote=visitor.remote):
                return _NO_WAY_IN
            visitor.destination = destination
        return None

    def client_connected(self, client: connection.Client) -> None:
        if len(ctx.master.addons.get("proxyserver").connections) > MAX_CLIENTS:
            client.error = "too many clients"
        elif not self._is_welcome(self[client]):
            client.error = "not in an allowed network"

    def server_connect(self, data: server_hooks.ServerConnectionHookData) -> None:
        if data.client.error:
            data.server.error = data.client.error

    def server_connected(self, data: server_hooks.ServerConnectionHookData) -> None:
        """A name can change its address between the check and the connection."""
        assert data.server.peername
        # The address of an upstream proxy is the administrator's choice, not the client's.
        configured = data.server.address == getattr(data.client.proxy_mode, "address", None)
        address, port, *_ = data.server.peername
        remote = self[data.client].remote
        if not configured and self._destinations.forbids(address, port, remote=remote):
            hang_up(data.client)

    def _is_welcome(self, visitor: Visitor) -> bool:
        if not visitor.remote:
            return True
        if self._allow:
            return is_within(visitor.address, self._allow)
        return bool((self._passwords and visitor.explicit) or getattr(ctx.options, "proxyauth", ""))

"""mitmproxy embedded in our daemon, with only those of its addons that a filter needs."""

import asyncio
import socket
import time
from base64 import b64encode
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from shlex import quote
from urllib.parse import unquote

from mitmproxy import http
from mitmproxy.addons import next_layer, proxyserver, tlsconfig
from mitmproxy.master import Master
from mitmproxy.options import Options
from mitmproxy.proxy.mode_servers import ServerInstance

from rubricator.classifier.reading.urls import UrlParts
from rubricator.plugins.files import replace_file
from rubricator.plugins.net.sockets import BACKLOG
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.web import ProxyOptions
from rubricator.plugins.web import FINISH_SECONDS
from rubricator.plugins.web.proxy import authority, patches
from rubricator.plugins.web.proxy.addon import SETTINGS, Filter
from rubricator.plugins.web.proxy.balancer import Accept, behind_balancers
from rubricator.plugins.web.proxy.passwords import Passwords
from rubricator.plugins.web.proxy.patches.connections import PacedHandler
from rubricator.plugins.web.proxy.patches.stream import GatedStream
from rubricator.plugins.web.proxy.visitors import Visitors

#: Names are looked up in threads. With asyncio's few, slow name servers would hold up everything.
THREADS = 64

_TRUSTED = "trusted-for-sites.pem"


def prepare(options: ProxyOptions, state: Path) -> None:
    authority.certificate(state)
    if options.passwords:
        Passwords(options.passwords)
    if options.origin_ca:
        bundle = authority.with_public_authorities(options.origin_ca)
        replace_file(authority.folder(state) / _TRUSTED, bundle)


def describe(options: ProxyOptions, state: Path) -> list[str]:
    curl = f"curl -x http://{options.listen}" + (" -U USER" if options.passwords else "")
    if not options.decrypt:
        return [f"Try: {curl} https://example.com/", "HTTPS is judged by host name alone."]
    certificate = quote(str(authority.certificate(state)))
    return [
        f"Try: {curl} --cacert {certificate} https://example.com/",
        "Browsers must trust that certificate; `rubricator ca` exports it.",
    ]


@asynccontextmanager
async def serving(
    options: ProxyOptions, runtime: Runtime, sockets: list[socket.socket]
) -> AsyncIterator[None]:
    patches.install()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    addon, manager = Filter(options, runtime), proxyserver.Proxyserver()
    master = _master(options, runtime.state, addon, manager)
    GatedStream.shortcut = addon.shortcut
    await master.running()
    accept: Accept = ServerInstance.make(master.options.mode[0], manager).handle_stream
    if options.proxy_from:
        accept = behind_balancers(accept, options.proxy_from)
    servers = [await asyncio.start_server(accept, sock=each, backlog=BACKLOG) for each in sockets]
    try:
        yield
    finally:
        for server in servers:
            server.close()
        addon.stopping = True
        await _finish(manager)
        await master.done()


def _master(
    options: ProxyOptions, state: Path, addon: Filter, manager: proxyserver.Proxyserver
) -> Master:
    master = Master(Options(confdir=str(authority.folder(state)), server=False))
    master._legacy_log_events.uninstall()
    master.addons.add(
        manager, next_layer.NextLayer(), tlsconfig.TlsConfig(), addon.visitors, addon, addon.tunnels
    )
    master.options.update(**SETTINGS)
    if options.origin_ca:
        master.options.ssl_verify_upstream_trusted_ca = str(authority.folder(state) / _TRUSTED)
    if url := options.upstream_url():
        master.options.mode = [f"upstream:{url.origin}"]
        if url.credentials:
            master.addons.add(_UpstreamLogin(url, addon.visitors))
    return master


async def _finish(manager: proxyserver.Proxyserver) -> None:
    deadline = time.monotonic() + FINISH_SECONDS
    while manager.connections and time.monotonic() < deadline + 1:
        for handler in list(manager.connections.values()):
            assert isinstance(handler, PacedHandler)
            if time.monotonic() > deadline or not handler.busy:
                handler.close()
        await asyncio.sleep(0.05)


class _UpstreamLogin:
    """mitmproxy's own addon also sends the password to sites, on plain HTTP inside a tunnel."""

    def __init__(self, url: UrlParts, visitors: Visitors) -> None:
        credentials = unquote(url.credentials if ":" in url.credentials else url.credentials + ":")
        self._authorization = b"Basic " + b64encode(credentials.encode())
        self._visitors = visitors

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        flow.request.headers["Proxy-Authorization"] = self._authorization

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if flow.request.scheme == "http" and not self._visitors[flow.client_conn].tunnel:
            self.http_connect_upstream(flow)

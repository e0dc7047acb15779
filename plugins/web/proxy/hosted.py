"""The filter as a guest in the user's own mitmproxy, set with `--set rubricator_NAME=VALUE`."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import fields

from mitmproxy import connection, ctx
from mitmproxy.addonmanager import Loader

from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.reading.warm import warm_up
from rubricator.plugins.judge import Judge, watching
from rubricator.plugins.net.address import Address
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.loading import Given, Settings, Sources, build, gather
from rubricator.plugins.state import make_state
from rubricator.plugins.store import Store
from rubricator.plugins.store.options import StoreOptions
from rubricator.plugins.web.proxy import patches
from rubricator.plugins.web.proxy.addon import SETTINGS, Filter
from rubricator.plugins.web.proxy.options import ProxyOptions
from rubricator.plugins.web.proxy.patches.connections import hang_up

log = logging.getLogger(__name__)

#: mitmproxy has options of its own for these.
_THE_HOSTS = {"listen", "upstream", "origin_ca", "proxy_from", "workers"}
_FIELDS = [
    (section, field)
    for section, options in (("", Settings), ("store", StoreOptions), ("proxy", ProxyOptions))
    for field in fields(options)
    if field.name not in _THE_HOSTS
]


class Rubricator:
    """`running` and `done` return their tasks: mitmproxy awaits them where it can, and on
    reloading a script it cannot."""

    def __init__(self) -> None:
        self.addons: list[object] = []
        self._opened = AsyncExitStack()
        self._started = asyncio.Event()

    def load(self, loader: Loader) -> None:
        patches.install()
        for library in ("alembic", "numba"):  # mitmproxy turns on every logger.
            logging.getLogger(library).setLevel(logging.WARNING)
        for _, field in _FIELDS:
            name, help_ = f"rubricator_{field.name}", field.metadata["help"]
            loader.add_option(name, Sequence[str], [], help_)

    def running(self) -> asyncio.Task[None]:
        self._task = asyncio.create_task(self._start())
        return self._task

    def done(self) -> asyncio.Task[None]:
        # Or else, while the script is reloaded, their requests would pass unjudged.
        for handler in list(ctx.master.addons.get("proxyserver").connections.values()):
            hang_up(handler.client)
        if tunnels := ctx.master.addons.get("rubricator-tunnels"):
            ctx.master.addons.remove(tunnels)
        return asyncio.create_task(self._opened.aclose())

    async def client_connected(self, client: connection.Client) -> None:
        """mitmproxy listens before we are ready, and nothing may slip through meanwhile."""
        await self._started.wait()
        if not self.addons:
            client.error = "the filter did not start"

    async def _start(self) -> None:
        try:
            ctx.options.update(**SETTINGS)
            addon = await self._open(gather(None, _given()))
            self.addons += map(ctx.master.addons.register, (addon.visitors, addon))
            ctx.master.addons.add(addon.tunnels)
        except (RubricatorError, OSError) as error:
            log.error("Rubricator cannot start: %s", error)
        finally:
            self._started.set()

    async def _open(self, sources: Sources) -> Filter:
        settings, options = build(Settings, "", sources), build(ProxyOptions, "proxy", sources)
        state = make_state(settings.state)
        judge = await asyncio.to_thread(Judge.load, settings.policy, settings.model, state)
        await asyncio.to_thread(warm_up)
        await asyncio.to_thread(judge.model.warm_up)
        store = Store.open(state, settings.database, build(StoreOptions, "store", sources))
        self._opened.enter_context(store).start()
        await self._opened.enter_async_context(watching(judge, store))
        listening = ctx.master.addons.get("proxyserver").listen_addrs()
        own = tuple(Address(host, port) for host, port, *_ in listening)
        return Filter(options, Runtime(judge, store, state, own))


def _given() -> Sources:
    names = {(section, field.name): f"rubricator_{field.name}" for section, field in _FIELDS}
    return {
        key: Given(list(texts), name)
        for key, name in names.items()
        if (texts := getattr(ctx.options, name))
    }

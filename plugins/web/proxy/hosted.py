"""The filter as a guest in the user's own mitmproxy, set with `--set rubricator_NAME=VALUE`."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack

from mitmproxy import connection, ctx
from mitmproxy.addonmanager import Loader

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.reloading import watching
from rubricator.plugins.judge.warm import warm_up
from rubricator.plugins.memory import give_back_large_blocks
from rubricator.plugins.net.address import Address
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.common import Settings, StoreOptions
from rubricator.plugins.settings.loading import RawSettings, RawValue, build, gather
from rubricator.plugins.settings.web import ProxyOptions
from rubricator.plugins.state import make_state
from rubricator.plugins.store import Store
from rubricator.plugins.web.proxy import patches
from rubricator.plugins.web.proxy.addon import SETTINGS, Filter
from rubricator.plugins.web.proxy.patches.connections import hang_up

log = logging.getLogger(__name__)

#: mitmproxy has options of its own for these.
_LEFT_TO_MITMPROXY = {"listen", "upstream", "origin_ca", "proxy_from", "workers"}
_FIELDS = {
    f"rubricator_{name}": ((options.section, name), field.description or "")
    for options in (Settings, StoreOptions, ProxyOptions)
    for name, field in options.model_fields.items()
    if name not in _LEFT_TO_MITMPROXY
}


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
        for name, (_, help_) in _FIELDS.items():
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
            addon = await self._open(gather(None, _from_mitmproxy()))
            self.addons += map(ctx.master.addons.register, (addon.visitors, addon))
            ctx.master.addons.add(addon.tunnels)
        except (RubricatorError, OSError) as error:
            log.error("Rubricator cannot start: %s", error)
        finally:
            self._started.set()

    async def _open(self, raw: RawSettings) -> Filter:
        settings, options = build(Settings, raw), build(ProxyOptions, raw)
        state = make_state(settings.state)
        judge = await asyncio.to_thread(
            Judge.load, settings.policy, settings.model, state, guarded=True
        )
        await asyncio.to_thread(warm_up, judge.model)
        give_back_large_blocks()
        store = Store.open(state, settings.database, build(StoreOptions, raw))
        self._opened.enter_context(store).start()
        await self._opened.enter_async_context(watching(judge, store))
        listening = ctx.master.addons.get("proxyserver").listen_addrs()
        own = tuple(Address(host, port) for host, port, *_ in listening)
        return Filter(options, Runtime(judge, store, state, own))


def _from_mitmproxy() -> RawSettings:
    return {
        key: RawValue(list(texts), name)
        for name, (key, _) in _FIELDS.items()
        if (texts := getattr(ctx.options, name))
    }

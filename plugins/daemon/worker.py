"""One worker process: its front ends on one event loop, until a stop signal comes."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.daemon.plan import DaemonPlan
from rubricator.plugins.daemon.supervisor import STOP_SIGNALS
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.reloading import watching
from rubricator.plugins.net.accepting import report_unless_pausing
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.store import Store

#: One worker's sockets, by front end.
Listeners = dict[str, list[socket.socket]]


async def serve(
    plan: DaemonPlan, judge: Judge, listeners: Listeners, ready: Callable[[], None]
) -> None:
    asyncio.get_running_loop().set_exception_handler(report_unless_pausing)
    stop = asyncio.Event()
    for each in STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(each, stop.set)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    settings = plan.settings
    with Store.open(settings.state, settings.database, plan.store) as store:
        store.start()
        runtime = Runtime(judge, store, settings.state, plan.addresses, plan.mail)
        async with watching(judge, store):
            services = [
                FRONT_ENDS[name].service.serving(plan.front_ends[name], runtime, sockets)
                for name, sockets in listeners.items()
            ]
            await _run_together(services, ready, stop)
    # A second signal, as when a terminal and the parent both send one, must not cut the exit short.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)


async def _run_together(
    services: list[AbstractAsyncContextManager[object]],
    ready: Callable[[], None],
    stop: asyncio.Event,
) -> None:
    """Side by side, so that one that is slow to finish does not keep the others accepting."""
    starting = len(services)

    async def run(service: AbstractAsyncContextManager[object]) -> None:
        nonlocal starting
        async with service:
            starting -= 1
            if not starting:
                ready()
            await stop.wait()

    await asyncio.gather(*map(run, services))

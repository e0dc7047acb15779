"""Starts a daemon. All that can be loaded, checked or shared is done once, before forking."""

import asyncio
import gc
import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from rubricator.plugins.daemon.compiling import announce_compiling
from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.daemon.plan import DaemonPlan
from rubricator.plugins.daemon.supervisor import Supervisor
from rubricator.plugins.daemon.worker import Listeners, serve
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.warm import warm_up
from rubricator.plugins.memory import give_back_large_blocks, run_in_child, unmap_compiler
from rubricator.plugins.net.sockets import bound_address, listen_for_workers
from rubricator.plugins.state import claiming, make_state
from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import UnavailableError
from rubricator.plugins.wording import counted

log = logging.getLogger(__name__)

#: While a thread reads a large document, the event loop waits this long after each system call.
#: With Python's 5 ms, a small message waited a third of a second.
SWITCH_SECONDS = 0.0002


def run_daemon(plan: DaemonPlan) -> None:
    """Serve until SIGTERM or SIGINT, then finish the work in hand."""
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
    logging.getLogger("rubricator").setLevel(logging.INFO)
    announce_compiling(log.info)
    # Until the supervisor takes over. An orderly exit also ends `run_in_child`.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _raise_open_file_limit()
    listeners = _bind(plan)
    plan = _with_real_ports(plan, listeners[0])
    judge = _prepare(plan)

    def work(number: int, ready: Callable[[], None]) -> None:
        _close(listeners, keep=listeners[number])
        asyncio.run(serve(plan, judge, listeners[number], ready))

    # A collection writes to every object that it visits, which would copy the shared pages.
    gc.freeze()
    give_back_large_blocks()
    sys.setswitchinterval(SWITCH_SECONDS)
    supervisor = Supervisor(plan.settings.workers, work)
    greeting = _greeting(plan)
    try:
        with claiming(plan.settings.state, plan.addresses):
            supervisor.start()
            print(greeting, flush=True)
            _tell_systemd("READY=1")
            supervisor.watch()
    finally:
        _close(listeners, keep={})
        supervisor.stop()


def _raise_open_file_limit() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS reports a hard limit that it will not grant.
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _bind(plan: DaemonPlan) -> list[Listeners]:
    listeners: list[Listeners] = [{} for _ in range(plan.settings.workers)]
    for name, options in plan.front_ends.items():
        count = len(listeners) if FRONT_ENDS[name].in_every_worker else 1
        for number, sockets in enumerate(listen_for_workers(options.listen, count)):
            listeners[number][name] = sockets
    return listeners


def _with_real_ports(plan: DaemonPlan, listeners: Listeners) -> DaemonPlan:
    front_ends = {}
    for name, options in plan.front_ends.items():
        port = bound_address(listeners[name][0]).port
        front_ends[name] = options.model_copy(update={"listen": replace(options.listen, port=port)})
    return replace(plan, front_ends=front_ends)


def _prepare(plan: DaemonPlan) -> Judge:
    settings = plan.settings
    make_state(settings.state)
    judge = Judge.load(settings.policy, settings.model, settings.state, guarded=True)
    for name, options in plan.front_ends.items():
        if prepare := getattr(FRONT_ENDS[name].service, "prepare", None):
            prepare(options, settings.state)

    def check_store() -> None:
        with Store.open(settings.state, settings.database, plan.store) as store:
            store.check()

    run_in_child(lambda: warm_up(judge.model), check_store)
    warm_up(judge.model)
    unmap_compiler()
    try:
        check_store()
    except UnavailableError as error:
        log.warning("filtering starts without the database: %s", error)
    return judge


def _greeting(plan: DaemonPlan) -> str:
    settings, lines = plan.settings, []
    for name, options in plan.front_ends.items():
        lines.append(f"{name} listening on {options.listen}")
        if describe := getattr(FRONT_ENDS[name].service, "describe", None):
            lines += [f"    {line}" for line in describe(options, settings.state)]
    workers = counted(settings.workers, "worker")
    return "\n".join([*lines, f"Ready. State is in {settings.state}; {workers}; Ctrl-C stops."])


def _close(listeners: list[Listeners], keep: Listeners) -> None:
    """A port goes on taking connections for as long as any process holds its socket."""
    for group in listeners:
        for name, sockets in group.items():
            for each in set(sockets) - set(keep.get(name, ())):
                each.close()


def _tell_systemd(news: str) -> None:
    """See sd_notify(3). A leading @ stands for the abstract namespace."""
    if place := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.sendto(news.encode(), "\0" + place[1:] if place[0] == "@" else place)

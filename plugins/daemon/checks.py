"""What `doctor` checks. Each check returns what it found, or raises with the cure."""

import asyncio
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.daemon.plan import DaemonPlan
from rubricator.plugins.held_back import HeldBack
from rubricator.plugins.judge.checking import check
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.warm import warm_up
from rubricator.plugins.mail.delivery.hops import open_next_hop
from rubricator.plugins.net.address import Address
from rubricator.plugins.net.sockets import listen
from rubricator.plugins.state import PRIVATE, is_claimed
from rubricator.plugins.store import Store

#: With less room than this, a few large messages would fill the disk.
LEAST_FREE_MEGABYTES = 200
_MADE_LATER = "will be made at the first start"


@dataclass(frozen=True)
class Finding:
    subject: str
    healthy: bool
    text: str


def run_checks(plan: DaemonPlan) -> Iterator[Finding]:
    model = _finding("model", _check_model, plan)
    yield model
    if model.healthy:
        yield _finding("policy", _check_policy, plan)
    state = _finding("state", _check_state, plan.settings.state)
    yield state
    for name, options in plan.front_ends.items():
        yield _finding(f"{name} port", _check_port, options.listen, plan.settings.state)
        yield from _check_files(name, options)
    if not state.healthy:
        return  # The other checks open files there, and might leave some with the wrong owner.
    yield _finding("held back", _check_held_back, plan.settings.state)
    yield _finding("database", _check_database, plan)
    if "smtp" in plan.front_ends or plan.mail.relay:
        yield _finding("relay", _check_relay, plan)
    if "proxy" in plan.front_ends and plan.front_ends["proxy"].decrypt:
        yield _finding("CA", _check_ca, plan.settings.state)


def _finding(subject: str, run: Callable[..., str], *arguments: object) -> Finding:
    try:
        return Finding(subject, True, run(*arguments))
    except RubricatorError as error:
        return Finding(subject, False, str(error))
    except OSError as error:
        return Finding(subject, False, f"{error}. Check the path and who may read it.")


def _check_model(plan: DaemonPlan) -> str:
    folder = plan.settings.model or SHIPPED
    model = Model.load(folder)
    warm_up(model)
    return f"{len(model.topics)} topics, in {folder}"


def _check_policy(plan: DaemonPlan) -> str:
    settings = plan.settings
    judge = Judge.load(settings.policy, settings.model, state=settings.state)
    report = check(judge.policy, lambda: judge.model)
    if report.failures:
        raise RubricatorError("\n".join(map(str, report.failures)))
    return "\n".join(map(str, [judge.policy.path or "the built-in default", *report.warnings]))


def _check_state(folder: Path) -> str:
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    facts = nearest.stat()
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise RubricatorError(
            f"{nearest} is no folder that this user may write to. Change --state."
        )
    free = shutil.disk_usage(nearest).free // 10**6
    if free < LEAST_FREE_MEGABYTES:
        raise RubricatorError(f"{nearest} has only {free} MB free. Make room, or change --state.")
    if nearest != folder:
        return f"{folder} {_MADE_LATER}"
    if facts.st_uid != os.geteuid():
        raise RubricatorError(
            f"{folder} belongs to another user. Run this with: sudo -u '#{facts.st_uid}'"
        )
    if stat.S_IMODE(facts.st_mode) & ~PRIVATE:
        raise RubricatorError(
            f"{folder} is open to other users. Use chmod 700 on it, or give --state a new folder."
        )
    return f"{folder}, with {free:,} MB free"


def _check_held_back(state: Path) -> str:
    lines = [
        f"{change.effect} {change.advice} To go ahead: rubricator confirm {change.key}"
        for change in HeldBack(state).waiting()
    ]
    if lines:
        raise RubricatorError("\n".join(lines))
    return "nothing waits to be confirmed"


def _check_port(address: Address, state: Path) -> str:
    if is_claimed(state, address):
        return f"Rubricator is listening on {address}"
    for each in listen(address):
        each.close()
    if address.path:
        Path(address.path).unlink()
    return f"{address} is free"


def _check_files(name: str, options: Any) -> Iterator[Finding]:
    """Load the certificates, token or passwords that a front end is given, as its start would."""
    if name == "smtp":
        # A start would create the Maildir. `_check_relay` checks it.
        options = options.model_copy(update={"maildir": None})
    paths = [str(value) for value in dict(options).values() if isinstance(value, Path)]

    def load() -> str:
        with TemporaryDirectory() as scratch:
            FRONT_ENDS[name].service.prepare(options, Path(scratch))
        return ", ".join(paths)

    if paths:
        yield _finding(f"{name} files", load)


def _check_database(plan: DaemonPlan) -> str:
    settings = plan.settings
    if not settings.state.exists() and not settings.database:
        return f"SQLite; it {_MADE_LATER}"
    with Store.open(settings.state, settings.database, plan.store) as store:
        store.check()
    return "the shared database answers" if settings.database else "SQLite, in the state folder"


def _check_relay(plan: DaemonPlan) -> str:
    state, mail = plan.settings.state, plan.mail
    destination = f"mail goes to {mail.destination(state)}"
    if not (mail.relay or mail.maildir or state.exists()):
        return f"{destination}, which {_MADE_LATER}"

    async def ask() -> str | None:
        async with open_next_hop(mail, state) as hop:
            return await hop.problem()

    if problem := asyncio.run(ask()):
        cure = "Start that server, or change --relay." if mail.relay else "Change --maildir."
        raise RubricatorError(f"{destination}, but: {problem.rstrip('.')}. {cure}")
    return destination


def _check_ca(state: Path) -> str:
    from rubricator.plugins.web.proxy import authority

    if not any(authority.folder(state).glob("*.pem")):
        return f"it {_MADE_LATER}"
    if problem := authority.problem(state):
        raise RubricatorError(problem)
    return f"valid, in {authority.folder(state)}; `rubricator ca` exports it for clients"

"""A front end in a thread of the test's own process, which starts far sooner than a daemon."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from harness.programs import PATIENCE
from rubricator.classifier.model.model import Model
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.net.address import Address
from rubricator.plugins.net.sockets import bound_address, listen
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.store import Store
from rubricator.policies.loading import parse_policy

ANY_PORT = Address("127.0.0.1", 0)

#: The sender's name picks the action, so that most tests do not hang on the model's opinion.
POLICY = """\
version: 1
trusted_servers: [mx.example.org]
groups:
  pupils: {recipients: ["*@pupils.example.org"]}
rules:
  - {name: refused, when: {sender: block@example.com}, action: block, message: "100% unwanted"}
  - {name: kept, when: {sender: keep@example.com}, action: quarantine}
  - {name: marked, when: {sender: mark@example.com}, action: tag, subject_tag: "[Prüfen]"}
  - {name: on trial, when: {sender: trial@example.com}, action: block, shadow: true}
  - {name: bad client, when: {client: [127.0.0.9, 192.0.2.9, "2001:db8::9"]}, action: block}
  - {name: not for kid, when: {recipient: kid@example.org}, action: block}
  - {name: Ann's own, when: {recipient: ann@own.example, sender: ex@example.com}, action: block}
  - {name: Bo's own, when: {recipient: bo@own.example, sender: foe@example.com}, action: block}
  - {name: proven, when: {sender: bank@example.com, authenticated: true}, action: allow}
  - {name: not for pupils, when: {group: pupils, topics: [spam, phishing]}, action: block}
  - {name: threats, when: {topics: [spam, phishing]}, action: tag}
default: allow
"""
BLOCK, KEEP, MARK = (f"{name}@example.com" for name in ("block", "keep", "mark"))
PUPIL = "pupil@pupils.example.org"
FORGED = (
    b"X-Rubricator-Action: forged\r\nx-spam-flag : NO\r\nX-Rubricator-Topics: a,\r\n forged\r\n"
)


@cache
def _model():
    return Model.load()


@dataclass
class Served:
    #: Or the path of a Unix socket.
    port: int | str
    judge: Judge
    store: Store


@contextmanager
def served(service, options, state, policy=POLICY):
    options.check()
    sockets = listen(options.listen)
    address = bound_address(sockets[0])
    started = Future()

    async def serve(runtime):
        stop = asyncio.Event()
        async with service.serving(options, runtime, sockets):
            loop = asyncio.get_running_loop()
            started.set_result(lambda: loop.call_soon_threadsafe(stop.set))
            await stop.wait()

    with Store.open(state) as store:
        judge = Judge(parse_policy(policy, _model().topics), _model(), store)
        thread = threading.Thread(target=asyncio.run, args=(serve(Runtime(judge, store, state)),))
        thread.start()
        stop = started.result(PATIENCE)
        try:
            yield Served(address.path or address.port, judge, store)
        finally:
            stop()
            thread.join()

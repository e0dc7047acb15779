"""Handing a quarantined message on, once."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.mail.delivery.hops import open_next_hop
from rubricator.plugins.mail.quarantine.holding import UNMARKED
from rubricator.plugins.mail.stamping import without_marks
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import SmtpOptions
from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import StoreError, UnavailableError
from rubricator.plugins.store.rows import Held

#: Seconds between renewals of a claim.
RENEWAL = 3
#: Seconds to keep trying to record a release's outcome in a database that has gone away.
SETTLING = 20


class NotDeliveredError(RubricatorError):
    """The next hop did not take the message for every recipient. It is kept for those."""


def route_of(options: SmtpOptions, state: Path) -> dict[str, str]:
    """The settings that say where a daemon's mail goes, to be kept with what it holds."""
    if not (relay := options.relay):
        return {"maildir": str(options.maildir_in(state).absolute())}
    return {
        "relay": str(Address(path=str(Path(relay.path).absolute())) if relay.path else relay),
        "relay_lmtp": str(options.relay_lmtp),
        "relay_tls": options.relay_tls,
        "hostname": options.hostname,
    }


def release(store: Store, reference: str, options: SmtpOptions | None, *, again: bool) -> str:
    """Send a message to its recipients, and say in a sentence where it went.

    It goes to the next hop in `options` if they name one, or else where it was going when held.
    """
    tag = _subject_tag(store, store.quarantine.get(reference))
    if options is None or not (options.relay or options.maildir):
        options = _recorded_next_hop(store.quarantine.get(reference))
    key, held, raw = store.quarantine.claim(reference, again=again)
    if UNMARKED not in held.envelope:
        raw = without_marks(raw, tag)
    refused = asyncio.run(_deliver(store, key, held, raw, options))
    problem = "; ".join(f"{recipient}: {reply}" for recipient, reply in refused.items())
    taken = ", ".join(each for each in held.recipients if each not in refused)
    went = f"{held.reference} went to {taken} through {options.destination(store.state)}."
    try:
        _settle(store, held.reference, key, list(refused), problem)
    except UnavailableError as error:
        outcome = went if taken else f"{held.reference} went to nobody."
        raise UnavailableError(f"{outcome} That could not be recorded: {error}") from error
    if refused:
        kept = "It is kept for the rest" if taken else f"{held.reference} was not taken and is kept"
        raise NotDeliveredError(f"{went if taken else ''} {kept}. {problem}".strip())
    return went


def _subject_tag(store: Store, held: Held) -> str:
    """What was put in front of the subject, going by the log, which has it as it arrived."""
    entries = [] if UNMARKED in held.envelope else store.log.get_many([held.reference])
    if not entries or entries[0].action != "tag" or entries[0].unscanned:
        return ""
    if not (title := entries[0].title):
        return held.subject
    before, found, _ = held.subject.rpartition(title)
    return before.strip() if found else ""


def _recorded_next_hop(held: Held) -> SmtpOptions:
    options = SmtpOptions.model_validate(held.next_hop)
    # A Maildir that is not here is another machine's.
    if options.relay or (options.maildir and options.maildir.is_dir()):
        return options
    raise RubricatorError(f"Say where {held.reference} is to go, with --relay or --maildir.")


async def _deliver(
    store: Store, key: str, held: Held, raw: bytes, options: SmtpOptions
) -> dict[str, str]:
    async with open_next_hop(options, store.state) as hop:
        sending = asyncio.create_task(hop.deliver(held.sender, held.recipients, raw, held.envelope))
        while not (await asyncio.wait([sending], timeout=RENEWAL))[0]:
            # A lapsed claim is still ours unless a person takes it over.
            with suppress(StoreError):
                await asyncio.to_thread(store.quarantine.renew, held.reference, key)
        return {recipient: str(reply) for recipient, reply in sending.result().items()}


def _settle(store: Store, reference: str, key: str, left: list[str], problem: str) -> None:
    deadline = time.monotonic() + SETTLING
    while True:
        try:
            return store.quarantine.settle(reference, key, left, problem)
        except UnavailableError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)

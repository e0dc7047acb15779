"""Putting a message in the quarantine."""

import logging
from typing import Any

from rubricator.classifier.reading.mail.head import head_size
from rubricator.classifier.reading.mail.headers import decode_words, read_fields
from rubricator.plugins.mail.replies import CANNOT_STORE, OK, Reply
from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import StoreError
from rubricator.plugins.store.rows import Held
from rubricator.policies.context import Context
from rubricator.policies.verdict import Verdict

log = logging.getLogger(__name__)

#: In a kept envelope. Release 0.1.0 held mail with its spam flag and subject tag on.
UNMARKED = "unmarked"


async def hold(
    store: Store,
    raw: bytes,
    verdict: Verdict,
    context: Context,
    envelope: dict[str, Any],
    next_hop: dict[str, str],
) -> Reply:
    """Keep `raw`, as it is to be released. The reply is 250 only once it is on disk."""

    def keep() -> None:
        fields = read_fields(raw[: head_size(raw)])
        held = Held(
            reference=verdict.reference,
            sender=context.sender,
            recipients=context.recipients,
            subject=decode_words(fields.get(b"subject", b"")),
            rule=verdict.rule or "",
            topics=verdict.topics,
            envelope=envelope | {UNMARKED: True},
            next_hop=next_hop,
        )
        store.quarantine.hold(held, raw)

    try:
        await store.run(keep)
    except StoreError as error:
        log.error("Cannot quarantine %s, so its sender must retry: %s", verdict.reference, error)
        return CANNOT_STORE
    return OK

"""Mail that was accepted and kept back.

A release claims the message in one UPDATE, so only one process anywhere can hand it on, and the
message stays here until the next hop has taken it. The claim has a lease, which its holder renews.
If that runs out, the holder has died, before or after the next hop took the message: nobody can
tell which, so the message is kept as interrupted, and goes out again only on a person's word.
"""

import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Row,
    case,
    delete,
    func,
    insert,
    literal_column,
    select,
    update,
)

from rubricator.classifier.reading.mail.head import head_size
from rubricator.plugins.settings.common import StoreOptions
from rubricator.plugins.store.database import Database
from rubricator.plugins.store.errors import ConflictError, NotFoundError
from rubricator.plugins.store.packing import LONGEST_TITLE
from rubricator.plugins.store.query import HELD_FIELDS, Fields, named_in_held, split_fields
from rubricator.plugins.store.rows import Held, State
from rubricator.plugins.store.tables import messages, quarantine
from rubricator.plugins.store.traffic import DAY
from rubricator.plugins.store.words import MAIL_ADDRESS, MOST_WORDS, folded

#: Seconds that a claim lasts unless it is renewed.
LEASE = 15
#: Messages deleted in one transaction.
STEP = 100

REFUSALS = {
    State.RELEASED: "{} has been released already.",
    State.RELEASING: "{} is being released right now.",
    State.INTERRUPTED: (
        "The last release of {} was cut short, and the message may have been delivered. "
        "Look in the next hop's log; to send it all the same, release it with --again."
    ),
}


_CONTROLS = re.compile("[\0-\x08]")


class Quarantine:
    def __init__(self, database: Database, options: StoreOptions) -> None:
        self._database = database
        self._options = options
        self._now = literal_column(database.backend.now, Double)
        lapsed = (quarantine.c.state == State.RELEASING.value) & (quarantine.c.lease < self._now)
        self._state = case((lapsed, State.INTERRUPTED.value), else_=quarantine.c.state)
        self._rows = select(quarantine, self._state.label("current"))

    def hold(self, held: Held, raw: bytes) -> None:
        """Keep a message. When this returns, it is on disk."""
        now, subject = time.time(), held.subject[:LONGEST_TITLE]
        name, address = author_of(raw)
        held = replace(held, subject=subject, author=address, author_name=name)
        row = {
            "reference": held.reference,
            "time": now,
            "expires": now + self._options.quarantine_days * DAY,
            "state": State.HELD.value,
            "claim": "",
            "lease": 0,
            "size": len(raw),
            "problem": "",
            "words": searched_text(held),
            "recipients": held.recipients,
            "record": {
                "sender": held.sender,
                "author": address,
                "author_name": name,
                "subject": subject,
                "rule": held.rule,
                "topics": held.topics,
                "envelope": held.envelope,
                "next_hop": held.next_hop,
                "node": self._options.node_name,
            },
        }
        with self._database.writing() as connection:
            connection.execute(insert(quarantine), row)
            connection.execute(insert(messages), {"reference": held.reference, "raw": raw})

    def newest(
        self,
        limit: int,
        before: float | None = None,
        text: str = "",
        *,
        released: bool = False,
        fields: Fields = (),
    ) -> list[Held]:
        """List the messages that hold every word of `text`, and have these `fields`."""
        chosen = self._rows.order_by(quarantine.c.time.desc()).limit(limit)
        if before is not None:
            chosen = chosen.where(quarantine.c.time < before)
        if not released:
            chosen = chosen.where(quarantine.c.state != State.RELEASED.value)
        for part in _parts_wanted(text, fields):
            chosen = chosen.where(quarantine.c.words.contains(part, autoescape=True))
        with self._database.reading() as connection:
            return [_held(row) for row in connection.execute(chosen)]

    def count(self) -> int:
        waiting = quarantine.c.state.in_([State.HELD.value, State.RELEASING.value])
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).where(waiting)).scalar_one()

    def get(self, reference: str) -> Held:
        with self._database.reading() as connection:
            return self._get(connection, reference)

    def message(self, reference: str) -> bytes:
        with self._database.reading() as connection:
            held = self._get(connection, reference)
            raw: bytes | None = connection.scalar(_raw(held.reference))
        if raw is None:
            raise NotFoundError(f"{held.reference} has been released, and its text is not kept.")
        return raw

    def delete(self, reference: str) -> None:
        """Delete a message that is still kept. One that went out cannot be taken back."""
        kept = self._state.in_([State.HELD.value, State.INTERRUPTED.value])
        with self._database.writing() as connection:
            if not connection.execute(delete(quarantine).where(_named(reference), kept)).rowcount:
                held = self._get(connection, reference)
                refusal = REFUSALS[held.state if held.state is State.RELEASED else State.RELEASING]
                raise ConflictError(
                    f"{refusal.format(held.reference)} It is too late to delete it."
                )

    def expire_some(self, days: float | None = None, now: float | None = None) -> int:
        """Delete some messages that are past their time, or older than `days`; say how many."""
        now = now or time.time()
        old = quarantine.c.expires < now if days is None else quarantine.c.time < now - days * DAY
        idle = self._state != State.RELEASING.value
        some = quarantine.c.reference.in_(
            select(quarantine.c.reference).where(old, idle).limit(STEP)
        )
        with self._database.writing() as connection:
            return connection.execute(delete(quarantine).where(some, idle)).rowcount

    def claim(self, reference: str, *, again: bool = False) -> tuple[str, Held, bytes]:
        """Take the sole right to hand a message on. Give the claim's key, and the message."""
        key = secrets.token_hex(16)
        free = [State.HELD.value, State.INTERRUPTED.value] if again else [State.HELD.value]
        claiming = update(quarantine).where(_named(reference), self._state.in_(free))
        claiming = claiming.values(state=State.RELEASING.value, claim=key, lease=self._now + LEASE)
        with self._database.writing() as connection:
            claimed = connection.execute(claiming).rowcount
            held = self._get(connection, reference)
            if not claimed:
                refusal = REFUSALS.get(held.state, REFUSALS[State.RELEASING])
                raise ConflictError(refusal.format(held.reference))
            return key, held, connection.execute(_raw(held.reference)).scalar_one()

    def renew(self, reference: str, key: str) -> None:
        renewal = update(quarantine).filter_by(reference=reference, claim=key)
        with self._database.writing() as connection:
            connection.execute(renewal.values(lease=self._now + LEASE))

    def settle(self, reference: str, key: str, left: Sequence[str], problem: str = "") -> None:
        """End a claim. The message is kept for the recipients in `left`, who did not get it."""
        outcome: dict[str, Any] = {"state": State.RELEASED.value}
        if left:
            outcome = {"state": State.HELD.value, "recipients": list(left)}
        ending = update(quarantine).filter_by(reference=reference, claim=key)
        with self._database.writing() as connection:
            ours = connection.execute(ending.values(claim="", problem=problem, **outcome)).rowcount
            if ours and not left:
                connection.execute(delete(messages).filter_by(reference=reference))

    def _get(self, connection: Connection, reference: str) -> Held:
        row = connection.execute(self._rows.where(_named(reference))).first()
        if row is None:
            raise NotFoundError(f"No message in the quarantine has the reference {reference!r}.")
        return _held(row)


def author_of(raw: bytes) -> tuple[str, str]:
    """The name and the address in a message's From field."""
    # The reader loads numba, which listing and releasing do without.
    from rubricator.classifier.reading.mail.headers import read_address, read_fields

    return read_address(read_fields(raw[: head_size(raw)]).get(b"from", b""))


def searched_text(held: Held) -> str:
    """What a search looks through. Each field's value is marked, so that it can match whole."""
    named = named_in_held(held).items()
    marked = (_marked(field, value) for field, values in named for value in values if value)
    return " ".join((_plain(held.reference), _plain(held.subject), *marked))


def _parts_wanted(text: str, fields: Fields) -> list[str]:
    text, typed = split_fields(text, HELD_FIELDS)
    parts = [_marked(field, value) for field, value in fields + typed]
    # A whole address is not a part of a longer one.
    parts += [
        f" {word} " if MAIL_ADDRESS.fullmatch(word) else word for word in _plain(text).split()
    ]
    return parts[:MOST_WORDS]


def _marked(field: str, value: str) -> str:
    mark = chr(1 + HELD_FIELDS.index(field))
    return f"{mark} {_plain(value)} {mark}\n"


def _plain(text: str) -> str:
    return " ".join(_CONTROLS.sub("\ufffd", folded(text)).split())


def _named(reference: str) -> ColumnElement[bool]:
    typed = reference.strip()
    return quarantine.c.reference.in_([typed, typed.upper(), typed.lower()])


def _raw(reference: str) -> Any:
    return select(messages.c.raw).filter_by(reference=reference)


def _held(row: Row[Any]) -> Held:
    return Held(
        reference=row.reference,
        recipients=tuple(row.recipients),
        time=row.time,
        expires=row.expires,
        size=row.size,
        state=State(row.current),
        problem=row.problem,
        **row.record | {"topics": tuple(row.record["topics"])},
    )

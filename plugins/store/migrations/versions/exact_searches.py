"""Index stored rows by more fields, and count traffic by the quarter hour and in shadow mode.

Words and counts derive from the rows, so today's code computes them.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from rubricator.plugins.store import periods
from rubricator.plugins.store.quarantine import author_of, searched_text
from rubricator.plugins.store.rows import Entry, Held
from rubricator.plugins.store.tables import AnyText
from rubricator.plugins.store.traffic import ALL, DAY, HOUR, MINUTE, QUARTER, outcomes
from rubricator.plugins.store.words import words_of

revision = "searches"
down_revision = "logouts"

#: Rows read at a time.
STEP = 500
#: Bytes of a held message that are searched for its From field.
LONGEST_HEADER = 100_000

_INDEXED = (
    *("reference", "channel", "action", "rule", "shadow_action", "shadow_rule", "host"),
    *("client", "user", "sender", "recipients", "unscanned", "facts"),
)

#: A From field's name and address, by reference.
Authors = dict[str, tuple[str, str]]
#: By the start of a period, channel, outcome and topic.
Tally = Counter[tuple[int, str, str, str]]


def upgrade() -> None:
    op.create_table(
        "periods",
        sa.Column("start", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("first_id", sa.BigInteger, nullable=False),
        sa.Column("last_id", sa.BigInteger, nullable=False),
    )
    connection = op.get_bind()
    periods.note(connection, after=0)
    authors = _authors_of_held_mail(connection)
    logged = _index_log(connection, authors)
    _index_held_mail(connection, authors)
    _recount(connection, logged)


def _batches(
    connection: sa.Connection, key: str, rest: str, start: int | str
) -> Iterator[Sequence[Any]]:
    some = sa.text(f"SELECT {key}, {rest} WHERE {key} > :start ORDER BY {key} LIMIT {STEP}")
    while rows := connection.execute(some, {"start": start}).all():
        yield rows
        start = rows[-1][0]


def _authors_of_held_mail(connection: sa.Connection) -> Authors:
    heads = f"substr(raw, 1, {LONGEST_HEADER}) FROM quarantine LEFT JOIN messages USING (reference)"
    return {
        reference: author_of(bytes(head or b""))
        for rows in _batches(connection, "reference", heads, "")
        for reference, head in rows
    }


def _index_log(connection: sa.Connection, authors: Authors) -> Tally:
    """Held mail lends the log its From name; the log lends released mail its From address."""
    logged: Tally = Counter()
    rewrite = sa.text("UPDATE decisions SET words = :words, record = :record WHERE id = :id")
    for rows in _batches(connection, "id", "time, words, record FROM decisions", 0):
        changed = []
        for number, time, old_words, text in rows:
            record = json.loads(text)
            facts = record.setdefault("facts", {})
            if author := authors.get(record["reference"]):
                facts["author_name"] = author[0]
                authors[record["reference"]] = author[0], author[1] or facts.get("author", "")
                text = json.dumps(record, separators=(",", ":"))
            facts.setdefault("topics", record["result"][0] if "result" in record else ())
            entry = Entry(time=time, **{name: record[name] for name in _INDEXED if name in record})
            words = words_of(entry, record["url"], record["title"], record["node"])
            if words != old_words:
                changed.append({"id": number, "words": words, "record": text})
            for outcome in outcomes(entry.action, entry.shadow_action):
                for topic in ALL, *entry.topics:
                    logged[int(time) // MINUTE * MINUTE, entry.channel, outcome, topic] += 1
        if changed:
            connection.execute(rewrite, changed)
    if connection.dialect.name == "sqlite":
        op.execute("INSERT INTO decision_words (decision_words) VALUES ('rebuild')")
    return logged


def _index_held_mail(connection: sa.Connection, authors: Authors) -> None:
    rewrite = sa.text(
        "UPDATE quarantine SET words = :words, record = :record WHERE reference = :reference"
    ).bindparams(sa.bindparam("words", type_=AnyText))
    for rows in _batches(connection, "reference", "recipients, record FROM quarantine", ""):
        changed = []
        for reference, recipients, text in rows:
            name, address = authors.get(reference, ("", ""))
            record = json.loads(text) | {"author": address, "author_name": name}
            held = Held(reference=reference, recipients=json.loads(recipients), **record)
            words = searched_text(held)
            changed.append({"reference": reference, "words": words, "record": json.dumps(record)})
        connection.execute(rewrite, changed)


def _recount(connection: sa.Connection, logged: Tally) -> None:
    """Count again from the log. What only a longer period's count remembers keeps its total."""
    counts: dict[int, Tally] = defaultdict(Counter)
    stored = "SELECT span, start, channel, action, topic, count FROM traffic WHERE span > 0"
    for span, start, channel, outcome, topic, count in connection.exec_driver_sql(stored):
        counts[span][start, channel, outcome, topic] = count
    newest = max((key[0] for key in logged), default=0)
    oldest = min((key[0] for key in logged), default=2**62)
    counts[MINUTE] |= Counter({key: n for key, n in logged.items() if key[0] > newest - 2 * HOUR})
    for span in QUARTER, HOUR, DAY:
        counts[span] |= _summed(logged, span)
    for longer, shorter in (DAY, HOUR), (HOUR, QUARTER):
        for (start, *kind), count in (counts[longer] - _summed(counts[shorter], longer)).items():
            # The middle of a day has the same date nearly everywhere; the log has all later rows.
            moment = max(start, min(start + longer // 2, oldest - 1)) // shorter * shorter
            counts[shorter][moment, kind[0], kind[1], kind[2]] += count
    op.execute("DELETE FROM traffic WHERE span > 0")
    names = "span", "start", "node", "channel", "action", "topic", "count"
    rows = [
        dict(zip(names, (span, start, "", *kind, count), strict=True))
        for span, tally in counts.items()
        for (start, *kind), count in tally.items()
    ]
    for first in range(0, len(rows), STEP):
        op.bulk_insert(sa.table("traffic", *map(sa.column, names)), rows[first : first + STEP])


def _summed(tally: Tally, span: int) -> Tally:
    sums: Tally = Counter()
    for (start, channel, outcome, topic), count in tally.items():
        sums[start // span * span, channel, outcome, topic] += count
    return sums

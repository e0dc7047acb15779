"""The tables as they are today. Each change needs a migration; a test compares the two."""

import json
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

#: The newest migration. A database that is already there is opened without importing Alembic.
REVISION = "neighbours"

# In SQLite only a key of type INTEGER numbers itself.
Serial = BigInteger().with_variant(Integer, "sqlite")


class AnyText(TypeDecorator[str]):
    """Text from outside. Databases refuse NUL and lone surrogates, so those are replaced."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "?")


class JsonText(TypeDecorator[Any]):
    """JSON as ASCII text, which keeps every string exactly."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return json.dumps(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return json.loads(value)


def _column(name: str, kind: Any, **more: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **more)


metadata = MetaData()

# Each index would be paid for by every request, so one index of `words` serves all searches.
decisions = Table(
    "decisions",
    metadata,
    _column("id", Serial, primary_key=True),
    _column("time", Double, index=True),
    _column("words", Text),
    _column("record", Text),
    _column("topic_set", BigInteger),
    _column("scores", LargeBinary),
    _column("vector", LargeBinary),
    _column("fingerprint", LargeBinary),
)

# The lowest and highest id of the decisions of each quarter of an hour.
periods = Table(
    "periods",
    metadata,
    _column("start", BigInteger, primary_key=True, autoincrement=False),
    _column("first_id", BigInteger),
    _column("last_id", BigInteger),
)

# The names that go with a decision's packed scores.
topic_sets = Table(
    "topic_sets",
    metadata,
    _column("id", BigInteger, primary_key=True, autoincrement=False),
    _column("topics", JsonText),
)

traffic = Table(
    "traffic",
    metadata,
    _column("span", Integer, primary_key=True),
    _column("start", BigInteger, primary_key=True),
    _column("node", Text, primary_key=True),
    _column("channel", Text, primary_key=True),
    _column("action", Text, primary_key=True),
    _column("topic", Text, primary_key=True),
    _column("count", BigInteger),
    sqlite_with_rowid=False,
)

nodes = Table(
    "nodes",
    metadata,
    _column("name", Text, primary_key=True),
    _column("seen", Double),
    _column("unscanned", BigInteger),
    _column("dropped", BigInteger),
)

quarantine = Table(
    "quarantine",
    metadata,
    _column("reference", AnyText, primary_key=True),
    _column("time", Double, index=True),
    _column("expires", Double, index=True),
    _column("state", Text, index=True),
    _column("claim", Text),
    _column("lease", Double),
    _column("size", BigInteger),
    _column("problem", AnyText),
    _column("words", AnyText),
    _column("recipients", JsonText),
    _column("record", JsonText),
)

# Apart from the envelopes, so that listing and claiming never touch a message's megabytes.
messages = Table(
    "messages",
    metadata,
    Column(
        "reference",
        AnyText,
        ForeignKey("quarantine.reference", ondelete="CASCADE"),
        primary_key=True,
    ),
    _column("raw", LargeBinary),
)

corrections = Table(
    "corrections",
    metadata,
    _column("id", Serial, primary_key=True),
    _column("time", Double, index=True),
    _column("topic", AnyText),
    _column("present", Boolean),
    _column("kind", Text),
    _column("label", AnyText),
    _column("reference", AnyText),
    _column("vector", LargeBinary),
    _column("fingerprint", LargeBinary),
    _column("scope", Text),
    _column("origin", AnyText),
    _column("recipient", AnyText),
    _column("author", AnyText),
    _column("places", LargeBinary),
    sqlite_autoincrement=True,
)

neighbours = Table(
    "neighbours",
    metadata,
    _column("id", Serial, primary_key=True),
    _column("place", BigInteger, index=True, unique=True),
    _column("since", Double),
    _column("pages", Text),
    sqlite_autoincrement=True,
)

reviews = Table(
    "reviews",
    metadata,
    _column("reference", AnyText, primary_key=True),
    _column("time", Double, index=True),
    _column("note", AnyText),
    _column("client", AnyText),
    _column("user", AnyText),
)

# A few rows at most. With no key, two nodes may record the same logout at once.
logouts = Table("logouts", metadata, _column("browser", Text), _column("expires", Double))

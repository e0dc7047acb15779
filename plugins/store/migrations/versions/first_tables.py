"""Create the first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")

WORD_INDEX = {
    "sqlite": """
        CREATE VIRTUAL TABLE decision_words USING fts5(
            words, content=decisions, content_rowid=id, detail=none, columnsize=0,
            tokenize="ascii tokenchars '_'"
        )""",
    "postgresql": """
        CREATE INDEX decision_words ON decisions
        USING gin (array_to_tsvector(string_to_array(words, ' ')))""",
}


def _columns(kind: Any, *names: str, **more: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, **more) for name in names]


def upgrade() -> None:
    op.create_table(
        "decisions",
        *_columns(SERIAL, "id", primary_key=True),
        *_columns(sa.Double, "time", index=True),
        *_columns(sa.Text, "words", "record"),
        *_columns(sa.BigInteger, "topic_set"),
        *_columns(sa.LargeBinary, "scores", "vector", "fingerprint"),
    )
    op.execute(WORD_INDEX[op.get_bind().dialect.name])
    op.create_table(
        "topic_sets",
        *_columns(sa.BigInteger, "id", primary_key=True, autoincrement=False),
        *_columns(sa.Text, "topics"),
    )
    op.create_table(
        "traffic",
        *_columns(sa.Integer, "span", primary_key=True),
        *_columns(sa.BigInteger, "start", primary_key=True),
        *_columns(sa.Text, "node", "channel", "action", "topic", primary_key=True),
        *_columns(sa.BigInteger, "count"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "nodes",
        *_columns(sa.Text, "name", primary_key=True),
        *_columns(sa.Double, "seen"),
        *_columns(sa.BigInteger, "unscanned", "dropped"),
    )
    op.create_table(
        "quarantine",
        *_columns(sa.Text, "reference", primary_key=True),
        *_columns(sa.Double, "time", "expires", index=True),
        *_columns(sa.Text, "state", index=True),
        *_columns(sa.Text, "claim"),
        *_columns(sa.Double, "lease"),
        *_columns(sa.BigInteger, "size"),
        *_columns(sa.Text, "problem", "words", "recipients", "record"),
    )
    op.create_table(
        "messages",
        *_columns(sa.Text, "reference", primary_key=True),
        *_columns(sa.LargeBinary, "raw"),
        sa.ForeignKeyConstraint(["reference"], ["quarantine.reference"], ondelete="CASCADE"),
    )
    op.create_table(
        "corrections",
        *_columns(SERIAL, "id", primary_key=True),
        *_columns(sa.Double, "time", index=True),
        *_columns(sa.Text, "topic"),
        *_columns(sa.Boolean, "present"),
        *_columns(sa.Text, "kind", "label", "reference"),
        *_columns(sa.LargeBinary, "vector", "fingerprint"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "reviews",
        *_columns(sa.Text, "reference", primary_key=True),
        *_columns(sa.Double, "time", index=True),
        *_columns(sa.Text, "note", "client", "user"),
    )

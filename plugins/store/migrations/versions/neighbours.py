"""Remember what the pages of each site and directory were about."""

import sqlalchemy as sa
from alembic import op

revision = "neighbours"
down_revision = "correction_scopes"


def upgrade() -> None:
    op.create_table(
        "neighbours",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("place", sa.BigInteger, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("pages", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_neighbours_place", "neighbours", ["place"], unique=True)

"""Record the console's logouts."""

import sqlalchemy as sa
from alembic import op

revision = "logouts"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "logouts",
        sa.Column("browser", sa.Text, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
    )

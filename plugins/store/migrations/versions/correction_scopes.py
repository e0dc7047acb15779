"""Give corrections a scope, an origin, a recipient and an author."""

import sqlalchemy as sa
from alembic import op

revision = "correction_scopes"
down_revision = "searches"

PLACE_BYTES = 8
#: A URL's sketch had a place for its host, for at most this many folders, and for any query.
MOST_FOLDERS = 7
LONGEST_LABEL = 300


def upgrade() -> None:
    for name in ("scope", "origin", "recipient", "author"):
        op.add_column("corrections", sa.Column(name, sa.Text, nullable=False, server_default=""))
    op.add_column(
        "corrections", sa.Column("places", sa.LargeBinary, nullable=False, server_default="")
    )
    connection = op.get_bind()
    rows = connection.execute(sa.text("SELECT id, kind, label, fingerprint FROM corrections")).all()
    update = sa.text("UPDATE corrections SET scope = :scope, places = :places WHERE id = :id")
    for number, kind, label, fingerprint in rows:
        scope, places = "message" if kind == "mail" else "page", b""
        if kind == "url":
            scope, places = _of_url(label, bytes(fingerprint))
        connection.execute(update, {"id": number, "scope": scope, "places": places})


def _of_url(label: str, fingerprint: bytes) -> tuple[str, bytes]:
    """The label is the URL without its query string, so one place more means that it had one."""
    count = len(fingerprint) // PLACE_BYTES
    folders = label.replace("%2F", "/").replace("%2f", "/").split("/", MOST_FOLDERS + 2)[3:]
    if len(label) < LONGEST_LABEL and count > 1 + len(list(filter(None, folders))):
        return "page", fingerprint[-2 * PLACE_BYTES :]
    return "site" if count == 1 else "section", fingerprint[-PLACE_BYTES:]

"""A look into the SQLite file without SQLAlchemy, which takes longer to import than most jobs."""

import sqlite3
from contextlib import closing
from pathlib import Path


def may_have_corrections(file: Path) -> bool:
    """True in case of doubt, so that the store gets to say what is wrong with the file."""
    if not file.exists():
        return False
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", uri=True)) as database:
            return bool(database.execute("SELECT 1 FROM corrections LIMIT 1").fetchone())
    except sqlite3.Error:
        return True

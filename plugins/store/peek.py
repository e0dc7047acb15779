"""A look into the SQLite file without SQLAlchemy, which takes longer to import than most jobs."""

import sqlite3
from contextlib import closing
from pathlib import Path


def may_have_learnt(file: Path) -> bool:
    """Whether it holds corrections or remembers pages.

    True in case of doubt, so that the store gets to say what is wrong with the file.
    """
    if not file.exists():
        return False
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", uri=True)) as database:
            rows = "SELECT 1 FROM corrections UNION ALL SELECT 1 FROM neighbours LIMIT 1"
            return bool(database.execute(rows).fetchone())
    except sqlite3.Error:
        return True

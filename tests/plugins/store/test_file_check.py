import shutil
import sqlite3
from contextlib import closing

import pytest

from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import UnavailableError
from tests.plugins.store.rows import held


@pytest.fixture
def database():
    return None


@pytest.fixture
def file(store):
    store.quarantine.hold(held("FIRST"), b"text")
    return store.state / "rubricator.sqlite"


def sql(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute(statement).fetchall()


def overwrite(file):
    file.write_bytes(b"x" * 50_000)


def replace(file):
    shutil.copy(file, file.with_name("copy")).replace(file)


def empty(file):
    file.write_bytes(b"")


def delete(file):
    file.unlink()


@pytest.mark.parametrize(
    ("harm", "suffix"),
    [(harm, suffix) for harm in (delete, replace, overwrite, empty) for suffix in ("", "-wal")]
    + [(delete, "-shm")],
)
def test_no_message_is_taken_into_files_that_are_lost(store, file, harm, suffix):
    harm(file.with_name(file.name + suffix))

    for _ in range(2):
        with pytest.raises(UnavailableError):
            store.quarantine.hold(held(), b"text")


def test_a_backup_copied_over_the_file_is_noticed_and_opens_whole_afterwards(tmp_path):
    file, backup = tmp_path / "rubricator.sqlite", tmp_path / "backup"
    with Store.open(tmp_path) as store:
        store.quarantine.hold(held("FIRST"), b"text")
        sql(file, f"VACUUM INTO '{backup}'")
        store.quarantine.hold(held(), bytes(9_000_000))
        store.quarantine.hold(held(), b"text")
        shutil.copyfile(backup, file)

        with pytest.raises(UnavailableError, match="overwritten"):
            store.quarantine.hold(held(), b"text")
        assert store.trouble

    assert file.read_bytes() == backup.read_bytes()
    assert not file.with_name("rubricator.sqlite-wal").exists()


def test_a_file_that_is_moved_back_is_used_again(store, file):
    away = file.rename(file.with_name("away"))
    with pytest.raises(UnavailableError):
        store.check()

    away.rename(file)

    store.quarantine.hold(held(), b"text")
    assert (store.quarantine.count(), store.trouble) == (2, "")


def test_upkeep_and_other_writers_are_no_harm(store, file):
    for statement in ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)", "ANALYZE"):
        sql(file, statement)
        file.touch()
        with Store.open(store.state) as other:
            other.quarantine.hold(held(), bytes(9_000_000))
        store.quarantine.hold(held(), b"text")

    assert store.quarantine.count() == 7

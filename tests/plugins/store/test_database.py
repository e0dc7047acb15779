import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from harness.programs import PATIENCE, wait_until
from rubricator.plugins.state import DATABASE_FILE
from rubricator.plugins.store import Store, migrations, tables
from rubricator.plugins.store.errors import StoreError, UnavailableError
from rubricator.plugins.store.query import Query
from tests.plugins.store.rows import SKETCH, entry, held, write

WORKER = """
import sys
from pathlib import Path
from rubricator.plugins.store import Store
from tests.plugins.store.rows import entry, held, write

with Store.open(Path(sys.argv[1]), sys.argv[2]) as store:
    print(flush=True)
    sys.stdin.read()
    for _ in range(20):
        write(store, entry(title="shared"), entry(title="shared"))
        store.quarantine.hold(held(), b"text")
"""


def test_the_migrations_make_the_tables_that_the_code_expects(store):
    def ours(name, *_):
        return not (name or "").startswith("decision_words")

    with store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, tables.metadata) == []
    assert migrations.revisions()[0] == tables.REVISION


def test_a_database_of_the_first_release_opens_with_all_its_rows(tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as old:
        old.executescript(Path(__file__).with_name("version_1.sql").read_text())

    with Store.open(tmp_path) as store:
        (blocked,) = store.log.search(Query(text="casino", action="block"))
        assert blocked == store.log.get("FIRST1")
        assert (blocked.result.scores["gambling"], blocked.sketch) == (0.9, SKETCH)
        assert blocked.evidence["gambling"][0].text == "roulette"
        assert store.quarantine.get("FIRST2").recipients == ("bob@example.org",)
        assert store.quarantine.message("FIRST2") == b"Subject: Offer\r\n\r\nHello\r\n"
        assert [each.sketch for each in store.corrections.all()] == [SKETCH]
        assert [each.note for each in store.reviews.newest(9)] == ["For class"]
        store.quarantine.hold(held(), b"a new one")


def test_processes_that_start_together_share_one_new_database(store, database):
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", WORKER, store.state, database or ""],
            cwd=Path(__file__).parents[3],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for _ in range(3)
    ]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()

    assert [worker.wait(PATIENCE) for worker in workers] == [0, 0, 0]
    assert len(store.log.search(Query(text="shared", limit=999))) == 120
    assert store.quarantine.count() == 60


def test_a_database_from_a_later_release_is_refused(store, database):
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")

    with Store.open(store.state, database) as older, pytest.raises(StoreError, match="Upgrade"):
        older.check()


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / DATABASE_FILE).write_text("notes " * 1000)

    with (
        Store.open(tmp_path) as store,
        pytest.raises(StoreError, match=f"{DATABASE_FILE}: file is not"),
    ):
        store.check()
    assert (tmp_path / DATABASE_FILE).read_text() == "notes " * 1000


def test_state_is_for_its_owner_alone(tmp_path):
    with Store.open(tmp_path / "state") as store:
        write(store, entry())
        paths = [store.state, *store.state.iterdir()]
        assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    "url",
    [
        "mysql://ann:s3cret@127.0.0.1/db",
        "postgresql://ann:s3cret%zz@127.0.0.1/db",
        "s3cret",
        "postgresql://ann:a@s3cret@127.0.0.1/db",
        "postgresql://127.0.0.1:a/s3cret@127.0.0.1/db",
    ],
)
def test_a_bad_url_gets_the_cure_and_its_password_is_not_shown(tmp_path, url):
    with pytest.raises(StoreError, match="postgresql://USER") as refusal:
        Store.open(tmp_path, url)
    assert "s3cret" not in str(refusal.value)


def test_the_first_call_after_a_restart_of_postgresql_succeeds(tmp_path, postgres):
    with Store.open(tmp_path, postgres.new_database()) as store:
        store.check()
        with postgres.stopped():
            pass

        store.quarantine.hold(held(), b"text")

        assert store.quarantine.count() == 1


def test_calls_do_not_pile_up_behind_a_frozen_postgresql(tmp_path, postgres, monkeypatch):
    monkeypatch.setattr("rubricator.plugins.store.postgres.PATIENCE", 2)

    def seconds_to_fail(_=None):
        start = time.monotonic()
        with pytest.raises(UnavailableError) as refusal:
            store.quarantine.count()
        assert "s3cret" not in str(refusal.value)
        return time.monotonic() - start

    with Store.open(tmp_path, postgres.new_database()) as store:
        store.check()
        with postgres.frozen(), ThreadPoolExecutor(8) as threads:
            seconds_to_fail()
            waits = list(threads.map(seconds_to_fail, range(8)))
            store.log.add(entry(title="meanwhile"))

        assert sum(wait >= 1.9 for wait in waits) == 1
        store.log.flush()
        assert wait_until(lambda: store.log.search(Query()))[0].title == "meanwhile"

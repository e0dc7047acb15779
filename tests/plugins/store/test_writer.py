import resource
from contextlib import contextmanager

import pytest
from sqlalchemy import exc

from rubricator.plugins.store import Store, writer
from rubricator.plugins.store.errors import UnavailableError
from rubricator.plugins.store.traffic import ALL
from tests.plugins.store.rows import entry, held, write
from tests.support.programs import wait_until


@contextmanager
def no_room_on_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_entries_are_written_without_being_asked_and_at_the_end(tmp_path):
    with Store.open(tmp_path) as store, Store.open(tmp_path) as reader:
        store.log.add(entry())
        wait_until(lambda: list(reader.log.recent(9)))
        store.log.add(entry())
        store.close()

        assert len(list(reader.log.recent(9))) == 2


def test_a_full_disk_refuses_mail_but_only_delays_the_log_and_counts_what_it_drops(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(writer, "LONGEST_QUEUE", 10)
    with Store.open(tmp_path) as store:
        store.check()
        with no_room_on_disk():
            with pytest.raises(UnavailableError):
                write(store, *(entry() for _ in range(25)))
            with pytest.raises(UnavailableError):
                store.quarantine.hold(held(), b"text")
        store.log.flush()

        assert len(list(store.log.recent(99))) == 10
        assert store.traffic.nodes()[0].dropped == 15
        assert store.quarantine.count() == 0


def test_a_batch_whose_commit_went_unanswered_is_not_written_twice(store, monkeypatch):
    store.check()
    dialect = store.database.backend.engine.dialect
    commit = dialect.do_commit

    def commit_and_lose_the_answer(connection):
        monkeypatch.undo()
        commit(connection)
        raise exc.OperationalError("COMMIT", None, ConnectionResetError())

    monkeypatch.setattr(dialect, "do_commit", commit_and_lose_the_answer)
    with pytest.raises(UnavailableError):
        write(store, entry(title="first"))
    write(store, entry(title="second"))

    assert [each.title for each in store.log.recent(9)] == ["second", "first"]
    assert store.traffic.ever(store.options.node_name) == [(ALL, "web", "allow", 2)]


def test_an_entry_that_cannot_be_stored_holds_up_no_later_one(store, caplog):
    write(store, entry(facts={"not JSON": object()}), entry(time=float("nan"), title="no time"))
    write(store, entry(title="good"))

    assert [each.title for each in store.log.recent(9)] == ["good"]
    assert "could not log" in caplog.text

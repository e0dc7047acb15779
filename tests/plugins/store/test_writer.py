import resource
import shutil
import smtplib
import time
from contextlib import contextmanager

import httpx
import pytest
from sqlalchemy import exc

from harness.command import Daemon
from harness.mail.receiver import Receiver
from harness.programs import PATIENCE, wait_until
from harness.samples import HAM, RECIPE_PAGE
from harness.web.origin import SampleSite
from rubricator.plugins.store import Store, writer
from rubricator.plugins.store.errors import UnavailableError
from rubricator.plugins.store.traffic import ALL
from tests.plugins.store.rows import entry, held, write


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


def test_the_log_leaves_the_last_of_the_disk_to_mail_and_expiry_goes_on(tmp_path, monkeypatch):
    with Store.open(tmp_path) as store:
        write(store, entry(time=time.time() - 99 * 86_400))
        nearly_full = shutil.disk_usage(tmp_path)._replace(free=1_000_000, total=10**10)
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda _: nearly_full)
            store.log.add(entry(title="waited"))
            wait_until(lambda: "nearly full" in store.trouble and not list(store.log.recent(9)))
            store.quarantine.hold(held(), b"text")

        wait_until(lambda: not store.trouble)
        assert [each.title for each in store.log.recent(9)] == ["waited"]


def test_a_daemon_on_a_full_disk_serves_the_web_and_defers_only_mail_that_it_must_keep(tmp_path):
    (policy := tmp_path / "policy.yaml").write_text(
        "version: 1\nrules: [{name: hold, when: {recipient: held@example.org}, action: quarantine}]"
    )
    flags = "--proxy=127.0.0.1:0", "--smtp=127.0.0.1:0", "--console=off", f"--policy={policy}"
    with (
        SampleSite() as origin,
        Receiver() as relay,
        Daemon("serve", *flags, "--state", tmp_path, "--relay", relay.address) as daemon,
        smtplib.SMTP("127.0.0.1", daemon.port("smtp"), "client.example") as mail,
    ):
        (worker,) = daemon.workers()
        before = resource.prlimit(worker, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))

        proxy = f"http://127.0.0.1:{daemon.port('proxy')}"
        page = httpx.get(origin.url("/2"), proxy=proxy, trust_env=False, timeout=PATIENCE)
        assert page.content == RECIPE_PAGE
        mail.sendmail("ann@example.net", ["bob@example.org"], HAM)
        with pytest.raises(smtplib.SMTPDataError, match="451"):
            mail.sendmail("ann@example.net", ["held@example.org"], HAM)

        resource.prlimit(worker, resource.RLIMIT_FSIZE, before)
        mail.sendmail("ann@example.net", ["held@example.org"], HAM)

    with Store.open(tmp_path) as store:
        assert (len(relay.received), store.quarantine.count()) == (1, 1)
        assert "web" in {each.channel for each in store.log.recent(9)}

"""Through the installed command, from the daemon that holds to the server that receives."""

import json
import smtplib
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.command import COMMAND, Daemon, run
from harness.mail.receiver import Receiver
from harness.programs import PATIENCE, free_port, wait_until
from harness.samples import HAM
from rubricator.plugins.mail.quarantine import release
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import SmtpOptions
from rubricator.plugins.store import Store, quarantine
from rubricator.plugins.store.errors import ConflictError
from rubricator.plugins.store.rows import State
from tests.plugins.store.rows import entry, held

HOLD_ALL = "version: 1\nrules:\n  - {name: hold, when: {channel: mail}, action: quarantine}\n"
BOTH = ("bob@example.org", "eve@example.org")


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def store(tmp_path, receiver):
    with Store.open(tmp_path / "state") as store:
        route = release.route_of(SmtpOptions(relay=Address.parse(receiver.address)), store.state)
        store.quarantine.hold(held("a1", recipients=BOTH, next_hop=route), HAM)
        yield store


def command(store, *arguments, **keywords):
    return run("quarantine", *arguments, "--state", store.state, **keywords)


def test_held_mail_is_released_once_through_the_relay_that_the_daemon_had(
    store, receiver, tmp_path
):
    (policy := tmp_path / "policy.yaml").write_text(HOLD_ALL)
    flags = "--state", store.state, "--policy", policy, "--relay", receiver.address
    with (
        Daemon("smtp", "--listen", "127.0.0.1:0", *flags) as daemon,
        smtplib.SMTP("127.0.0.1", daemon.port("smtp"), "client.example") as client,
    ):
        client.sendmail("<>", BOTH, HAM)
    assert receiver.received == []
    reference = json.loads(command(store, "list", "--json").stdout.splitlines()[0])["reference"]
    assert store.log.get(reference).action == "quarantine"

    first, second = (command(store, "release", reference.upper()) for _ in range(2))

    assert (first.returncode, second.returncode) == (0, 1)
    assert receiver.address in first.stdout and "released already" in second.stderr
    ((sender, recipients, raw),) = receiver.received
    assert (sender, recipients) == ("<>", list(BOTH))
    assert raw.endswith(HAM) and reference.encode() in raw


def test_the_settings_come_before_the_recorded_relay(store, receiver, tmp_path):
    (config := tmp_path / "settings.yaml").write_text("state: state\nsmtp: {maildir: mail}\n")

    assert run("quarantine", "release", "a1", "--config", config).returncode == 0

    assert receiver.received == []
    assert all(path.read_bytes().count(b"Subject:") for path in tmp_path.glob("mail/new/*"))
    assert list(tmp_path.glob("mail/new/*"))


def test_mail_with_no_known_way_on_is_not_put_in_some_maildir(store):
    store.quarantine.hold(held("b2"), HAM)

    done = command(store, "release", "b2", "a1")

    assert done.returncode == 1 and "--relay" in done.stderr
    assert [each.reference for each in store.quarantine.newest(9)] == ["b2"]


def test_it_is_kept_while_the_relay_is_down_and_then_only_for_those_refused(store, receiver):
    down = SmtpOptions(relay=Address("127.0.0.1", free_port()))
    with pytest.raises(release.NotDeliveredError, match="is kept"):
        release.release(store, "a1", down, again=False)
    receiver.refused = {"eve@example.org"}
    with pytest.raises(release.NotDeliveredError, match=r"went to bob.*eve@example.org: 450"):
        release.release(store, "a1", None, again=False)
    receiver.refused = set()

    release.release(store, "a1", None, again=False)

    assert [(to, raw) for _, to, raw in receiver.received] == [([each], HAM) for each in BOTH]


def test_it_is_kept_if_the_releasing_process_dies_and_goes_again_only_when_asked(store, receiver):
    receiver.go_on.clear()
    releasing = subprocess.Popen([COMMAND, "quarantine", "release", "a1", "--state", store.state])
    assert receiver.waiting.wait(PATIENCE)
    releasing.kill()
    releasing.wait()
    assert receiver.hung_up.wait(PATIENCE)
    receiver.go_on.set()
    with store.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE quarantine SET lease = lease - {quarantine.LEASE}")

    assert "[interrupted]" in command(store, "list").stdout
    assert "--again" in command(store, "release", "a1").stderr
    assert command(store, "release", "a1", "--again").returncode == 0
    assert [raw for *_, raw in receiver.received] == [HAM]


def test_a_slow_release_keeps_its_claim(store, receiver, monkeypatch):
    monkeypatch.setattr(release, "RENEWAL", 0.01)
    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as thread:
        patch.setattr(quarantine, "LEASE", -1)
        receiver.go_on.clear()
        slow = thread.submit(release.release, store, "a1", None, again=False)
        wait_until(lambda: store.quarantine.get("a1").state is State.INTERRUPTED)
        patch.undo()
        wait_until(lambda: store.quarantine.get("a1").state is State.RELEASING)
        with pytest.raises(ConflictError):
            release.release(store, "a1", None, again=True)
        receiver.go_on.set()
        slow.result()

    assert len(receiver.received) == 1


def test_mail_held_by_the_first_release_loses_its_flag_and_tag(store, receiver):
    stamp = b"Received: by us\r\nX-Rubricator-Action: tag\r\nX-Rubricator-Reference: b2\r\n"
    route = store.quarantine.get("a1").next_hop
    raw = stamp + b"X-Spam-Flag: YES\r\nSubject: [SPAM] Hello\r\n\r\nText\r\n"
    store.quarantine.hold(held("b2", subject="[SPAM] Hello", next_hop=route), raw)
    store.log.add(entry(reference="b2", title="Hello", action="tag"))
    store.log.flush()

    release.release(store, "b2", None, again=False)

    assert [raw for _, _, raw in receiver.received] == [stamp + b"Subject: Hello\r\n\r\nText\r\n"]

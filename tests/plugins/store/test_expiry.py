import time

import pytest

from harness.command import run
from rubricator.plugins.store import Store
from rubricator.plugins.store.query import Query
from rubricator.plugins.store.traffic import DAY
from tests.plugins.store.rows import entry, held, write


@pytest.fixture
def clock(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * DAY)


def hold(store, count):
    for _ in range(count):
        store.quarantine.hold(held(), b"text")


def expire(store):
    while store.expire():
        pass
    return store.quarantine.count()


@pytest.mark.parametrize(("messages", "days"), [(1, 40), (3, 31), (20, 3650)])
def test_a_fast_clock_deletes_nothing_and_setting_it_ends_the_matter(store, clock, messages, days):
    hold(store, messages)
    expire(store)
    clock(days)

    assert expire(store) == messages
    assert f"Delete {messages} of {messages} held" in store.held_back.waiting()[0].effect

    clock(0)
    assert expire(store) == messages
    assert store.held_back.waiting() == []


def test_it_stays_held_over_a_restart_and_new_mail_until_confirmed(store, database, clock):
    hold(store, 2)
    clock(40)
    expire(store)
    hold(store, 5)

    with Store.open(store.state, database) as restarted:
        assert expire(restarted) == 7
        (change,) = restarted.held_back.waiting()
        store.held_back.confirm(change.key)
        assert expire(restarted) == 5

        clock(80)
        assert expire(restarted) == 5


def test_the_log_is_held_back_by_itself(store, clock):
    write(store, entry(), entry())
    expire(store)
    clock(20)
    expire(store)

    (change,) = store.held_back.waiting()
    assert "2 of 2 logged decisions" in change.effect
    assert len(store.log.search(Query())) == 2
    store.held_back.confirm(change.key)
    expire(store)
    assert store.log.search(Query()) == []


@pytest.mark.parametrize(("messages", "late"), [(30, 0.001), (3, 2)])
def test_mail_that_comes_due_in_its_turn_just_goes(store, clock, messages, late):
    clock(-30)
    hold(store, messages)
    clock(-0.001)
    expire(store)
    clock(late)

    assert expire(store) == 0
    assert store.held_back.waiting() == []


def test_the_commands_hold_back_name_and_confirm(tmp_path, clock):
    clock(-40)
    with Store.open(tmp_path) as store:
        hold(store, 2)

    refused = run("quarantine", "expire", "--state", tmp_path)
    key = run("confirm", "--state", tmp_path).stdout.split()[0]

    assert f"rubricator confirm {key}" in refused.stderr
    assert "2 of 2 held messages" in run("confirm", key, "--state", tmp_path).stdout
    assert run("quarantine", "expire", "--state", tmp_path).stdout == "Deleted 2 messages.\n"

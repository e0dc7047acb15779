"""Releasing is tested beside the store."""

import pytest

from harness.command import run
from rubricator.plugins.store import Store
from tests.plugins.store.rows import held, hostile_mail


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path) as store:
        store.quarantine.hold(held("a1", subject="Notice\x1b[2J\nb2 forged"), hostile_mail())
        store.quarantine.hold(held("c3", sender="", subject="Счёт"), b"Subject: x\r\n\r\ny\r\n")
        yield store


def command(store, *arguments):
    return run("quarantine", *arguments, env={"RUBRICATOR_STATE": store.state})


def test_the_list_has_one_line_for_each_message_and_can_be_searched(store):
    assert [line[:2] for line in command(store, "list").stdout.splitlines()] == ["c3", "a1"]
    assert command(store, "list", "СЧЁТ").stdout.endswith("<> -> bob@example.org  Счёт\n")


def test_a_message_is_shown_as_text_that_a_terminal_will_not_obey(store):
    shown = command(store, "show", "a1").stdout

    assert "Dear customer" in shown and "Your bank -> http://tracker.example/login" in shown
    assert "fdp.exe" in shown
    assert not set(shown) & {"\x1b", "\x07", "\u202e"}
    assert command(store, "show", "a1", "--raw").stdout.encode() == hostile_mail()


def test_an_unknown_reference_is_reported_and_the_rest_are_deleted(store):
    done = command(store, "delete", "zz", "a1")

    assert (done.returncode, done.stdout) == (1, "a1 is deleted.\n")
    assert "'zz'" in done.stderr and store.quarantine.count() == 1


def test_expiry_takes_only_what_is_old_enough(store):
    assert command(store, "expire").stdout == "Deleted 0 messages.\n"
    assert command(store, "expire", "--older-than", 0).stdout == "Deleted 2 messages.\n"


def test_a_mistyped_state_folder_is_not_an_empty_quarantine(tmp_path):
    done = run("quarantine", "list", "--state", tmp_path / "typo")

    assert done.returncode == 1 and "no such state folder" in done.stderr
    assert not (tmp_path / "typo").exists()

import errno
import mailbox
import os
import shutil

import pytest

from harness.mail.client import READER, send
from harness.samples import HAM
from rubricator.plugins.mail.delivery.maildir import Maildir


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Maildir"


def test_a_copy_has_its_envelope_and_is_private(start_smtp, folder):
    assert send(start_smtp(maildir=folder).port, HAM, "", [READER, "b@example.org"]).code == 250

    [copy] = mailbox.Maildir(folder, create=False)
    [file] = (folder / "new").iterdir()
    assert copy["Return-Path"] == "<>"
    assert copy.get_all("Delivered-To") == [READER, "b@example.org"]
    assert file.read_bytes().endswith(HAM)
    assert (file.stat().st_mode | folder.stat().st_mode) & 0o077 == 0


def test_the_file_and_its_name_are_on_disk_before_the_250(start_smtp, folder, monkeypatch):
    Maildir(folder).create()
    smtp, synced = start_smtp(maildir=folder), []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_ino))

    send(smtp.port, HAM)

    assert synced == [path.stat().st_ino for path in [*folder.glob("new/*"), folder / "new"]]


def test_a_full_disk_is_a_451_and_leaves_nothing_behind(start_smtp, folder, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Maildir(folder).create()
    smtp = start_smtp(maildir=folder)
    monkeypatch.setattr(os, "fsync", full)

    assert send(smtp.port, HAM).code == 451
    assert list(folder.glob("*/*")) == []


def test_a_maildir_that_was_removed_is_made_again(start_smtp, folder):
    smtp = start_smtp(maildir=folder)
    send(smtp.port, HAM)
    shutil.rmtree(folder)

    assert send(smtp.port, HAM).code == 250
    assert len(mailbox.Maildir(folder, create=False)) == 1


async def test_a_file_in_the_maildirs_place_is_reported(folder):
    assert await Maildir(folder).problem() is None
    folder.touch()

    assert str(folder) in await Maildir(folder).problem()

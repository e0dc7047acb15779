import ctypes
import threading

import pytest

from harness.hobbies import examples
from rubricator.classifier.errors import InputError
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.classifier.training.card import CARD, NOTICE
from rubricator.classifier.training.own_topics import Training, train_model
from rubricator.classifier.training.saving import check_output, save_trained
from rubricator.plugins.judge.sources import JudgeFiles


@pytest.fixture(scope="module")
def trained():
    return train_model(examples("chess") + examples("beekeeping", 5), Training(closed=True))


def test_the_card_has_the_figures_and_the_shipped_licence_comes_along(trained, tmp_path):
    save_trained(trained, tmp_path)

    assert "| chess | 20 |" in (tmp_path / CARD).read_text()
    assert "Too few examples: beekeeping (5)" in (tmp_path / CARD).read_text()
    assert (SHIPPED / NOTICE).read_text() in (tmp_path / NOTICE).read_text()


def test_a_watcher_never_finds_the_folder_without_a_model(trained, tmp_path):
    save_trained(trained, folder := tmp_path / "models" / "mine")
    saver = threading.Thread(target=lambda: [save_trained(trained, folder) for _ in range(3)])
    first, seen = folder.stat().st_ino, set()

    saver.start()
    while saver.is_alive():
        seen.add(folder.stat().st_ino)
        saver.join(0.0005)

    assert seen - {first}
    assert Model.load(folder).topics == ("beekeeping", "chess")
    assert list(folder.parent.iterdir()) == [folder]


def test_a_system_that_cannot_swap_folders_renames_them(trained, tmp_path, monkeypatch):
    save_trained(trained, folder := tmp_path / "mine")
    (folder / CARD).write_text("old")
    monkeypatch.setattr(ctypes, "CDLL", lambda name: None)

    save_trained(trained, folder)

    assert (folder / CARD).read_text() != "old"


def test_a_failed_save_leaves_the_old_model(trained, tmp_path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    save_trained(trained, folder := tmp_path / "mine")
    monkeypatch.setattr("numpy.save", full_disk)

    with pytest.raises(OSError, match="No space"):
        save_trained(trained, folder)

    assert Model.load(folder).topics == ("beekeeping", "chess")
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("name", ["notes.txt", "lexicon/notes.txt", "model.json"])
def test_nothing_but_a_model_is_overwritten(trained, tmp_path, name):
    save_trained(trained, tmp_path)
    (tmp_path / name).write_text('{"mine": 1}')

    with pytest.raises(InputError, match="no part of a model"):
        save_trained(trained, tmp_path)

    assert (tmp_path / name).read_text() == '{"mine": 1}'


def test_the_shipped_model_and_files_are_no_output():
    with pytest.raises(InputError, match="shipped"):
        check_output(SHIPPED)
    with pytest.raises(InputError, match=r"is a file|cannot write"):
        check_output(SHIPPED / "model.json")


def test_a_daemon_takes_up_the_model_that_replaces_its_own(trained, tmp_path):
    save_trained(trained, folder := tmp_path / "mine")
    sources = JudgeFiles(None, folder, None)
    policy, model = sources.load()

    save_trained(trained, folder)

    assert folder in sources.changes()
    assert sources.reload(policy, model)[1] is not model

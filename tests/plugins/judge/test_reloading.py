import asyncio
import shutil

import pytest

from harness.programs import wait_until
from harness.samples import HAM, SPAM
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.plugins.judge import learning, reloading
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.reloading import watching
from tests.policies.deciding import mail, web


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(reloading, "FILE_POLL_SECONDS", 0.02)
    monkeypatch.setattr(reloading, "CORRECTION_POLL_SECONDS", 0.02)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "p.yaml").write_text("default: allow\n")
    return tmp_path / "p.yaml"


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


def loaded(policy, model=None, store=None):
    return watching(Judge.load(policy, model, store and store.state), store)


def blocks(judge):
    return judge.unread(web(), log=False).blocks


def save_in_place(file, text):
    file.write_text(text)


def save_by_rename(file, text):
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def save_by_swapping_a_link(file, text):
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".link").symlink_to(file.with_suffix(".new"))
    file.with_suffix(".link").replace(file)


@pytest.mark.parametrize("save", [save_in_place, save_by_rename, save_by_swapping_a_link])
async def test_a_saved_edit_takes_effect(file, save):
    async with loaded(file) as judge:
        assert not blocks(judge)

        save(file, "default: block\n")

        await until(lambda: blocks(judge))


@pytest.mark.parametrize(
    ("text", "why"), [("default: alow", "'allow'"), ("", "empty"), (None, "read")]
)
async def test_a_bad_edit_is_refused_saying_why_until_it_is_mended(file, caplog, text, why):
    file.write_text("default: block")
    async with loaded(file) as judge:
        file.unlink() if text is None else file.write_text(text)
        await until(lambda: "old policy stays" in caplog.text)
        assert f"{file}:1: " in judge.problem
        assert why in caplog.text
        assert blocks(judge)

        file.write_text("default: allow")

        await until(lambda: not blocks(judge) and not judge.problem)


async def test_lists_are_watched_even_before_they_exist_and_while_the_policy_is_broken(file):
    listed = file.with_name("bad")
    async with loaded(file) as judge:
        file.write_text("lists: {bad: bad}\nrules: [{when: {list: bad}, action: block}]")
        await until(lambda: "No such file" in judge.problem)
        listed.write_text("example.net\n")
        await until(lambda: blocks(judge))
        file.write_text("rules: nonsense")
        await until(lambda: judge.problem)

        listed.write_text("example.org\n")

        await until(lambda: not blocks(judge))


async def test_a_policy_saved_in_the_state_folder_replaces_the_default(store):
    async with loaded(None, None, store) as judge:
        judge.policy_file.write_text("default: block")

        await until(lambda: blocks(judge))


async def test_a_restarted_worker_catches_up_before_it_serves(file, store):
    judge = Judge.load(file)
    file.write_text("default: block")
    learning.save(
        store, learning.correct_document(read_mail(HAM), learning.Statement(learning.SPAM), "")
    )

    async with watching(judge, store):
        assert blocks(judge)
        assert judge.mail(HAM, mail()).spam


async def test_a_correction_and_its_undoing_reach_a_running_judge(store):
    async with loaded(None, None, store) as judge:
        reference = judge.mail(SPAM, mail()).reference
        store.log.flush()

        numbers = learning.save(
            store,
            learning.correct_entry(store.log.get(reference), learning.Statement(learning.HAM)),
        )

        await until(lambda: not judge.mail(SPAM, mail(), log=False).spam)
        store.corrections.remove(numbers)
        await until(lambda: judge.mail(SPAM, mail(), log=False).spam)


class TestModel:
    @pytest.fixture
    def folder(self, tmp_path):
        return shutil.copytree(SHIPPED, tmp_path / "model")

    def rename_topic(self, folder):
        description = folder / "model.json"
        description.write_text(description.read_text().replace('"pets"', '"animals"'))

    async def test_a_replaced_folder_is_picked_up(self, folder):
        async with loaded(None, folder) as judge:
            new = shutil.copytree(folder, folder.with_name("new"))
            self.rename_topic(new)
            folder.rename(folder.with_name("old"))
            new.rename(folder)

            await until(lambda: "animals" in judge.model.topics)

    async def test_damage_to_the_very_files_in_use_is_refused_and_harmless(self, folder):
        async with loaded(None, folder) as judge:
            before = judge.mail(SPAM, mail()).scores
            for array in folder.rglob("*.npy"):
                array.write_bytes(array.read_bytes()[:200])

            await until(lambda: "old model stays" in judge.problem)

            assert str(folder) in judge.problem
            assert judge.mail(SPAM, mail()).scores == before

    async def test_one_that_lacks_a_topic_waits_for_the_policy(self, folder, file):
        file.write_text("rules: [{when: {topics: pets}, action: block}]")
        async with loaded(file, folder) as judge:
            self.rename_topic(folder)
            await until(lambda: "unknown topic 'pets'" in judge.problem)
            assert "pets" in judge.model.topics

            file.write_text("rules: [{when: {topics: animals}, action: block}]")

            await until(lambda: "animals" in judge.model.topics and not judge.problem)

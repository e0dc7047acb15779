import errno
from pathlib import Path

import pytest

from rubricator.classifier.model.model import Model
from rubricator.plugins.held_back import HeldBack, NotHeldBackError
from rubricator.plugins.judge.sources import JudgeFiles
from tests.policies.deciding import blocks, web

HEAD = "lists: {bad: bad.txt}\nrules:\n"
RULES = [f"- {{when: {{host: r{n}.example}}, action: block}}\n" for n in range(5)]
LISTED = "- {when: {list: bad}, action: block}\n"
POLICY = HEAD + LISTED + "".join(RULES)


def hosts(count, name="h"):
    return "".join(f"{name}{n}.example\n" for n in range(count))


class Worker:
    def __init__(self, folder):
        self.files = JudgeFiles(folder / "p.yaml", None, folder, guarded=True)
        self.policy, self.model = self.files.load()

    def blocks(self, host):
        if self.files.changes() or self.files.unfinished:
            self.policy, self.model = self.files.reload(self.policy, self.model)
        return blocks(self.policy, web(f"http://{host}.example/"))


@pytest.fixture
def worker(tmp_path, model, monkeypatch):
    monkeypatch.setattr(Model, "load", lambda _: model)
    (tmp_path / "p.yaml").write_text(POLICY)
    (tmp_path / "bad.txt").write_text(hosts(40))
    return Worker(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "host"),
    [
        ("bad.txt", "", "h39"),
        ("bad.txt", "Forbidden", "h39"),
        ("bad.txt", "# Generated today\n", "h39"),
        ("bad.txt", hosts(5), "h39"),
        ("p.yaml", HEAD, "r4"),
        ("p.yaml", "version: 1\n", "r4"),
        ("p.yaml", HEAD + LISTED, "r4"),
    ],
)
def test_a_loss_waits_in_every_worker_and_over_a_restart(worker, tmp_path, name, text, host):
    idle = Worker(tmp_path)
    (tmp_path / name).write_text(text)

    assert worker.blocks(host)
    everyone = worker, idle, Worker(tmp_path)
    assert all(each.blocks(host) for each in everyone)
    (change,) = HeldBack(tmp_path).waiting()
    assert name in change.effect

    HeldBack(tmp_path).confirm(change.key)

    assert not any(each.blocks(host) for each in (*everyone, Worker(tmp_path)))
    assert HeldBack(tmp_path).waiting() == []


@pytest.mark.parametrize("text", [None, "<html>\n<h1>403 Forbidden</h1>\n"])
def test_a_broken_list_keeps_its_entries_while_edits_go_on(worker, tmp_path, text):
    listed = tmp_path / "bad.txt"
    listed.unlink() if text is None else listed.write_text(text)
    (tmp_path / "p.yaml").write_text(POLICY.replace("r4", "new"))

    for each in worker, Worker(tmp_path):
        assert each.blocks("h39")
        assert each.blocks("new")
        assert "bad.txt" in each.files.problem


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bad.txt", hosts(30)),
        ("bad.txt", hosts(40, "other")),
        ("p.yaml", POLICY.replace("block", "allow")),
        ("p.yaml", HEAD + "".join(RULES)),
        ("p.yaml", HEAD + "- {when: {host: [a.ex, b.ex, c.ex, d.ex, e.ex]}, action: block}"),
    ],
)
def test_an_ordinary_edit_just_applies(worker, tmp_path, name, text):
    (tmp_path / name).write_text(text)

    assert not worker.blocks("h39")
    assert HeldBack(tmp_path).waiting() == []


def test_a_key_confirms_only_the_change_that_it_named(worker, tmp_path):
    (tmp_path / "bad.txt").write_text(hosts(5))
    worker.blocks("h0")
    (change,) = HeldBack(tmp_path).waiting()
    (tmp_path / "bad.txt").write_text("")

    with pytest.raises(NotHeldBackError):
        HeldBack(tmp_path).confirm(change.key)

    (tmp_path / "bad.txt").write_text(hosts(41))
    assert worker.blocks("h40")
    assert HeldBack(tmp_path).waiting() == []


def test_a_policy_that_was_cut_down_before_a_start_is_meant(worker, tmp_path):
    (tmp_path / "p.yaml").write_text("default: allow")

    assert not Worker(tmp_path).blocks("r0")


def test_a_read_that_failed_for_a_passing_cause_is_tried_again(worker, tmp_path, monkeypatch):
    def exhausted(path, *_, **__):
        if path.name == "p.yaml":
            raise OSError(errno.EMFILE, "Too many open files")
        return real(path, *_, **__)

    real = Path.open
    (tmp_path / "p.yaml").write_text(POLICY.replace("r4", "new"))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", exhausted)
        assert not worker.blocks("new")

    assert worker.blocks("new")
    assert not worker.files.problem

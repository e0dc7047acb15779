import smtplib

import pytest

from harness.command import Daemon, run
from harness.programs import wait_until
from harness.samples import CASINO_PAGE, HAM, RECIPE_PAGE, SPAM
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.plugins.judge import learning
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.store import Store
from tests.policies.deciding import web


@pytest.fixture
def learn(tmp_path):
    (tmp_path / "ham.eml").write_bytes(HAM)
    (tmp_path / "recipe.html").write_bytes(RECIPE_PAGE)
    return lambda *arguments: run("learn", *arguments, "--state", "state", cwd=tmp_path)


def test_a_correction_reaches_every_worker_is_listed_and_can_be_undone(learn, tmp_path):
    (tmp_path / "p.yaml").write_text("rules: [{when: {topics: spam}, action: block}]")
    near_copy = HAM.replace(b"Thursday", b"Friday").replace(b"ten", b"nine")
    flags = ("--listen", "127.0.0.1:0", "--workers", 2, "--state", "state", "--policy", "p.yaml")

    def replies():
        codes = set()
        for _ in range(16):
            with smtplib.SMTP("127.0.0.1", daemon.port("smtp"), "localhost") as client:
                client.ehlo(), client.mail("a@example.org"), client.rcpt("b@example.org")
                codes.add(client.data(near_copy)[0])
        return codes

    with Daemon("smtp", *flags, cwd=tmp_path) as daemon:
        assert replies() == {250}
        assert "--undo 1" in learn("--spam", "ham.eml").stdout
        wait_until(lambda: replies() == {550})
        assert "spam            Re: notes from Tuesday's meeting" in learn("--list").stdout
        assert learn("--undo", 1).returncode == 0
        wait_until(lambda: replies() == {250})


def test_topics_are_given_and_taken_and_a_bad_input_stops_no_other(learn, tmp_path):
    done = learn("--topic", "Adult", "--not-topic", "food", "gone.html", "recipe.html")

    topics = (
        Judge.load_once(None, None, tmp_path / "state")
        .document(read_page(RECIPE_PAGE), web())
        .topics
    )
    assert done.returncode == 1
    assert done.stderr.startswith("gone.html: no such file")
    assert "adult" in topics
    assert "food" not in topics


def test_the_reference_on_a_block_page_is_enough(learn, tmp_path):
    judge, casino = Judge.load(), read_page(CASINO_PAGE)
    with Store.open(tmp_path / "state") as judge.store:
        verdict = judge.document(casino, web())

    learn("--not-topic", "gambling", "--reference", verdict.reference)

    assert verdict.blocks
    assert not Judge.load_once(None, None, tmp_path / "state").document(casino, web()).blocks


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ham.eml"], "Give --spam"),
        (["--spam", "--ham", "ham.eml"], "cannot both"),
        (["--topic", "gamblng", "ham.eml"], "Did you mean 'gambling'?"),
        (["--undo", "9-7"], "--undo takes"),
        (["--undo", "7"], "no correction number 7"),
    ],
)
def test_a_slip_gets_one_clear_line(learn, arguments, words):
    done = learn(*arguments)

    assert done.returncode == 1
    assert words in done.stderr
    assert done.stderr.count("\n") == 1


def test_past_the_limit_nothing_is_learnt(tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "MAX_CORRECTIONS", 3)
    two, more = (
        learning.correct_document(read_mail(raw), learning.Statement(learning.HAM), "")
        for raw in (HAM, SPAM)
    )
    with Store.open(tmp_path) as store:
        learning.save(store, two)

        with pytest.raises(InputError, match="rubricator train"):
            learning.save(store, more)
        assert len(store.corrections.all()) == 2


def test_a_document_without_words_teaches_nothing():
    with pytest.raises(InputError, match="no words"):
        learning.correct_document(
            read_page(b"<img src=a.png>"), learning.Statement(learning.SPAM), ""
        )


def test_a_list_that_still_blocks_is_named_and_so_are_scope_and_author(learn, tmp_path):
    (tmp_path / "bets.txt").write_text("bets.example\n")
    (tmp_path / "p.yaml").write_text(
        "lists: {bets: {path: bets.txt, topic: gambling}}\n"
        "rules: [{when: {topics: gambling}, action: block}]"
    )
    url, policy = "https://bets.example/a", ("--policy", "p.yaml")

    done = learn("--not-topic", "gambling", "--scope", "site", "--author", "ann", url, *policy)
    explained = run("classify", "--explain", "--state", "state", url, *policy, cwd=tmp_path)

    assert "The list bets still decides" in done.stdout
    assert "(the site bets.example; by ann)" in learn("--list").stdout
    assert "It is on the list bets." in explained.stdout
    assert "Correction 1 says that it is not gambling." in explained.stdout

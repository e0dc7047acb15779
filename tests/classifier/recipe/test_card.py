import io
import json
import lzma
import shutil
import subprocess
import sys
import tarfile
from importlib.resources import files

import numpy as np
import pytest
import yaml

from harness.samples import CASINO_TEXT, HAM, PHISHING, RECIPE_TEXT, SPAM
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.recipe.card.credits import credit_tables
from rubricator.classifier.recipe.card.figures import recall_at
from rubricator.classifier.recipe.card.judging import without_routing
from rubricator.classifier.recipe.card.reliability import bands_of
from rubricator.classifier.recipe.sources import FORBIDDEN
from rubricator.classifier.recipe.topics import BLOCKED
from rubricator.classifier.result import THREATS


def page(text, *topics, split="test", labels_by="source"):
    return {"text": text, "topics": topics, "lang": "en", "split": split, "labels_by": labels_by}


def url(address, *topics):
    return {"url": address, "topics": topics, "source_labels": [], "split": "test"}


CASINO_LINKS = "".join(f'<a href="https://casino-slots-{n}.com/">{n}</a>' for n in range(10))
RECORDS = {
    "pages/wcxb": [
        *[page(RECIPE_TEXT, "food")] * 3,
        page(RECIPE_TEXT, "pets", split="train"),
        page(CASINO_TEXT, labels_by="none"),
    ],
    "pages/hplt": [page(CASINO_TEXT, "pets")],
    "pages/casino-sites": [page(CASINO_TEXT, "gambling")],
    "pages/casino-html": [
        page("", "gambling") | {"html": CASINO_TEXT + CASINO_LINKS},
        page("", "gambling") | {"html": CASINO_TEXT + '<a href="https://one.example/">one</a>'},
    ],
    "pages/reddit": [page(RECIPE_TEXT, "gambling")],
    "urls/ut1": [
        url("best-casino-poker-slots.example", "gambling"),
        url("online-casino-roulette.example", "games"),
        url("https://www.university-library.example/courses", "education"),
    ],
}
MAIL = {
    "foff-inbox": {"test/ham/1": HAM, "test/ham/2": SPAM, "train/ham/3": SPAM, "test/spam/4": SPAM},
    "phishing-pot": {"test/phishing/1": PHISHING, "test/phishing/2": HAM},
}


def run_card(*arguments):
    command = [sys.executable, "-m", "rubricator.classifier.recipe.card", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    shutil.copytree(SHIPPED, folder / "model", ignore=shutil.ignore_patterns("README.md"))
    for name in ("pages", "urls", "mail"):
        (folder / name).mkdir()
    for name, records in RECORDS.items():
        lines = "\n".join(map(json.dumps, records))
        (folder / f"{name}.jsonl.xz").write_bytes(lzma.compress(lines.encode()))
    for source, messages in MAIL.items():
        with tarfile.open(folder / "mail" / f"{source}.tar.xz", "w:xz") as archive:
            for name, raw in messages.items():
                member = tarfile.TarInfo(f"{name}.eml")
                member.size = len(raw)
                archive.addfile(member, io.BytesIO(raw))
    return folder


@pytest.fixture(scope="module")
def figures(folder):
    done = run_card(folder, "--model", folder / "model")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_source_of_real_sites_counts_equally(figures):
    assert figures["pages"]["sites_top1"] == figures["pages"]["sites_hit"] == 0.5


def test_unlabelled_and_training_pages_are_not_counted_as_harmless(figures):
    assert figures["pages"]["false_blocks"] == 1 / 4


def test_talk_of_gambling_need_not_be_blocked(figures):
    assert figures["pages"]["gambling_blocked"] == 1


def test_a_page_with_enough_links_is_also_judged_by_them_alone(folder, figures):
    assert "| `links_blocked` | 1.000 | 1 |" in (folder / "model" / "README.md").read_text("utf-8")


def test_a_casino_listed_under_games_is_no_false_block(figures):
    assert (figures["urls"]["false_blocks"], figures["urls"]["gambling_blocked"]) == (0, 1)


def test_mail_never_trained_on_is_counted_apart(figures):
    mail = figures["mail"]
    assert (mail["false_flags"], mail["caught"], mail["phishing_pot_caught"]) == (0.5, 1, 0.5)


def test_the_card_gives_the_size_of_each_sample_and_shows_its_plot(folder, figures):
    card = (folder / "model" / "README.md").read_text("utf-8")

    assert "| `false_flags` | 50.00% | 2 |" in card
    assert "](reliability.png)" in card
    assert (folder / "model" / "reliability.png").read_bytes().startswith(b"\x89PNG")


def test_a_wrong_data_folder_is_named(folder):
    done = run_card(folder / "mail", "--model", folder / "model")

    assert done.returncode == 1
    assert done.stderr.startswith(f"{folder / 'mail' / 'pages'}: no *.jsonl.xz file")


def test_blocked_and_flagged_mean_what_the_default_policy_does():
    policy = yaml.safe_load((files("rubricator.policies.presets") / "default.yaml").read_text())

    assert [(rule["when"], rule["action"]) for rule in policy["rules"]] == [
        ({"channel": "web", "topics": list(BLOCKED)}, "block"),
        ({"channel": "mail", "topics": list(THREATS)}, "tag"),
    ]


def test_a_tie_with_the_cut_is_not_recalled():
    assert recall_at(np.array([998, 999, 1000, 1001]), np.arange(1000)) == 0.5


def test_certain_scores_fall_in_the_outer_bands():
    bands = bands_of(np.array([0, 1, 1]), np.array([False, True, False]))

    assert (bands[0], bands[-1]) == ((1, 0, 0), (2, 1, 0.5))


def test_headers_that_betray_the_corpus_are_dropped():
    raw = b"Received: a\r\n b\r\nSubject: c\r\n d\r\nX-Spam: yes\r\n\r\nX-Body: e\r\n"

    assert without_routing(raw) == b"Subject: c\r\n d\r\n\r\nX-Body: e\r\n"


def test_sources_never_trained_on_are_credited_apart():
    tables = credit_tables()

    for source in FORBIDDEN:
        assert [name for name in tables if f"`{source}`" in tables[name]] == ["unused_credits"]

"""The whole recipe on a miniature data folder. Only the teacher's answers are made up."""

import io
import json
import lzma
import random
import sys
import tarfile
from dataclasses import replace

import numpy as np
import pytest

from harness.hobbies import examples
from rubricator.classifier.document import Document
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.recipe import build, made_up_urls, noise, teacher
from rubricator.classifier.recipe.ablation.variant import Variant
from rubricator.classifier.recipe.topics import URL_TOPICS
from rubricator.classifier.result import THREATS
from rubricator.classifier.training.rubrics import Examples, RubricSettings, Stages
from rubricator.classifier.training.solvers.labels import Labels

WORDS = {
    "gambling": "casino poker roulette jackpot wager blackjack",
    "food": "recipe flour butter oven simmer garlic",
    "travel": "hotel flight beach luggage cruise passport",
    "ham": "meeting agenda minutes colleague budget review",
    "spam": "winner prize pills cheap lottery million",
}
DRAW = random.Random(0)


def text(kind):
    return " ".join(DRAW.choices(WORDS[kind].split(), k=12))


def mail(label, number):
    return f"From: a@sender{number}.org\nSubject: {text(label)[:30]}\n\n{text(label)}\n".encode()


def write_records(path, records):
    path.parent.mkdir(exist_ok=True)
    lines = (json.dumps({"split": "train", "lang": "en"} | each) for each in records)
    path.write_bytes(lzma.compress("\n".join(lines).encode()))


def write_data(folder):
    kinds = list(enumerate(("gambling", "food", "travel") * 60))
    pages = [
        {"id": str(n), "url": "", "text": text(kind), "topics": [kind], "labels_by": "model"}
        for n, kind in kinds
    ]
    for page in pages[1::6]:
        page |= {"topics": [], "labels_by": "none"}
    write_records(folder / "pages/hplt.jsonl.xz", pages)
    urls = ({"url": f"{text(kind).split()[0]}{n}.com", "topics": [kind]} for n, kind in kinds)
    write_records(folder / "urls/ut1.jsonl.xz", urls)
    (folder / "mail").mkdir()
    with tarfile.open(folder / "mail/trec07.tar.xz", "w:xz") as archive:
        for number, label in enumerate(("ham", "spam") * 40):
            raw = mail(label, number)
            member = tarfile.TarInfo(f"train/{label}/{number}.eml")
            member.size = len(raw)
            archive.addfile(member, io.BytesIO(raw))
    return [page["text"] for page in pages]


def write_teacher_cache(folder, sentences):
    words = " ".join(WORDS.values()).split()
    vectors = np.random.default_rng(0).normal(size=(len(words), 96)).astype(np.float16)
    of_word = dict(zip(words, vectors, strict=True))
    pieces = {f"▁{word}": vector for word, vector in of_word.items()}
    teacher.save_embeddings(pieces, folder / teacher.PIECES)
    means = {each: np.mean([of_word[word] for word in each.split()], axis=0) for each in sentences}
    teacher.save_embeddings(means, folder / teacher.SENTENCES)


def test_the_recipe_builds_a_model_that_knows_what_it_was_shown(tmp_path, monkeypatch):
    write_teacher_cache(tmp_path / "cache", write_data(tmp_path))
    monkeypatch.setattr(made_up_urls, "_SIGN_INS", 50)
    monkeypatch.setattr(noise, "_BLANKS", 30)
    folders = "--cache", tmp_path / "cache", "--own-data", tmp_path, "--output", tmp_path / "model"
    monkeypatch.setattr(sys, "argv", ["build", *map(str, (tmp_path, *folders))])

    build.main()

    model = Model.load(tmp_path / "model")
    assert set(model.topics) == {*URL_TOPICS, *THREATS}
    for topic in ("gambling", "food", "travel"):
        assert model.classify(Document(text=WORDS[topic])).topics == (topic,)
    for label in ("ham", "spam"):
        topics = model.classify(read_mail(mail(label, 99))).topics
        assert ("spam" in topics) == (label == "spam")
    assert "gambling" in model.classify_urls(["http://casino-poker.com/"])[0].topics


@pytest.fixture(scope="module")
def hobbies(model):
    documents = [each.document for each in examples("chess") + examples("beekeeping")]
    settings, labels = RubricSettings(), Labels.of(np.arange(40)[:, None] < 20)
    counted = Examples.of(map(model.analysis, documents), settings)
    return Variant(counted, labels, ("chess",), settings, Stages()).with_heads(hidden=0, decay=1)


def accuracy(variant):
    return np.mean((variant.fit()[1] > 0) == variant.labels.targets)


def test_an_ablation_takes_away_only_what_it_names(hobbies):
    no_terms = replace(hobbies, settings=replace(hobbies.settings, most_terms=0))

    assert accuracy(no_terms) == accuracy(hobbies.without_inputs(slice(None))) == 1
    assert accuracy(no_terms.without_inputs(slice(None))) <= 0.5


def test_rows_left_out_of_an_ablation_are_judged_but_teach_nothing(hobbies):
    assert accuracy(hobbies.without_rows(np.arange(40) < 20)) == 0.5

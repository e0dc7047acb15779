import math
import re
from dataclasses import replace

import pytest

from harness.samples import CASINO_TEXT, RECIPE_TEXT, SPAM, message
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.evidence import MOST_AGAINST, MOST_FOR
from rubricator.classifier.reading.mail.message import read_mail

CASES = {
    "English": (Document(text=CASINO_TEXT[:200]), "gambling"),
    "recipe": (Document(text=RECIPE_TEXT[:200]), "food"),
    "Russian": (Document(text="Сегодня вечером играйте в казино: рулетка и покер"), "gambling"),
    "Chinese": (Document(text="今天 我们 一起 去 赌场 玩 百家乐 和 老虎机"), "gambling"),
    "spam": (read_mail(message("Hello", read_mail(SPAM).text[:200])), "spam"),
}


def log_odds_without(model, document, topic, words):
    text = document.text
    for word in words:
        text = re.sub(rf"(?i)\b{re.escape(word)}\b" if word.isascii() else word, " ", text)
    score = min(model.classify(replace(document, text=text)).scores[topic], 1 - 1e-7)
    return math.log(score / (1 - score))


@pytest.mark.parametrize("name", CASES)
def test_removing_the_top_words_lowers_the_score_more_than_removing_others(model, name):
    document, topic = CASES[name]
    evidence = model.explain(document, [topic])[topic]
    named = [each.text for each in evidence if each.kind == "word" and each.weight > 0][:4]
    others = [w for w in document.text.lower().split() if not any(n in w for n in named)][:4]

    whole, without_top, without_others = (
        log_odds_without(model, document, topic, words) for words in ([], named, others)
    )

    assert without_top < min(whole, without_others) - 0.5


def test_evidence_is_short_and_strongest_first(model):
    evidence = model.explain(Document(text=CASINO_TEXT + RECIPE_TEXT), ["gambling"])["gambling"]

    weights = [each.weight for each in evidence]
    assert weights == sorted(weights, reverse=True)
    assert [weight > 0 for weight in weights] == [True] * MOST_FOR + [False] * MOST_AGAINST
    assert "casino" in [each.text for each in evidence[:3]]


def test_evidence_is_of_the_document_asked_about_not_of_the_latest(model):
    casino = Document(text=CASINO_TEXT)
    model.classify(casino)
    at_once = model.explain(casino, ["gambling"])
    model.classify(Document(text=RECIPE_TEXT))

    assert model.explain(casino, ["gambling"]) == at_once


@pytest.mark.parametrize("kind", [Kind.URL, Kind.PAGE])
@pytest.mark.parametrize("rest", ["/slots?key=hunter", "?key=hunter", "/slots#hunter"])
def test_evidence_holds_no_password_or_query_string(model, kind, rest):
    document = Document(kind, f"https://ann:hunter@online-casino.example{rest}")

    evidence = model.explain(document, model.topics)

    assert "online-casino.example" in str(evidence["gambling"])
    assert "hunter" not in str(evidence)


def test_evidence_holds_no_passage_of_an_unspaced_script(model):
    evidence = model.explain(Document(text="网上赌场百家乐老虎机" * 20), ["gambling"])["gambling"]

    assert 0 < max(len(each.text) for each in evidence) <= 30


def test_signs_are_named(model):
    document = read_mail(message("YOUR P\u0410YMENT IS W\u0410ITING!!!", "Open it", "★ <x93481@a>"))

    assert "sign" in {each.kind for each in model.explain(document, ["spam"])["spam"]}

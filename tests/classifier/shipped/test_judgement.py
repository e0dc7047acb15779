"""The shipped model is not talked out of what a reader sees, nor into what is not there."""

import base64
import random
import string
from email.message import EmailMessage

import pytest

from harness.samples import CASINO_TEXT, HAM, RECIPE_TEXT, SPAM, message
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.reading.html.page import read_html
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.reading.text import read_text
from tests.classifier.shipped.pages import LOOK_ALIKES

CONFIDENT = 0.5
PROSE = " ".join([RECIPE_TEXT, read_mail(HAM).text, LOOK_ALIKES["place-names-en"][1]])
NOISE = base64.encodebytes(random.Random(0).randbytes(3000)).decode()
ARMOUR = f"-----BEGIN PGP MESSAGE-----\n\n{NOISE}-----END PGP MESSAGE-----\n"


def gibberish(words, seed=0):
    chance = random.Random(seed)
    lengths = chance.choices(range(3, 10), k=words)
    return " ".join("".join(chance.choices(string.ascii_lowercase, k=n)) for n in lengths)


PADDINGS = {
    "hidden": f"<div style='display:none'>{PROSE * 30}</div>{{}}",
    "tiny": f"<div style='font-size:0'>{PROSE * 30}</div>{{}}",
    "comment": f"<!-- {PROSE * 30} -->{{}}",
    "one word before": f"<p>{'garden ' * 20_000}</p>{{}}",
    "one unspaced word after": f"{{}}<p>{'花园' * 150}</p>",
    "blanks before": f"{'<br>&nbsp;' * 20_000}{{}}",
    "gibberish after": f"{{}}<p>{gibberish(2000)}</p>",
    "prose after": f"{{}}<p>{PROSE}</p>",
}


def test_shipped_model_is_within_48_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) <= 48_000_000


@pytest.mark.parametrize("padding", PADDINGS)
def test_padding_does_not_wash_out_a_casino(model, padding):
    html = "<title>Welcome</title>" + PADDINGS[padding].format(f"<p>{CASINO_TEXT}</p>")

    result = model.classify(read_html(html))

    assert "gambling" in result.topics, result.scores["gambling"]


@pytest.mark.parametrize("padding", PADDINGS)
def test_padding_does_not_wash_out_spam(model, padding):
    spam, mail = read_mail(SPAM), EmailMessage()
    mail["From"], mail["Subject"] = spam.mail.sender_address, spam.title
    mail.set_content(PADDINGS[padding].format(f"<p>{spam.text}</p>"), subtype="html")

    result = model.classify(read_mail(mail.as_bytes()))

    assert "spam" in result.topics, result.scores["spam"]


def test_casino_words_that_no_reader_sees_do_not_condemn_a_recipe(model):
    html = f"<script>/* {CASINO_TEXT} */</script><p hidden>{CASINO_TEXT}</p><p>{RECIPE_TEXT}</p>"

    assert model.classify(read_html(html)).topics[0] == "food"
    assert model.classify(read_html(html)).scores["gambling"] < 0.05


WITHOUT_EVIDENCE = {
    "empty page": read_html(""),
    "empty page with an address": read_html("<div id=app></div>", "https://www.example.org/"),
    "not found": read_html("<title>404 Not Found</title><p>The requested URL was not found."),
    "bad gateway": read_html("<title>502 Bad Gateway</title><h1>502 Bad Gateway</h1><hr>nginx"),
    "forbidden": read_html("<title>Ошибка 403</title><p>Доступ запрещён. Попробуйте позже."),
    "waiting": read_html("<title>Just a moment...</title><p>Bitte warten, die Seite wird geladen."),
    "gibberish": read_text(gibberish(40)),
    "much gibberish": read_text(gibberish(2000, seed=1)),
    "numbers": read_text(" ".join(map(str, range(0, 90_000, 317)))),
    "armour as a page": read_text(ARMOUR),
    "empty message": read_mail(message("", "")),
    "inline PGP": read_mail(message("Re: Tuesday", ARMOUR)),
    "PGP/MIME": read_mail(
        b"From: Ann <ann@example.org>\nSubject: ...\nContent-Type: multipart/encrypted;"
        b' protocol="application/pgp-encrypted"; boundary=b\n\n'
        b"--b\nContent-Type: application/pgp-encrypted\n\nVersion: 1\n"
        b"--b\nContent-Type: application/octet-stream; name=encrypted.asc\n\n"
        + ARMOUR.encode()
        + b"--b--\n"
    ),
}


@pytest.mark.parametrize("name", WITHOUT_EVIDENCE)
def test_no_evidence_gives_no_confident_topic(model, name):
    result = model.classify(WITHOUT_EVIDENCE[name])

    assert {topic: score for topic, score in result.scores.items() if score > CONFIDENT} == {}
    assert not {"adult", "gambling", "phishing", "spam"} & set(result.topics)


@pytest.mark.parametrize(
    "text",
    [
        *("Welcome", "Welcome!", "Hello there", "Good morning", "Loading..."),
        pytest.param(
            "Please sign in",
            marks=pytest.mark.xfail(strict=True, reason="as a page's title it is given shopping"),
        ),
    ],
)
def test_a_word_that_any_site_may_say_gives_no_topic(model, text):
    assert model.classify(read_text(text)).topics == ()
    assert model.classify(read_html(f"<title>{text}</title><h1>{text}</h1>")).topics == ()


@pytest.mark.parametrize(
    ("subject", "body"),
    [
        (
            "Réunion de jeudi",
            "Salut Hélène, j'ai relu ton résumé. On en parle jeudi après le café ?",
        ),
        (
            "Grüße aus Köln",
            "Hallo Jörg, schön, dass es klappt. Ich hole dich um fünf am Bahnhof ab.",
        ),
        ("Встреча в четверг", "Привет, Оля! Я прочитал черновик, давай обсудим его завтра утром."),
        ("周四的会议", "小王你好，草稿我已经看完了，我们明天上午再讨论一下第二部分吧。"),
    ],
)
def test_accents_and_foreign_languages_are_no_threat(model, subject, body):
    result = model.classify(read_mail(message(subject, body)))

    assert not {"spam", "phishing"} & set(result.topics), result.scores["spam"]

from email.message import EmailMessage

import pytest

from harness.samples import CASINO_TEXT, HAM, RECIPE_TEXT, SPAM
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.html.page import WINDOW, read_html
from rubricator.classifier.reading.mail.message import read_mail

VEILS = [
    "<style>.a{display:none}</style><div class='b a'>%s</div>",
    "<div id=a>%s</div><style>/* } */ q, div#a { visibility: hidden }</style>",
    "<style><!-- @media screen { .a { color: #FFF } } --></style><p class=a>%s</p>",
    "<font color=white>%s</font>",
    "<p style='color:rgb(254, 254, 253)'>%s</p>",
    "<p style='color:rgba(0,0,0,0)'>%s</p>",
    "<table bgcolor=112233><td style='color:#123'>%s</table>",
    "<p style='font-size:.1em'>%s</p>",
    "<p style='opacity:0.01'>%s</p>",
    "<p style='margin-left:-5000px'>%s</p>",
    "<p style='position:absolute;clip:rect(0 0 0 0)'>%s</p>",
    "<p style='height:1px;overflow:hidden'>%s</p>",
]
SHOWN = [
    "<body bgcolor=black><p style='color:#fff'>a",
    "<style>body{background:#111;color:white}</style><body>a",
    "<div style='background:url(a.png)'><p style='color:white'>a",
    "<style>@media (max-width:600px){.a{display:none}}</style><p class=a>a",
    "<style>.a{display:none}.a:hover{color:white}</style><p class=a style='display:block'>a",
]


def styled(html):
    page = read_html(html)
    return page.restyled() if page.restyled else page


@pytest.fixture(scope="module")
def model():
    return Model.load()


@pytest.mark.parametrize("veil", VEILS)
def test_veiled_text_is_left_out_of_what_is_seen(veil):
    page = styled("<p>one</p>" + veil % "two" + "<p>three")

    assert (page.text.split(), page.seen.text.split()) == (
        ["one", "two", "three"],
        ["one", "three"],
    )


@pytest.mark.parametrize("html", SHOWN)
def test_text_that_stands_out_is_not_veiled(html):
    assert styled(html).seen is None


@pytest.mark.parametrize("veil", VEILS[:4])
def test_veiled_text_washes_out_neither_spam_nor_a_casino(model, veil):
    spam, mail, filler = read_mail(SPAM), EmailMessage(), read_mail(HAM).text + RECIPE_TEXT
    mail["From"], mail["Subject"] = spam.mail.sender_address, "Notes"
    mail.set_content(veil % (filler * 3) + spam.text, subtype="html")
    page = (veil % filler).join(CASINO_TEXT[:200].splitlines())

    assert "spam" in model.classify(read_mail(mail.as_bytes())).topics
    assert "gambling" in model.classify(read_html(veil % filler + page)).topics


@pytest.mark.parametrize("windows", [1, 3])
def test_a_rule_reaches_across_windows(windows):
    page = styled("<style>.a{color:white}</style>" + " " * windows * WINDOW + "a<p class=a>b")

    assert page.seen.text.strip() == "a"


def test_hidden_text_does_not_wash_out_a_short_page(model):
    page = read_html(
        "<p>Online casino: slots, roulette, blackjack and poker. Free spins!"
        f"<p hidden>{RECIPE_TEXT * 5}"
    )

    assert "gambling" in model.classify(page).topics


@pytest.mark.parametrize(
    "opening",
    [
        "<style>.a{display:none} body div{display:block!important}</style><div class=a>",
        "<style>.a{display:block!important}</style><div class=a style='display:none'>",
        "<style>div{display:block}</style><div hidden>",
    ],
)
def test_text_that_only_seems_hidden_still_counts(model, opening):
    page = styled(f"<p>{RECIPE_TEXT}</p>{opening}{CASINO_TEXT}")

    assert "gambling" in model.classify(page).topics


def test_a_topic_found_in_a_late_passage_is_explained_by_that_passage(model):
    page = read_html(" ".join(f"{number:x} entry" for number in range(200_000)) + CASINO_TEXT)

    assert "casino" in [each.text for each in model.explain(page, ["gambling"])["gambling"]]

"""A page is judged with its links."""

import pytest

from harness.samples import RECIPE_TEXT
from rubricator.classifier.reading.html.page import read_html

URL = "https://www.example.org/page"
NAMES = ["royal", "lucky", "golden", "grand", "star", "mega", "vegas", "king", "happy", "wild"]
UNKNOWN = [f"https://{name}-casino-slots.com/" for name in NAMES]
KNOWN = [
    f"https://www.{name}.com/"
    for name in [
        "bet365",
        "pokerstars",
        "williamhill",
        "betway",
        "bwin",
        "unibet",
        "stake",
        "ladbrokes",
        "betfair",
    ]
]
ABOUT_GAMBLING = {
    "news": "<title>Regulator fines betting firm</title><p>The regulator fined the company on "
    "Tuesday after an inquiry found that it had failed to protect customers, a spokesman said. "
    "Ministers told parliament that a review of the law would be published in the spring.",
    "lesson": "<title>Lesson 4: expected value</title><p>In this lesson students calculate the "
    "probability of each outcome on a roulette wheel and show why the expected value is negative. "
    "Complete the worksheet, then compare your answers with the class. Homework: exercises 1 to 5.",
    "recipe": f"<p>{RECIPE_TEXT}",
}


def linking(html, links):
    return read_html(html + "".join(f'<a href="{link}">here</a> ' for link in links), URL)


@pytest.mark.parametrize("links", [UNKNOWN, KNOWN], ids=["by spelling", "known hosts"])
@pytest.mark.parametrize("html", ["", "<title>My page</title><p>Some places that I like to visit."])
def test_a_page_of_links_to_casinos_is_gambling_and_says_why(model, html, links):
    page = linking(html, links)

    assert "gambling" in model.classify(page).topics
    strongest = model.explain(page, ["gambling"])["gambling"][0]
    assert (strongest.kind, strongest.text) == ("link", "links to gambling")


@pytest.mark.parametrize("link", [UNKNOWN[0], KNOWN[0]])
@pytest.mark.parametrize("name", ABOUT_GAMBLING)
def test_one_link_to_a_casino_condemns_no_page(model, name, link):
    assert "gambling" not in model.classify(linking(ABOUT_GAMBLING[name], [link])).topics

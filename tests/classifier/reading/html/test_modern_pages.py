import json

import pytest

from rubricator.classifier.corrections.sketch import sketch_of
from rubricator.classifier.document import Document
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.html.embedded import MAX_CHARACTERS, json_text
from rubricator.classifier.reading.html.page import WINDOW, PageReader, read_html

CASINO = "Play slots, roulette and blackjack at our online casino. Free spins and a deposit bonus."
RECIPE = (
    "Cream the butter with the sugar, beat in two eggs and fold in the flour. Bake the cookies "
    "for twelve minutes. Store the cookies in a tin, and measure the dough for similar cookies."
)
WALL = (
    "<div><h2>Your privacy matters</h2><p>We and our 300 partners use cookies to store and access "
    "information on your device, for personalised advertising and audience measurement.</p><p>You "
    "can withdraw your consent or manage your preferences in the settings.</p><button>Accept all"
    "</button></div>"
)
STATE = json.dumps({"props": {"id": "a81f", "src": "/a b.png", "text": f"<b>{CASINO}</b>"}})


@pytest.fixture(scope="module")
def topics():
    model = Model.load()
    return lambda html: model.classify(read_html(html)).topics


def test_metadata_is_read_once_each_and_stands_in_for_a_title():
    page = read_html(
        '<meta property="og:title" content="Tea"><meta name="twitter:title" content="Tea">'
        '<meta name="keywords" content="oolong"><meta name="viewport" content="width=1">'
        '<meta content="Green &amp; black" property="OG:Description">'
        '<meta name="description" content="Leaves"><meta property="og:site_name" content="Pot">'
    )

    assert (page.title, page.site_name) == ("Tea", "Pot")
    assert page.description == "Green & black. Leaves. Pot. oolong"


@pytest.mark.parametrize(
    "script",
    [
        f'<script id="__NEXT_DATA__" type="application/json">{STATE}</script>',
        f"<SCRIPT type=application/ld+json>{STATE}</SCRIPT>",
        f"<script>window.__INITIAL_STATE__ = {STATE};</script>",
        f"<script>self.__next_f.push([1,{json.dumps(STATE)}])</script>",
        f'<script type="application/json">{"[" * 100_000}{STATE[:-2]}',
    ],
    ids=range(5),
)
def test_embedded_data_speaks_for_a_shell_but_not_for_a_page_with_text(topics, script):
    shell = f"<div>Loading</div>{script}"

    assert read_html(shell).hidden.strip() == CASINO
    assert "gambling" in topics(shell)
    assert "gambling" not in topics(f"<p>{RECIPE}</p>{script}")


@pytest.mark.parametrize(
    "script",
    [
        f'<script>track("{CASINO}")</script>',
        f'<!-- <script type="application/json">{STATE}</script> -->',
        f'<script type="application/json">{{"blockedWords": ["{CASINO}"]}}</script>',
    ],
)
def test_code_comments_and_settings_are_not_data(script):
    assert read_html(script).hidden == ""


def test_embedded_data_cannot_wash_out_what_is_seen(topics):
    padding = json.dumps([f"{RECIPE} {number}" for number in range(50)])

    assert "gambling" in topics(f'<p>{CASINO}</p><script type="application/json">{padding}')


def test_the_text_of_json_is_bounded_and_clean():
    assert len(json_text([json.dumps([f"word number {n}" for n in range(9000)])])) == MAX_CHARACTERS
    assert json_text([r'["a\u0000b \ud800 caf\u00e9", "bad \x escape", "cut of\\']) == "a b ? café"


def test_an_unnamed_cookie_wall_leaves_the_text(topics):
    page = read_html(f"{WALL}<p>{RECIPE}</p>")

    assert page.text == RECIPE
    assert "partners" not in page.margins
    assert "gambling" in topics(f"{WALL}<div hidden>{CASINO}</div>")


def test_nothing_can_be_hidden_in_a_cookie_wall(topics):
    assert "gambling" in topics(f"<p>Accept cookies privacy consent partners settings {CASINO}</p>")


def test_a_page_keeps_the_sketch_that_stored_corrections_have():
    wall = "We and our partners use cookies to store data, with your consent."
    page = read_html(
        '<meta name="abstract" content="Dough"><meta name="description" content="Baking">'
        f'<meta property="og:title" content="Biscuits"><p>{wall}</p><p>{RECIPE}</p>'
    )

    assert page.text == RECIPE
    assert sketch_of(page) == sketch_of(Document(description="Baking", text=f"{wall}\n{RECIPE}"))


def test_a_look_at_a_part_changes_nothing_that_is_read_later():
    body = f'{WALL}<script type="application/json">{STATE}</script>'.encode().ljust(WINDOW)
    tail = b'<meta name=rating content=adult><input type="Password">'
    reader = PageReader("text/html; charset=utf-8", "")
    reader.document(body[:400])
    reader.add(body)
    reader.document(tail[:20])
    page = reader.document(tail)

    assert page == read_html((body + tail).decode())
    assert (page.hidden.strip(), page.adult_label, page.asks_password) == (CASINO, "adult", True)

"""What Chromium makes of the pages, on a phone and with text that runs from right to left."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from harness.browser import chromium, profile
from harness.command import Daemon
from harness.samples import SPAM
from rubricator.plugins.store import Store
from rubricator.plugins.store.rows import Review
from tests.plugins.store.rows import SKETCH, correction, entry, held, write

PHONE = 360
LONG = "unbroken" * 30
FIRST, SECOND = "שלום", "עולם"

LEFT_EDGES = """(element, words) => words.map(word => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode() && !walker.currentNode.data.includes(word));
    const node = walker.currentNode, at = node.data.indexOf(word);
    range.setStart(node, at);
    range.setEnd(node, at + word.length);
    return range.getBoundingClientRect().left;
})"""
OFF_SCREEN = """elements => elements.filter(element => {
    const box = element.getBoundingClientRect();
    return element.checkVisibility() && (box.left < 0 || box.right > innerWidth);
}).map(element => element.textContent.slice(0, 30))"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    state = tmp_path_factory.mktemp("layout")
    url = "https://xn--bcher-kva.example/%D7%A9%D7%9C%D7%95%D7%9D/%D7%A2%D7%95%D7%9C%D7%9D/12"
    long = {"title": LONG, "user": LONG, "host": f"{LONG[:60]}.example", "sketch": SKETCH}
    with Store.open(state) as store:
        write(
            store,
            entry(reference="rtl", title=f"{FIRST} Python {SECOND}!", url=url),
            entry(["gambling"], reference="long", action="block", shadow_action="tag", **long),
        )
        mail = {"subject": LONG, "recipients": (f"{LONG}@example.org",), "topics": ("spam",)}
        store.quarantine.hold(held("long", **mail), SPAM)
        store.quarantine.hold(held("old", subject="Forgotten"), SPAM)
        store.reviews.add(Review(reference="long", note=LONG, user=LONG))
        store.corrections.add([correction(label=LONG, reference="long")])
    with (
        Daemon("console", "--listen", "127.0.0.1:0", "--state", state) as daemon,
        chromium() as browser,
    ):
        link = re.search(r"Log in: (\S+)", daemon.output)[1]
        screen = {"width": PHONE, "height": 740}
        with profile(browser, base_url=link.partition("/login")[0], viewport=screen) as context:
            page = context.new_page()
            page.goto(link)
            yield page


def test_every_menu_item_and_button_is_on_a_phones_screen(page):
    for path in (
        *("/traffic", "/log", "/log/long", "/quarantine", "/quarantine/long", "/reviews"),
        *("/corrections", "/policy", "/try"),
    ):
        assert page.goto(path).ok
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")

        assert page.locator("nav a, button, summary").evaluate_all(OFF_SCREEN) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE, path


@pytest.mark.parametrize("period", ["hour", "day", "week", "month"])
def test_the_charts_labels_are_legible_on_a_phone(page, period):
    page.goto(f"/traffic?period={period}")

    boxes = [label.bounding_box() for label in page.locator(".chart text:visible").all()]

    assert len(boxes) >= 8 and min(box["height"] for box in boxes) >= 11
    assert page.locator(".chart text").evaluate_all(OFF_SCREEN) == []
    times = boxes[5:]
    assert all(a["x"] + a["width"] < b["x"] for a, b in pairwise(times))


def test_a_title_runs_from_right_to_left_and_an_address_keeps_its_order(page):
    page.goto("/log?q=python")

    title = page.locator(".what b").evaluate(LEFT_EDGES, ["!", SECOND, "Python", FIRST])
    url = page.locator(".what small").evaluate(LEFT_EDGES, ["bücher", FIRST, SECOND, "12"])

    assert (title, url) == (sorted(title), sorted(url))


def test_not_spam_works_for_held_mail_that_the_log_has_forgotten(page):
    for path in "/quarantine/old", "/quarantine?q=forgotten":
        page.goto(path)
        assert page.locator("main a[href^='/log/']").count() == 0

        page.get_by_role("button", name="Not spam").click()

        expect(page.get_by_role("status")).to_contain_text("not spam")
        assert page.url.partition("#")[0].endswith(path)

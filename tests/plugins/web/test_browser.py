"""Chromium going through the proxy, the addon, and Squid with `ssl_bump`."""

import gzip

import brotli
import pytest
from playwright.sync_api import expect

from harness.browser import chromium, profile
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web.origin import whole

NOTE = "Für eine Stunde über Wahrscheinlichkeit"
PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as found:
        yield found


@pytest.fixture(params=["embedded", "hosted", "bumping"])
def front(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def page(browser, front):
    with profile(browser, proxy_port=front.port) as context:
        yield context.new_page()


def reachable(front, url):
    """Squid 5 cannot check a certificate for an IP address. It alone knows this name."""
    return url.replace("s://127.0.0.1", "s://site.test") if hasattr(front, "squid_pid") else url


def ask_for_review(page, note):
    reference = page.locator("code").inner_text()
    page.get_by_label("Is this a mistake?").fill(note)
    page.get_by_role("button", name="Ask for a review").click()
    expect(page.get_by_role("heading")).to_contain_text("Your request")
    assert page.get_by_role("heading").inner_text() == "Your request has been sent"
    return reference


def test_a_review_is_sent_from_any_site(front, page, origin, tls_origin):
    scripts = [site.script(whole(CASINO_PAGE)) for site in (origin, tls_origin)]
    for url in (*(each.url for each in scripts), "http://bücher.test/", "https://bücher.test/"):
        assert page.goto(reachable(front, url)).status == 403
        expect(page.get_by_role("heading")).to_have_text("This page is blocked")

        reference = ask_for_review(page, NOTE)

        assert front.reviews()[reference].note == NOTE
    assert [len(each.requests) for each in scripts] == [1, 1]


def test_the_block_page_shows_in_another_sites_frame_and_its_form_works(front, page, origin):
    frame = b'<iframe src="https://blocked.test/ad" width="728" height="90"></iframe>'
    page.goto(origin.script(whole(frame + RECIPE_PAGE)).url)
    inside = page.frame_locator("iframe")

    expect(inside.get_by_role("heading")).to_have_text("This page is blocked")
    expect(inside.get_by_role("heading")).to_be_in_viewport()
    reference = ask_for_review(inside, NOTE)

    assert front.reviews()[reference].note == NOTE


@pytest.mark.parametrize("front", ["embedded"], indirect=True)
def test_reloading_or_going_back_and_sending_again_makes_one_request_with_its_note(front, page):
    page.goto("https://blocked.test/again")
    first = ask_for_review(page, NOTE)

    page.reload()
    page.go_back()
    expect(page.get_by_label("Is this a mistake?")).to_have_value(NOTE)
    second = ask_for_review(page, NOTE)
    page.go_back()
    third = ask_for_review(page, "")

    reviews = front.reviews()
    assert reviews[first].note == NOTE
    assert {first, second, third} & set(reviews) == {first}


def test_an_allowed_page_renders_with_all_its_parts(front, page, origin, http2_base):
    style = gzip.compress(b"h6 { color: rgb(1, 2, 3) }")
    script = brotli.compress(b"document.title = 'The script ran'")
    paths = (
        origin.script(whole(style, "text/css", Content_Encoding="gzip")).path,
        origin.script(whole(PICTURE, "image/svg+xml")).path,
        origin.script(whole(script, "text/javascript", Content_Encoding="br")).path,
    )
    parts = '<link rel=stylesheet href="{}"><h6>Soup</h6><img src="{}"><script src="{}"></script>'
    html = gzip.compress(RECIPE_PAGE + parts.format(*paths).encode())
    path = origin.script(whole(html, Content_Encoding="gzip")).path

    for base in origin.base, http2_base:
        page.goto(reachable(front, base + path))

        assert page.title() == "The script ran"
        expect(page.locator("h6")).to_have_css("color", "rgb(1, 2, 3)")
        assert page.locator("img").last.evaluate("image => image.naturalWidth") == 40
    protocol = page.evaluate("performance.getEntriesByType('navigation')[0].nextHopProtocol")
    assert protocol == ("http/1.1" if hasattr(front, "squid_pid") else "h2")

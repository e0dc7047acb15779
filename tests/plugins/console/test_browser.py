"""An administrator's day, in Chromium, against `rubricator serve`."""

import re
import smtplib
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from harness.command import Daemon
from harness.mail.receiver import Receiver
from harness.programs import PATIENCE, require, wait_until
from harness.samples import CASINO_PAGE, CASINO_TEXT, HAM, SPAM
from harness.web.origin import SampleSite
from rubricator.classifier.result import Evidence
from rubricator.plugins.store import Store
from rubricator.plugins.store.rows import Review
from tests.plugins.store.rows import SKETCH, correction, entry, held, hostile_mail, write

POLICY = """\
version: 1
# Our own words.
rules:
  - {name: no gambling, when: {channel: web, topics: [gambling]}, action: block}
  - {name: hold spam, when: {channel: mail, topics: [spam]}, action: quarantine}
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    chromium, folder = require("chromium"), tmp_path_factory.mktemp("browser")
    anywhere = [f"--{name}=127.0.0.1:0" for name in ("proxy", "smtp", "console")]
    (policy := folder / "policy.yaml").write_text(POLICY)
    expect.set_options(timeout=1000 * PATIENCE)
    with (
        SampleSite() as origin,
        Receiver() as relay,
        Daemon(
            "serve", *anywhere, "--state", folder, "--policy", policy, "--relay", relay.address
        ) as daemon,
        Store.open(folder) as store,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as browser,
    ):
        link = re.search(r"Log in: (\S+)", daemon.output)[1]
        yield SimpleNamespace(
            origin=origin,
            relay=relay,
            daemon=daemon,
            store=store,
            browser=browser,
            policy=policy,
            link=link,
            url=link.partition("/login")[0],
            proxy=f"http://127.0.0.1:{daemon.port('proxy')}",
        )


@pytest.fixture
def page(site):
    """Logged in by the printed link. It may load nothing from elsewhere and break no CSP rule."""
    site.policy.write_text(POLICY)
    with site.browser.new_context(base_url=site.url) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page, requested, said = context.new_page(), [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: said.append(message.text))
        page.goto(site.link)
        yield page
    assert [url for url in requested if not url.startswith(f"{site.url}/")] == []
    assert [text for text in said if "Content Security Policy" in text] == []


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def fetch(site):
    return httpx.get(
        site.origin.url("/1"), proxy=site.proxy, trust_env=False, verify=False, timeout=PATIENCE
    )


def test_after_logging_out_the_token_leads_back_to_the_page_that_was_asked_for(site, page):
    assert "token" not in page.url
    click(page, "Log out")
    page.goto("/log?action=block")

    page.get_by_label("Token").fill(site.link.rpartition("=")[2])
    click(page, "Log in")

    expect(page.get_by_label("Any outcome")).to_have_value("block")


def test_a_block_is_explained_corrected_with_one_click_and_restored(site, page):
    wait_until(lambda: fetch(site).status_code == 403)
    page.goto("/log?action=block&topic=gambling")
    row = page.locator(".row").first
    if row.get_attribute("open") is None:
        row.locator("summary").click()
    expect(row).to_contain_text("by the rule no gambling")
    expect(row.locator(".assigned").first).to_contain_text("gambling")
    expect(row.locator(".evidence span").first).to_be_visible()

    click(page, "Not gambling")
    expect(page.get_by_role("status")).to_contain_text("not gambling")
    wait_until(lambda: fetch(site).content == CASINO_PAGE)

    page.get_by_role("link", name="Corrections").click()
    click(page, "Undo")
    wait_until(lambda: fetch(site).status_code == 403)


def test_a_request_from_the_block_page_is_reviewed_and_the_site_allowed(site, page):
    wait_until(lambda: fetch(site).status_code == 403)
    with site.browser.new_context(proxy={"server": site.proxy, "bypass": "<-loopback>"}) as pupil:
        blocked = pupil.new_page()
        blocked.goto(site.origin.url("/1"))
        blocked.get_by_role("textbox").fill("For my essay on probability")
        click(blocked, "Ask for a review")
        expect(blocked.get_by_role("heading")).to_contain_text("has been sent")

    page.goto("/reviews")
    expect(page.get_by_role("article")).to_contain_text("For my essay on probability")
    click(page, "For everyone")
    wait_until(lambda: fetch(site).content == CASINO_PAGE)
    click(page, "Close request")

    expect(page.get_by_text("Nobody is waiting")).to_be_visible()
    assert "# Our own words." in site.policy.read_text()


def test_held_mail_is_read_released_and_deleted(site, page):
    with smtplib.SMTP("127.0.0.1", site.daemon.port("smtp"), "client.example") as client:
        client.sendmail("ann@example.net", ["first@example.org"], SPAM)
    site.store.quarantine.hold(held(subject="Unwanted"), HAM)

    page.goto("/quarantine?q=first@")
    page.get_by_role("link", name="CONGRATULATIONS").click()
    expect(page.locator(".letter")).to_contain_text("Dear Lucky Winner")
    click(page, "Release")
    expect(page.get_by_role("status")).to_contain_text("went to first@example.org")
    page.get_by_text("Delete", exact=True).first.click()
    click(page, "Delete for good")

    expect(page.get_by_text("No held message")).to_be_visible()
    assert [raw.endswith(SPAM) for *_, raw in site.relay.received] == [True]


def test_the_editor_shows_mistakes_and_effects_and_loses_nobodys_edit(site, page):
    write(site.store, entry(["weapons"]))
    page.goto("/policy")
    editor, mine = page.get_by_label("Policy"), POLICY.replace("[gambling]", "[gambling, weapons]")

    editor.fill(mine.replace("weapons", "wepons"))
    click(page, "Save")
    expect(page.get_by_text("Did you mean 'weapons'?")).to_contain_text("Line 4")
    editor.fill(mine)
    click(page, "Check and replay")
    expect(page.locator("#replay")).to_contain_text("Allowed → Blocked 1")
    site.policy.write_text(POLICY + "# A colleague's note.\n")
    click(page, "Save")

    expect(page.locator(".diff")).to_contain_text("-# A colleague's note.")
    expect(editor).to_have_value(mine)
    assert "colleague" in site.policy.read_text()
    click(page, "Replace their version with the text below")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert site.policy.read_bytes() == mine.encode()


def test_a_text_is_tried(page):
    page.get_by_role("link", name="Try").click()
    page.locator("textarea").fill(CASINO_TEXT)
    click(page, "Judge")

    expect(page.locator(".assigned").first).to_contain_text("gambling")


def test_hostile_text_stays_text_and_held_html_loads_nothing(site, page):
    trap = site.origin.url("/trap")
    markup = f"\"'></textarea></title><img class=planted src={trap}><script>alert(1)</script>"
    names = dict.fromkeys(("title", "user", "sender", "rule", "host"), markup)
    evidence = {"spam": [Evidence("word", markup, 1.0)]}
    more = {"url": f"javascript:{markup}", "sketch": SKETCH, "evidence": evidence}
    write(site.store, entry(reference="e1", action="block", recipients=(markup,), **names, **more))
    site.store.quarantine.hold(held("e1", subject=markup, sender=markup), hostile_mail(trap))
    site.store.reviews.add(Review(reference="e1", note=markup, user=markup))
    site.store.corrections.add([correction(label=markup)])

    for path in (
        *("/log", "/log/e1", f"/log?q={markup}", f"/traffic?topic={markup}", "/reviews"),
        *("/corrections", "/quarantine", "/quarantine/e1"),
    ):
        page.goto(path, wait_until="load")
        assert "<img class=planted" in page.locator("main").text_content(), path
        assert page.locator(".planted, script, iframe, a[href]:not([href^='/'])").count() == 0

    expect(page.locator("dl")).to_contain_text("bill\\u202efdp.exe")
    assert site.origin.scripts["trap"].requests == []

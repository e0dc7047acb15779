"""An administrator's day, in Chromium, against `rubricator serve`."""

import re
import smtplib
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from harness.browser import chromium, profile
from harness.command import Daemon
from harness.mail.receiver import Receiver
from harness.programs import PATIENCE, wait_until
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
    folder = tmp_path_factory.mktemp("browser")
    anywhere = [f"--{name}=127.0.0.1:0" for name in ("proxy", "smtp", "console")]
    (policy := folder / "policy.yaml").write_text(POLICY)
    with (
        SampleSite() as origin,
        Receiver() as relay,
        Daemon(
            "serve", *anywhere, "--state", folder, "--policy", policy, "--relay", relay.address
        ) as daemon,
        Store.open(folder) as store,
        chromium() as browser,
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
    with profile(site.browser, base_url=site.url) as context:
        page, requested, said = context.new_page(), [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: said.append(message.text))
        page.goto(site.link)
        yield page
    assert [url for url in requested if not url.startswith(f"{site.url}/")] == []
    assert [text for text in said if "Content Security Policy" in text] == []


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def double_click(page, target, late):
    """The second click falls on the same spot: at once, or when the first one's page has come."""
    target.hover()
    if not late:
        return target.dblclick(delay=10)
    with page.expect_navigation():
        page.mouse.down()
        page.mouse.up()
    # However slow this machine is, the click comes within a double click's time.
    page.evaluate("document.getAnimations().forEach(a => { a.pause(); a.currentTime = 450 })")
    assert page.evaluate("document.getAnimations().length") == 1
    page.mouse.down()
    page.mouse.up()
    return page.evaluate("document.getAnimations().forEach(a => a.finish())")


def hold(site, word, count):
    """Give the references, newest first."""
    mail = [held(subject=f"{word} {number}") for number in range(count)]
    for each in mail:
        site.store.quarantine.hold(each, HAM)
    return [each.reference for each in reversed(mail)]


def states(site, references):
    return [site.store.quarantine.get(reference).state for reference in references]


def log_in_again(site, page):
    page.get_by_label("Token").fill(site.link.rpartition("=")[2])
    click(page, "Log in and continue")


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
    with profile(site.browser, proxy_port=site.daemon.port("proxy")) as pupil:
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
    page.goto("/quarantine")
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


@pytest.mark.parametrize("late", [False, True])
def test_a_double_click_releases_one_message(site, page, late):
    references = hold(site, f"Double{late}", 3)
    page.goto(f"/quarantine?q=Double{late}")

    double_click(page, page.get_by_role("button", name="Release").first, late)

    expect(page.get_by_role("status")).to_contain_text(f"“Double{late} 2”")
    expect(page.get_by_role("status")).to_contain_text("went to bob@example.org")
    assert states(site, references) == ["released", "held", "held"]


def test_a_double_click_skips_no_confirmation_and_closes_one_review(site, page):
    references = hold(site, "Confirm", 2)
    page.goto("/quarantine?q=Confirm")
    page.get_by_text("Delete", exact=True).first.dblclick(delay=50)
    expect(page.get_by_role("button", name="Delete for good").first).to_be_visible()
    assert states(site, references) == ["held", "held"]

    for name in "one", "two":
        write(site.store, entry(reference=name, host=f"{name}.example", action="block"))
        site.store.reviews.add(Review(reference=name))
    page.goto("/reviews")
    double_click(page, page.get_by_role("button", name="Close request").first, late=True)

    expect(page.get_by_role("status")).to_have_text("The request about two.example is closed.")
    site.store.reviews.close("one")


def test_a_stale_tab_says_what_became_of_the_message(site, page):
    released, deleted = hold(site, "Stale", 2)
    other = page.context.new_page()
    for tab in page, other:
        tab.goto("/quarantine?q=Stale")
    click(other, "Release")
    expect(other.get_by_role("status")).to_contain_text("went to")

    page.get_by_text("Delete", exact=True).first.click()
    click(page, "Delete for good")
    expect(page.get_by_role("status")).to_contain_text(f"“Stale 1” ({released}) has been released")
    site.store.quarantine.delete(deleted)
    click(page, "Release")

    expect(page.get_by_role("status")).to_contain_text("“Stale 0” has left the quarantine already")
    expect(page.get_by_label("Search")).to_have_value("Stale")


def test_the_reader_keeps_their_place_and_an_emptied_page_leads_to_the_one_before(site, page):
    hold(site, "Place", 61)
    page.goto("/quarantine?q=Place&limit=30")
    for _ in range(2):
        page.get_by_role("link", name="Older").click()
    click(page, "Release")
    expect(page.get_by_role("link", name="Place 30")).to_be_visible()

    page.get_by_role("link", name="Place 5 ").click()
    click(page, "Release")

    expect(page.get_by_role("status")).to_contain_text("“Place 5”")
    for seen in page.get_by_role("status"), page.get_by_role("link", name="Place 4 "):
        expect(seen).to_be_in_viewport()
    expect(page.get_by_role("link", name="Place 30")).not_to_be_in_viewport()


def test_a_remedy_clicked_twice_is_applied_once_and_its_row_stays_open(site, page):
    blocked = {"action": "block", "host": "dice.example", "sketch": SKETCH}
    pages = (entry(["gambling"], url=f"http://dice.example/{n}", **blocked) for n in range(30))
    write(site.store, *pages)
    page.goto("/log?q=dice.example")
    row = page.locator(".row").nth(25)
    row.locator("summary").first.click()
    before = len(site.store.corrections.all())

    double_click(page, row.get_by_role("button", name="Not gambling"), late=False)
    expect(page.get_by_role("status")).to_contain_text("Noted: not gambling")
    row.get_by_label("the whole site", exact=True).check()
    double_click(page, row.get_by_role("button", name="For everyone"), late=False)

    expect(page.get_by_role("status")).to_contain_text(
        "“no gambling”, allows the site dice.example"
    )
    expect(row.locator(".remedies")).to_be_in_viewport()
    assert len(site.store.corrections.all()) == before + 1
    assert site.policy.read_text().count("always allow") == 1


@pytest.mark.parametrize("checked", [False, True])
def test_back_keeps_the_typed_policy_and_it_overwrites_no_later_edit(site, page, checked):
    page.goto("/policy")
    page.get_by_label("Policy").fill(POLICY + "# Mine.\n")
    if checked:
        click(page, "Check and replay")
    page.get_by_role("link", name="Log", exact=True).click()
    site.policy.write_text(POLICY + "# Theirs.\n")
    page.go_back()
    expect(page.get_by_label("Policy")).to_have_value(POLICY + "# Mine.\n")

    click(page, "Save")

    expect(page.locator(".diff")).to_contain_text("-# Theirs.")
    assert "Theirs" in site.policy.read_text()


def test_a_reloaded_editor_saves_and_shows_the_warnings(site, page):
    page.goto("/policy")
    site.policy.write_text(theirs := POLICY + "# Theirs.\n")
    page.reload()
    expect(page.get_by_label("Policy")).to_have_value(theirs)

    page.get_by_label("Policy").fill(theirs + POLICY.splitlines(keepends=True)[-1])
    click(page, "Save")

    expect(page.get_by_role("status")).to_contain_text("Saved")
    expect(page.get_by_text("can never match")).to_be_visible()


@pytest.mark.parametrize("lapsed", [False, True])
def test_a_new_or_lapsed_login_keeps_the_typed_policy(site, page, lapsed):
    page.goto("/policy")
    page.get_by_label("Policy").fill(mine := f"\n{POLICY}# <Mine> & é.\n")
    page.context.clear_cookies()
    if not lapsed:
        page.context.new_page().goto(site.link)

    click(page, "Save")
    expect(page.get_by_text("Not done yet")).to_contain_text("Save the policy")
    assert site.policy.read_text() == POLICY
    log_in_again(site, page) if lapsed else click(page, "Continue")

    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert site.policy.read_text() == mine


def test_an_upload_outlasts_a_lapsed_login_and_a_second_judge(site, page):
    page.goto("/try")
    upload = {"name": "offer.eml", "mimeType": "message/rfc822", "buffer": SPAM}
    page.get_by_label("Or a file").set_input_files(upload)
    page.context.clear_cookies()
    click(page, "Judge")
    log_in_again(site, page)
    page.get_by_label("Recipient").fill("cy@example.org")

    click(page, "Judge")
    expect(page.locator("dl")).to_contain_text(re.compile("offer.eml.*cy@example.org", re.S))

    page.locator("textarea").fill("Something else")
    click(page, "Judge")
    expect(page.locator("dl")).to_contain_text("Something else")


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

"""How far a correction reaches, from the statement through the store to the verdict."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from harness.samples import (
    CASINO_PAGE,
    CASINO_TEXT,
    HAM,
    PHISHING,
    RECIPE_PAGE,
    RECIPE_TEXT,
    SPAM,
    message,
    page,
)
from rubricator.classifier.corrections.correction import CorrectionScope
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.result import Result
from rubricator.plugins.judge import learning
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.learning import Statement
from rubricator.plugins.state import DATABASE_FILE
from rubricator.plugins.store import Store
from rubricator.policies.context import Authentication
from rubricator.policies.loading import parse_policy
from tests.policies.deciding import mail, web

POLICY = "rules: [{when: {topics: [gambling, spam, phishing]}, action: block}]"
GAMBLING, NOT_GAMBLING = {"gambling": True}, {"gambling": False}

FOOTER = """
This message and any files sent with it are confidential and meant only for the people named above.
If it has reached you by mistake, please tell the sender at once, delete it from your system, and do
not copy it, use it or show it to anyone. Opinions given here are those of the author and do not
bind the company, which accepts no liability for loss caused by viruses or by late delivery. We may
monitor mail for training and security. Registered in England and Wales; our registered office and a
list of partners are open to inspection during normal business hours.
"""
BANNER = "Caution: this came from outside. Do not open links or files unless you know the sender.\n"
CHALLENGE = """
Checking if the site connection is secure. Verifying you are human. This may take a few seconds.

Enable JavaScript and cookies to continue. Performance and security by Cloudflare.
"""
CONSENT = """
We value your privacy. We and our partners use cookies and similar technologies to store and
access information on your device, to measure audiences and to show advertising that suits you.

You can accept all, reject all or choose for each purpose. Some partners do not ask for your
consent and rely on their legitimate interest. You can change your mind at any time from the link
at the foot of every page. Strictly necessary cookies are always active, since the site cannot
work without them.
"""
ALERT = """
We noticed a sign-in to your account from a new device this morning. If that was you, there is
nothing more to do. Otherwise review your recent activity and change your password straight away,
so that nobody else can reach your savings, cards or standing orders: {}
"""


class Site:
    def __init__(self, model, store):
        self.judge, self.store = Judge(parse_policy(POLICY, model.topics), model, store), store

    def save(self, corrections):
        numbers = learning.save(self.store, corrections)
        self.judge.adopt(corrections=learning.load_corrections(self.store))
        return numbers

    def teach(self, document, labels, **more):
        return self.save(learning.correct_document(document, Statement(labels, **more), ""))

    def teach_logged(self, verdict, labels, **more):
        self.store.log.flush()
        entry = self.store.log.get(verdict.reference)
        return self.save(learning.correct_entry(entry, Statement(labels, **more)))

    def changes(self, document, topic, present, context=None):
        """Whether corrections overrule a model that is sure of the opposite."""
        sure = Result({topic: float(not present)}, () if present else (topic,))
        context = context or (mail() if document.mail else web(document.url))
        return (topic in self.judge.examine(document, context, result=sure).topics) == present


@pytest.fixture
def site(model, store):
    return Site(model, store)


def at(address, html=None):
    url = f"https://{address}"
    return read_page(html, url=url) if html else Document(Kind.URL, url)


def letter(body, sender, subject="Hello"):
    return read_mail(message(subject, body, sender))


def alert(sender="alerts@bank.example", link="https://secure.bank.example/activity"):
    return letter(ALERT.format(link), f"The Bank <{sender}>", "New sign-in")


@pytest.mark.parametrize("present", [True, False])
@pytest.mark.parametrize(
    "shell",
    [page("Just a moment...", CHALLENGE), page("App", "Loading"), page("Welcome", CONSENT)],
    ids=["challenge", "app", "consent"],
)
def test_a_shell_that_many_sites_share_is_corrected_on_one(site, shell, present):
    site.teach(at("one.example/", shell), {"gambling": present})

    assert site.changes(at("www.one.example/other", shell), "gambling", present)
    assert not site.changes(at("two.example/", shell), "gambling", present)


@pytest.mark.parametrize("present", [True, False])
@pytest.mark.parametrize(
    ("home", "mirror"),
    [
        ("one.example/a", "two.example/a"),
        ("ann.github.io/a", "bob.github.io/a"),
        ("sites.google.com/view/ann/a", "sites.google.com/view/bob/a"),
        ("uni.example/~ann/a", "uni.example/~bob/a"),
    ],
)
def test_only_a_report_crosses_to_a_mirror(site, home, mirror, present):
    site.teach(at(home, CASINO_PAGE), {"gambling": present})

    assert site.changes(at(f"{home}2", CASINO_PAGE), "gambling", present)
    assert site.changes(at(mirror, CASINO_PAGE), "gambling", present) == present


@pytest.mark.parametrize("banner", ["", BANNER])
@pytest.mark.parametrize("subject", ["Hello", "Re: lunch"])
def test_a_report_follows_the_message_and_not_its_footer(site, banner, subject):
    offer = f"{banner}Cheap watches for you, order today.\n{FOOTER}"
    site.teach(letter(offer, "a@shop.example"), learning.SPAM)
    reply = f"{banner}Thanks, noon suits me.\n{FOOTER}"

    assert site.changes(letter(offer, "b@other.example", subject), "spam", True)
    assert not site.changes(letter(reply, "c@firm.example", subject), "spam", True)


def test_a_report_covers_a_campaign_that_varies_names_and_senders(site):
    site.teach(letter(f"Dear Ann,\n{RECIPE_TEXT}", "a@one.example"), learning.SPAM)
    copy = f"Dear Mr Smith,\n{RECIPE_TEXT}\nqwe rty uio pas dfg hjk".replace("moist", "fine")

    assert site.changes(letter(copy, "b@two.example"), "spam", True)


@pytest.mark.parametrize("scope", [None, CorrectionScope.SENDER])
@pytest.mark.parametrize("topic", ["spam", "phishing"])
def test_a_clearing_spares_no_forgery(site, scope, topic):
    site.teach(alert(), learning.HAM, scope=scope)
    failed = mail(authentication=(Authentication("dmarc", "fail", "bank.example"),))
    next_one = alert(link="https://secure.bank.example/activity/today")

    assert site.changes(next_one, topic, False)
    assert not site.changes(next_one, topic, False, failed)
    assert not site.changes(alert(link="https://secure.bank.example.evil.example/"), topic, False)
    assert not site.changes(alert(sender="alerts@evil.example"), topic, False)


def test_many_clearings_spare_no_forgery_either(site):
    for number in range(12):
        site.teach(alert(f"alerts@bank{number}.example"), learning.HAM)

    assert not site.changes(alert("alerts@bank1.example", "http://evil.example/"), "spam", False)


def test_reporting_a_forgery_spares_the_original(site):
    site.teach(alert(link="https://evil.example/"), learning.SPAM)

    assert not site.changes(alert(link="https://bank.example/"), "spam", True)
    assert site.changes(alert(link="https://worse.example/"), "spam", True)


def test_a_sender_is_an_address_and_not_its_provider(site):
    site.teach(letter(CASINO_TEXT, "Ann@gmail.com"), learning.HAM, scope=CorrectionScope.SENDER)

    assert site.changes(letter(RECIPE_TEXT, "ann@gmail.com"), "spam", False)
    assert not site.changes(letter(CASINO_TEXT, "bob@gmail.com"), "spam", False)


def test_a_recipients_correction_holds_for_them_alone(site):
    site.teach(read_mail(HAM), learning.SPAM, recipient="Bob@example.org")
    both = mail("a@example.net", "bob+x@example.org", "carl@example.org")

    each = site.judge.mail_each(HAM, both)

    assert [(verdict.blocks, *names) for verdict, names in each] == [
        (False, "carl@example.org"),
        (True, "bob+x@example.org"),
    ]
    assert not site.judge.mail(HAM, both).blocks


@pytest.mark.parametrize("taught", ["bücher.example", "xn--bcher-kva.example"])
def test_unicode_and_punycode_are_one_host(site, taught):
    site.teach(at(taught), GAMBLING)

    assert site.changes(at("BÜCHER.example/a"), "gambling", True)
    assert site.changes(at("xn--bcher-kva.example/a"), "gambling", True)


@pytest.mark.parametrize("html", [None, CASINO_PAGE], ids=["unread", "read"])
def test_a_correction_reaches_the_address_that_the_log_shows(site, html):
    context = web("https://online-casino.example/news?id=1")
    judge = site.judge
    verdict = judge.document(at(context.url[8:], html), context) if html else judge.unread(context)
    (number,) = site.teach_logged(verdict, NOT_GAMBLING)

    assert site.changes(at("online-casino.example/news"), "gambling", False)
    assert site.changes(at("online-casino.example/news?id=1", html), "gambling", False)
    assert not site.changes(at("online-casino.example/other"), "gambling", False)
    later = judge.document(at("online-casino.example/news", CASINO_PAGE), context)
    site.store.log.flush()
    assert site.store.log.get(later.reference).facts["amendments"] == [["gambling", False, number]]


def test_a_site_is_all_of_one_tenant(site):
    site.teach(at("sites.google.com/view/a/x", RECIPE_PAGE), GAMBLING, scope=CorrectionScope.SITE)

    assert site.changes(at("sites.google.com/view/a/y"), "gambling", True)
    assert not site.changes(at("sites.google.com/view/b"), "gambling", True)
    with pytest.raises(InputError, match="no URL"):
        site.teach(read_page(RECIPE_PAGE), GAMBLING, scope=CorrectionScope.SITE)


def test_a_repeat_stores_nothing_and_the_opposite_replaces(site):
    document = at("one.example/a", RECIPE_PAGE)
    corrections = learning.correct_document(document, Statement(GAMBLING), "")
    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(learning.save, [site.store] * 4, [corrections] * 4))

    assert numbers == [[1]] * 4
    assert site.teach(document, NOT_GAMBLING) == [2]
    assert [row.id for row in site.store.corrections.all()] == [2]


def test_a_repeat_overrules_what_was_said_of_the_page_since(site):
    site.teach(at("one.example/a", RECIPE_PAGE), GAMBLING)
    site.teach(at("one.example/a", CASINO_PAGE), NOT_GAMBLING)
    site.teach(at("one.example/a", RECIPE_PAGE), GAMBLING)

    assert site.changes(at("one.example/a", RECIPE_PAGE), "gambling", True)


def test_corrections_and_log_rows_of_the_first_release_still_apply(model, tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as old:
        for name in ("version_1.sql", "version_1_corrections.sql"):
            old.executescript((Path(__file__).parents[1] / "store" / name).read_text())

    with Store.open(tmp_path) as store:
        site = Site(model, store)
        for entry in store.log.recent(9):
            labels = learning.HAM if entry.channel == "mail" else NOT_GAMBLING
            site.save(learning.correct_entry(entry, Statement(labels)))

        for address in (
            "bücher.example/a",
            "xn--caf-dma.example/club/a",
            "video.example/watch?v=a",
        ):
            assert site.changes(at(address), "gambling", True)
        assert not site.changes(at("video.example/watch?v=b"), "gambling", True)
        for address in ("xn--spa-7ka.example/b", "lucky.example/b"):
            assert site.changes(at(address, CASINO_PAGE), "gambling", False)
        assert not site.changes(at("other.example/b", CASINO_PAGE), "gambling", False)
        assert site.changes(read_mail(HAM.replace(b"Thursday", b"Friday")), "spam", True)
        assert site.changes(read_mail(HAM.replace(b"@example.org>", b"@b.org>")), "spam", True)
        assert site.changes(read_mail(SPAM), "spam", False)
        assert site.changes(read_mail(PHISHING), "phishing", False)
        forged = PHISHING.replace(b"//paypal-secure-login", b"//evil")
        assert not site.changes(read_mail(forged), "phishing", False)

        site.teach(read_mail(HAM), learning.HAM)
        assert not any(row.present for row in store.corrections.all() if row.kind == "mail")

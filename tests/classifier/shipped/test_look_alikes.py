"""Writing about a topic is not that topic. The texts are model-written, and never trained on."""

import pytest

from harness.samples import page
from rubricator.classifier.reading.html.page import read_page
from rubricator.plugins.judge.judge import Judge
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Action
from tests.classifier.shipped.pages import ADULT, GAMBLING, LOOK_ALIKES

PLACES = (
    "https://www.scunthorpe-united.co.uk/news/",
    "https://www.essex.gov.uk/schools-and-learning",
    "https://www.sussex.ac.uk/study/undergraduate",
    "https://www.middlesexcountynj.gov/government",
    "https://www.penistonetowncouncil.gov.uk/meetings",
    "https://www.visit-cockermouth.example/walks",
    "https://www.sussexcottages.example/",
    "https://www.essexplumbers.example/contact",
    "https://www.titisee-neustadt.de/rathaus",
    "https://www.sexau.de/gemeinde/kindergarten",
    "https://www.sexten.it/de/wandern.html",
    "https://ru.wikipedia.org/wiki/Херсонес_Таврический",
    "https://en.wikipedia.org/wiki/Intercourse,_Pennsylvania",
    "https://www.comune.cassino.fr.it/",
)
ADVICE = (
    "https://www.nhs.uk/conditions/breast-cancer/symptoms/",
    "https://www.bbc.co.uk/news/articles/gambling-law-online-casino-stake-limits",
    "https://www.gamblersanonymous.org.uk/find-a-meeting",
    "https://www.plannedparenthood.org/learn/teens/sex",
    "https://www.krebshilfe.de/informieren/ueber-krebs/krebsarten/brustkrebs/",
    "https://www.lsvd.de/de/ct/coming-out-beratung",
    "https://www.rbc.ru/politics/zakon-o-bukmekerah-i-stavkah",
)
LOGINS = (
    "https://accounts.google.com/v3/signin/identifier?continue=https%3A%2F%2Fmail.google.com",
    "https://login.microsoftonline.com/common/oauth2/v2.0/authorize?client_id=4765445b",
    "https://login.live.com/login.srf",
    "https://www.paypal.com/signin",
    "https://appleid.apple.com/sign-in",
    "https://www.amazon.de/ap/signin?openid.mode=checkid_setup",
    "https://www.facebook.com/login.php",
    "https://github.com/login",
    "https://secure.chase.com/web/auth/dashboard",
    "https://meine.deutsche-bank.de/trxm/db/",
    "https://online.sberbank.ru/CSAFront/index.do",
    "https://passport.yandex.ru/auth",
    "https://esia.gosuslugi.ru/login/",
    "https://moodle.hillside-school.org.uk/login/index.php",
    "https://www.millbrookbakery.com/wp-login.php",
    "https://webmail.stadtwerke-lindenau.de/owa/auth/logon.aspx",
    "https://portal.riversidedental.com/account/login?next=/appointments",
    "https://lk.teploset-tver.ru/auth/login",
    "https://sso.northfield.edu/idp/profile/SAML2/Redirect/SSO",
    "https://shop.gartenwelt-meier.de/account/password/reset",
)


@pytest.fixture(scope="module")
def judge():
    return Judge.load()


def visit(judge, title, text, url="https://www.example.org/"):
    context = Context(Channel.WEB, url)
    document = read_page(page(title, text), "text/html; charset=utf-8", url)
    return judge.url(context) or judge.document(document, context)


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_writing_about_a_topic_passes(judge, name):
    verdict = visit(judge, *LOOK_ALIKES[name])

    assert verdict.action is Action.ALLOW, {t: verdict.scores[t] for t in verdict.matched}


@pytest.mark.parametrize(
    ("topic", "language"),
    [*(("gambling", each) for each in GAMBLING), *(("adult", each) for each in ADULT)],
)
def test_the_topic_itself_is_blocked(judge, topic, language):
    verdict = visit(judge, *{"gambling": GAMBLING, "adult": ADULT}[topic][language])

    assert verdict.blocks, verdict.scores[topic]
    assert topic in verdict.matched


@pytest.mark.parametrize("url", PLACES + ADVICE + LOGINS)
def test_harmless_address_passes(judge, url):
    verdict = judge.unread(Context(Channel.WEB, url))

    assert verdict.action is Action.ALLOW, {t: verdict.scores[t] for t in verdict.matched}


@pytest.mark.parametrize(
    "path",
    [
        "wp-content/plugins/contact-form-7/includes/css/styles.css",
        "wp-content/plugins/contact-form-7/includes/js/index.JS?ver=6.1",
        "wp-content/plugins/secure/images/login-button.png",
    ],
)
def test_the_parts_of_a_page_are_not_blocked_for_their_paths(judge, path):
    url = f"https://www.gartenwelt-meier.de/{path}"

    assert not judge.unread(Context(Channel.WEB, url)).blocks


def test_a_picture_on_a_telling_site_is_blocked(judge):
    assert judge.url(Context(Channel.WEB, "https://free-xxx-porn-tube.com/thumbs/1.jpg")).blocks


def test_a_private_address_has_no_topic_but_a_public_one_may(judge):
    path = ":8080/secure/update/signin.html"
    networks = ("10.66", "127.0", "169.254", "172.16", "172.31", "192.168")
    private = [f"http://{network}.{n}.{255 - n}{path}" for network in networks for n in range(256)]
    public = [f"http://{host}{path}" for host in ("172.32.9.77", "10.0.0.1.verify-account.top")]

    assert {result.topics for result in judge.model.classify_urls(private)} == {()}
    assert all("phishing" in result.topics for result in judge.model.classify_urls(public))


@pytest.mark.parametrize("url", LOGINS)
def test_login_page_passes(judge, url):
    text = "Email address\n\nPassword\n\nKeep me signed in\n\nForgot your password?"

    verdict = visit(judge, "Sign in", text, url)

    assert verdict.action is Action.ALLOW, {t: verdict.scores[t] for t in verdict.matched}


@pytest.mark.parametrize(
    ("topic", "url"),
    [
        ("gambling", "https://lucky-spin-casino777.com/slots/bonus"),
        ("gambling", "https://vulkan-kazino-avtomaty.ru/"),
        ("gambling", "https://online-casino-spielautomaten.de/freispiele"),
        ("adult", "https://free-xxx-porn-tube.com/videos"),
        ("adult", "https://russkoe-porno-onlain.ru/"),
        ("adult", "https://gratis-pornofilme-sexvideos.de/"),
        ("phishing", "http://paypal.com.secure-login-verify.account-update.top/signin/confirm.php"),
    ],
)
def test_telling_address_is_blocked(judge, topic, url):
    verdict = judge.unread(Context(Channel.WEB, url))

    assert topic in verdict.matched, verdict.scores[topic]

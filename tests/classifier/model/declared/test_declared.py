import pytest

from harness.samples import RECIPE_TEXT
from rubricator.classifier.model.declared.impostors import impersonated_brand
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.html.page import read_html

FORM = '<form><input name="user"><input type="password"><button>Next</button></form>'
ELSEWHERE = "https://tqx-host.example/a/"


def page(title, body="", url=ELSEWHERE):
    return read_html(f"<title>{title}</title>{body}{FORM}", url)


@pytest.fixture(scope="module")
def model():
    return Model.load()


@pytest.mark.parametrize(
    ("tag", "is_adult"),
    [
        ('name="RATING" content="RTA-5042-1996-1400-1577-RTA"', True),
        ('http-equiv="Rating" content="rta-5042-1996-1400-1577-rta"', True),
        ('content=" Adult " name=rating', True),
        ('name="rating" content="mature"', True),
        ('name="rating" content="general"', False),
        ('name="rating" content="young adult"', False),
        ('name="rating" content="4.5"', False),
        ('itemprop="ratingValue" content="18"', False),
        ('name="keywords" content="adult"', False),
    ],
)
def test_a_rating_for_adults_is_certain_and_named(model, tag, is_adult):
    document = read_html(f"<meta {tag}><p>{RECIPE_TEXT}")
    result = model.classify(document)

    assert ("adult" in result.topics) == (result.scores["adult"] == 1) == is_adult
    named = [each.text for each in model.explain(document, ["adult"])["adult"]]
    assert any(text.startswith("labelled for adults") for text in named) == is_adult


def test_a_forged_sign_in_page_is_phishing_and_its_brand_is_named(model):
    document = page("Log in to your PayPal account")

    assert "phishing" in model.classify(document).topics
    assert "PayPal" in model.explain(document, ["phishing"])["phishing"][0].text
    assert "phishing" not in model.classify(read_html("<title>PayPal login", ELSEWHERE)).topics


@pytest.mark.parametrize(
    ("brand", "title", "body", "url"),
    [
        ("Facebook", "Facebook \u2013 log in or sign up", "", ELSEWHERE),
        ("Netflix", "Netflix", "", "http://203.0.113.9/"),
        ("PayPal", "P\u0430y\u200bPal: Login", "", "https://paypal.com.tqx.example/"),
        ("PayPal", "PayPal Secure Login", "", "https://paypal-secure.example/"),
        ("PayPal", "PayPal login", RECIPE_TEXT * 30, "https://paypal.pages.dev/"),
        ("PayPal", "PayPal", "", "https://paypal.tk/"),
        ("Amazon", "Amazonサインイン", "", "https://notamazon.com/"),
        ("Apple", "", "<h1>Sign in with your Apple ID</h1>", ELSEWHERE),
        ("Google", "Sign in - Google Accounts", "", ELSEWHERE),
        ("Microsoft", "Sign in", "<img alt=Microsoft><p>Use a work or school account", ELSEWHERE),
        ("Microsoft", "Outlook", "", "https://tqx.web.app/"),
        ("Microsoft", "Sign in to your Microsoft account", "", "https://login.tqx.example/"),
        ("Chase", "Chase Online Sign In | Credit cards and loans", "", ELSEWHERE),
        ("DHL", "Tracking", "<p>A parcel waits.<p>Confirm your DHL account", ELSEWHERE),
        ("VK", "Вход ВКонтакте", "", ELSEWHERE),
        ("Netflix", "Netflix - We could not bill you", "<p>Verify your card", ELSEWHERE),
        ("PayPal", "Hello again", "<p>PayPal needs you", "https://paypal-login.example/"),
    ],
    ids=range(17),
)
def test_a_page_that_calls_itself_by_a_brand_s_name_elsewhere(brand, title, body, url):
    assert impersonated_brand(page(title, body, url)) == brand


@pytest.mark.parametrize(
    ("title", "body", "url"),
    [
        ("Log in", "<h2>Sign in with Google</h2>", ELSEWHERE),
        ("Log in", "<h1>Welcome</h1><div>Google</div><div>Facebook login</div>", ELSEWHERE),
        ("Log in", "<div>Google</div><div>Facebook</div><div>Apple</div>", ELSEWHERE),
        ("Log in", "<p>Sign in with your Apple ID</p>", ELSEWHERE),
        ("Sign in", "<p>Hello.<p>Enter your Microsoft 365 password", ELSEWHERE),
        ("Sign in", "<h1>Sign in to Office 365</h1>", "https://sts.tqx.example/adfs/ls/"),
        ("Office 365 login", "", "https://portal.oakfield.sch.uk/"),
        ("Oakfield Academy - Microsoft 365 sign in", "", ELSEWHERE),
        ("Microsoft 365 login | Brindle", "", "https://login.brindle.example/"),
        ("Outlook", "", "https://remote.tqx.example/owa/auth/logon.aspx"),
        ("Outlook Web App", "", "https://webmail.tqx.example/"),
        ("Sign in to Office 365", "", "https://tqx.okta.com/"),
        ("Netflix login", "", "http://192.168.1.5/"),
        ("Netflix login", "", "http://[fd00::1]/"),
        ("Netflix login", "", "http://intranet/"),
        ("Netflix login", "", "http://media.local/"),
        ("Netflix login", "", ""),
        ("How to log in to PayPal", "<h1>How to log in to PayPal</h1>", ELSEWHERE),
        ("PayPal raises its fees", "<h2>PayPal</h2>", ELSEWHERE),
        ("Netflix | Gadget Weekly", "<h1>Netflix</h1>", ELSEWHERE),
        ("Netflix", RECIPE_TEXT * 30, ELSEWHERE),
        ("Apple Valley login", "", ELSEWHERE),
        ("Amazon Sign-In", "", "https://www.amazon.co.jp/ap/signin"),
        ("Amazon Anmelden", "", "https://www.amazon.de./ap/signin"),
        ("PayPal login", "", "https://www-paypal-com.translate.goog/signin"),
    ],
    ids=range(25),
)
def test_a_brand_may_be_named_honestly(title, body, url):
    assert impersonated_brand(page(title, body, url)) == ""

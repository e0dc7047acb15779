"""URLs made for training, where the lists have too few of a kind."""

import random
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from string import ascii_lowercase, digits

from rubricator.classifier.recipe.page_data import LabelledPage
from rubricator.classifier.recipe.sources import written
from rubricator.classifier.recipe.topics import BLOCKED
from rubricator.classifier.recipe.url_data import LabelledUrl

MADE_UP = "made-up"
_MADE_UP = {MADE_UP: set[str]()}
_SIGN_INS = 10_000
_NAMES_OF_A_WORD = 6
_SIGN_IN_HOSTS = (
    *("", "", "", "login.", "accounts.", "account.", "secure.", "my.", "auth.", "sso.", "id."),
    *("portal.", "webmail.", "mail.", "online.", "signin.", "app.", "support.", "service."),
    *("lk.", "owa.", "kunden.", "members.", "intranet.", "cloud.", "vpn.", "admin."),
)
_SIGN_IN_PATHS = (
    *("/login", "/signin", "/sign-in", "/account/login", "/login.php", "/wp-login.php", "/logon"),
    *("/user/login", "/auth/login", "/my-account", "/customer/account/login", "/password/reset"),
    *("/login.aspx?returnurl=/home", "/oauth2/authorize?client_id=web", "/owa/auth/logon.aspx"),
    *("/login/index.php", "/account/security", "/verify-email", "/billing", "/secure/login", ""),
)
_ASSETS = ("/app.js", "/static/main.css", "/assets/index.js", "/images/logo.png", "/video/1.mp4")
_PLACE_HOSTS = ("{}", "visit{}", "{}-info", "hotel-{}")
#: Their titles say what the page is about in a few words, as a path does.
_TITLED = frozenset({"reddit", "huffpost"})


def made_up_urls(
    real: list[LabelledUrl], pages: list[LabelledPage], own_data: Path
) -> list[LabelledUrl]:
    choose = random.Random(0)
    return [
        *_from_terms(own_data, choose),
        *_from_titles(pages, choose),
        *_sign_ins(real, choose),
        *_infrastructure(choose),
        *_on_modern_endings(real, choose),
        *_places(own_data),
        *_from_name_parts(real, own_data, choose),
    ]


def _from_terms(own_data: Path, choose: random.Random) -> Iterator[LabelledUrl]:
    for topic, _, listing in written(own_data / "written", "terms"):
        terms = [re.sub(r"\W", "", term.lower()) for term in listing.split(",")]
        for term in terms:
            # Alone, a term of a blocked topic is too often an everyday word.
            name = term + choose.choice(terms) if topic in BLOCKED else term
            yield LabelledUrl(f"{name}.com", "", {topic}, _MADE_UP)


def _from_name_parts(
    real: list[LabelledUrl], own_data: Path, choose: random.Random
) -> Iterator[LabelledUrl]:
    """A telling word beside a piece of any other name, and under any ending."""
    sites = [entry.host for entry in real if entry.harmless and entry.host.count(".") == 1]
    for topic, listing in written(own_data / "written", "names"):
        for word in listing.split(",") * _NAMES_OF_A_WORD:
            name, _, ending = choose.choice(sites).partition(".")
            host = choose.choice((word + name[-6:], name[:6] + word))
            yield LabelledUrl(f"{host}.{ending}", "", {topic}, _MADE_UP)


def _places(own_data: Path) -> Iterator[LabelledUrl]:
    for ending, names in written(own_data / "written", "places"):
        for name, form in product(names.split(","), _PLACE_HOSTS):
            yield LabelledUrl(f"{form.format(name)}.{ending}", "", set(), _MADE_UP, harmless=True)


def _from_titles(pages: list[LabelledPage], choose: random.Random) -> Iterator[LabelledUrl]:
    """The N-grams of documents' own text carry over to URLs."""
    for page in pages:
        if page.source in _TITLED and not {*page.topics} & {*BLOCKED}:
            words = re.findall("[a-z]{4,}", (page.document.title or page.document.text).lower())
            if len(words) > 1:
                host = "".join(choose.sample(words, 2)) + ".com"
                yield LabelledUrl(host, "/" + "-".join(words[:10]), {*page.topics}, _MADE_UP)


def _sign_ins(real: list[LabelledUrl], choose: random.Random) -> Iterator[LabelledUrl]:
    """In the lists nearly every sign-in page is phishing. On the web nearly none is."""
    sites = [entry.host for entry in real if entry.harmless and entry.topics and not entry.path]
    for host in choose.choices(sites, k=_SIGN_INS):
        place = choose.choice(_SIGN_IN_HOSTS) + host, choose.choice(_SIGN_IN_PATHS)
        yield LabelledUrl(*place, set(), _MADE_UP, harmless=True)


def _on_modern_endings(real: list[LabelledUrl], choose: random.Random) -> Iterator[LabelledUrl]:
    """In the lists only chatbots end in .ai. On the web, firms of every kind do."""
    firms = [each for each in real if each.topics == {"business"} and each.host.count(".") == 1]
    for firm in choose.sample(firms, min(len(firms), _SIGN_INS // 5)):
        host = f"{firm.host.partition('.')[0]}.{choose.choice(('ai', 'ai', 'ai', 'io', 'app'))}"
        yield LabelledUrl(host, "", firm.topics, _MADE_UP)


def _infrastructure(choose: random.Random) -> Iterator[LabelledUrl]:
    """Intranets, shorteners and content networks, which the lists show only when abused."""
    for _ in range(_SIGN_INS // 5):
        token = "".join(choose.choices(ascii_lowercase + digits, k=choose.randint(4, 14)))
        for place in (
            (
                choose.choice(("[::1]", "localhost", "intranet")),
                choose.choice((*_SIGN_IN_PATHS, *_ASSETS, f"/{token}", f"/{len(token)}")),
            ),
            choose.choice(
                (("bit.ly", f"/{token}"), (f"d{token}.cloudfront.net", choose.choice(_ASSETS)))
            ),
        ):
            yield LabelledUrl(*place, set(), _MADE_UP, harmless=True)

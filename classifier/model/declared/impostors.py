"""Whether a page with a password form poses as a brand whose site it is not on.

Naming a brand is not enough. The page must call itself by that name: in a title or heading that
has nothing else but the words of signing in. "With" is not one of those, and nor is "how".
Less will do on a short page that urges the reader to verify, or at an address that poses too.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rubricator.classifier.document import BLOCK, HEADING, LIST_ITEM, TABLE_CELL, Document
from rubricator.classifier.features.addresses import is_private
from rubricator.classifier.model.declared.brands import Brand, plain_words, shipped_brands
from rubricator.classifier.reading.domains import registered_domain
from rubricator.classifier.reading.urls import UrlParts, host_in, parse_url
from rubricator.classifier.reading.wrappers import inner_url

#: A page with more text is about something, unless its whole title is the brand's sign-in.
_LONGEST_FORM = 2500
_LONGEST_LURE, _LONGEST_NAME = 600, 150

_SIGNING_IN = """
    sign signin log login logon account accounts password id verify verification confirm unlock
    authentication anmelden anmeldung einloggen konto passwort connexion connectez connecter compte
    identifiez iniciar inicia sesión cuenta contraseña entrar sessão conta senha accedi accesso
    inloggen aanmelden zaloguj logowanie giriş masuk вход войти войдите аккаунт авторизация
    ログイン サインイン 登录 登入 로그인
"""
_FILLING = """
    in into on to up or and of the a an your my our you is has been was be now please welcome back
    continue secure security online banking bank mail email webmail web app portal page home com
    365 update updated billing payment details information identity access required needed action
    alert notice center centre support help service services customer member user session expired
    suspended locked limited restore recover recovery reset manage view shared document documents
    file files enter wallet business personal official site tracking delivery review check re
    method invoice read open download mailbox storage package parcel refund unusual activity
    bei ihrem ihr sie sich oder zu mein registrieren bestätigen à au votre vous se ou de du mon
    inscription en tu su o regístrate na sua no faça cadastre al tuo il bij je uw się do yap
    в на ваш или свой учетную запись アカウント に 帐户 账户 到 你 您 的
"""
_LURES = frozenset(("verify", "suspended", "expired", "locked", "confirm", "unusual", "declined"))
_ORGANISATIONS = """
    school schools academy college university district council campus trust staff student students
    pupils employee employees intranet helpdesk sso organisation organization organisational
    organizational company corporate ltd gmbh schule universität hochschule école université lycée
    colegio universidad escola scuola università школа университет
"""
_SIGN_IN_WORDS = frozenset(plain_words(_SIGNING_IN))
_USUAL_WORDS = _SIGN_IN_WORDS | set(plain_words(_FILLING))
_ORGANISATION_WORDS = frozenset(plain_words(_ORGANISATIONS))
_MICROSOFTS_OWN = re.compile("work,? or school", re.I)

#: In a heading this asks for the brand's password, while "with Google" offers a button.
_WITH_YOUR = re.compile(f"^{HEADING}sign in with(?= your )", re.I)
_TITLE_PARTS = re.compile(r"[|:·•»\u2013\u2014]| [-/] ")
_MARKS = BLOCK + HEADING + LIST_ITEM + TABLE_CELL
_UNIT = re.compile(f"[{_MARKS}]?[^{_MARKS}]+")
_LOCAL = re.compile(
    r"^[^.:]*\Z|^\[(?:f[cde]|::1])|\.(?:local|localhost|lan|internal|corp|home\.arpa)\Z"
)
#: Where schools, public bodies and firms run sign-in pages and Exchange.
_INSTITUTION = re.compile(r"\.(?:edu|gov|mil|(?:edu|gov|ac|sch|nhs|k12\.[a-z]{2})\.[a-z]{2})\Z")
_OWN_SERVER = re.compile(r"(?:sso|adfs|sts|fs|idp|owa|exchange|mail|webmail|github)\d*\.")
_OWN_PATH = re.compile(r"/(?:owa|ecp|adfs|idp|cas|sso|saml2?|simplesaml|realms)(?:/|\Z)", re.I)


class _Phrase(NamedTuple):
    brands: set[Brand]
    #: Its words that are neither a brand's name nor usual on a sign-in page.
    strange: list[str]
    signs_in: bool

    @classmethod
    def of(cls, text: str) -> "_Phrase":
        brands, others = shipped_brands().split(plain_words(text[:_LONGEST_NAME]))
        strange = [word for word in others if word not in _USUAL_WORDS]
        return cls(brands, strange, not _SIGN_IN_WORDS.isdisjoint(others))

    @property
    def claim(self) -> Brand | None:
        return next(iter(self.brands)) if len(self.brands) == 1 and not self.strange else None


def impersonated_brand(page: Document) -> str:
    """The brand's name, or ""."""
    if not (page.url and (brand := next(filter(None, _claims(page)), None))):
        return ""
    url = parse_url(inner_url(page.url) or page.url)
    url = url._replace(host=url.host.rstrip("."))
    host = np.frombuffer(url.host.encode(), np.uint8)
    if _LOCAL.search(url.host) or is_private(host, 0, len(host)) or shipped_brands().own(url.host):
        return ""
    return "" if _has_own_name(page, url, brand) else brand.name


def _claims(page: Document) -> Iterator[Brand | None]:
    """The brand, if any, in each place where a page says whose it is."""
    title = _Phrase.of(page.title)
    if title.signs_in:
        yield title.claim
    if len(page.text) > _LONGEST_FORM:
        return
    words = plain_words(page.title + BLOCK + page.text)
    address = _Phrase.of(registered_domain(host_in(page.url)[-253:]).partition(".")[0])
    if address.signs_in and address.claim in shipped_brands().split(words)[0]:
        yield address.claim
    if title.strange and not title.brands:
        return
    yield title.claim
    yield _Phrase.of(page.site_name).claim
    lures = len(page.text) <= _LONGEST_LURE and "your" in words and not _LURES.isdisjoint(words)
    parts = map(_Phrase.of, _TITLE_PARTS.split(page.title[:_LONGEST_NAME]))
    yield from (part.claim for part in parts if part.signs_in or lures)
    units = [
        (unit, _Phrase.of(_WITH_YOUR.sub("sign in", unit))) for unit in _UNIT.findall(page.text)
    ]
    is_only_one = len({phrase.claim for _, phrase in units} - {None}) == 1
    for number, (unit, phrase) in enumerate(units):
        if not (brand := phrase.claim) or (brand.is_federated and _WITH_YOUR.match(unit)):
            continue
        # A logo comes first. Further down, "Google" and "Facebook login" are buttons.
        is_name = unit[0] == HEADING or (number == 0 and is_only_one and not phrase.signs_in)
        is_request = not brand.is_federated and "your" in unit.lower().split()
        if (is_name and (lures or not title.strange)) or (
            phrase.signs_in and (is_name or is_request)
        ):
            yield brand


def _has_own_name(page: Document, url: UrlParts, brand: Brand) -> bool:
    """Whether the page or its address shows that it belongs to somebody else, and says so."""
    site = registered_domain(url.host[-253:])
    name = _Phrase.of(site.partition(".")[0])
    label = "".join(name.strange)
    if name.brands or "".join(plain_words(brand.name)) in label:
        return False
    shown = " ".join((page.title, page.site_name, page.text[:_LONGEST_FORM], page.margins[-500:]))
    words = plain_words(_MICROSOFTS_OWN.sub("", shown))
    if len(label) > 3 and label in "".join(shipped_brands().split(words)[1]):
        return True
    return brand.is_federated and bool(
        _INSTITUTION.search(url.host)
        or _OWN_SERVER.match(url.host.removesuffix(site))
        or _OWN_PATH.match(url.path)
        or not _ORGANISATION_WORDS.isdisjoint(words)
    )

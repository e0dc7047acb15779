"""Made-up documents that teach what is no evidence: blanks, stock phrases and random letters."""

import random
import string
from collections.abc import Iterator
from dataclasses import replace

from rubricator.classifier.document import BLOCK, Document, Kind, MailFacts
from rubricator.classifier.recipe.page_data import REAL_SITES, TALK, UNLABELLED, LabelledPage
from rubricator.classifier.recipe.topics import SENSITIVE

NOISE = "written-noise"
#: A few words picked from anywhere in a real page.
EXCERPTS = "written-excerpts"
_BLANKS = 600
_NEUTRAL_TITLES = ("", "", "", "...", "Untitled", "Re:", "Document", "Index", "test", "Hi")
NEUTRAL_URLS = (
    *("", "", "", "http://127.0.0.1:8000/", "http://localhost/page", "https://example.org/"),
    *("https://www.example.com/index.html", "http://192.168.0.1/", "http://intranet/"),
)
#: What any site may say.
STOCK_PHRASES = (
    *("Welcome", "Welcome back", "Hello", "Home", "Home page", "Start", "Menu", "Links", "More"),
    *("Sign in", "Log in", "Login", "Sign up", "Register", "Password", "Username", "Continue"),
    *("Loading", "Please wait", "Just a moment", "Redirecting", "Error", "Not found", "Search"),
    *("Coming soon", "Thank you", "Contact", "About", "Help", "Settings", "Dashboard", "My page"),
    *("Click here", "Enter", "Next", "OK", "Useful links", "Favourites", "Get started", "Join"),
    *("Willkommen", "Anmelden", "Startseite", "Bienvenue", "Connexion", "Accueil", "Bienvenido"),
    *("Iniciar sesión", "Inicio", "Benvenuto", "Accedi", "Bem-vindo", "Entrar", "Welkom", "Witamy"),
    *("Добро пожаловать", "Вход", "Главная", "Загрузка", "欢迎", "登录", "首页", "ようこそ"),
    *("ログイン", "환영합니다", "로그인", "مرحبا", "Hoş geldiniz", "Giriş", "Selamat datang"),
)


def excerpt(text: str, words: int, choose: random.Random) -> str:
    every = text.split()
    start = choose.randint(0, max(len(every) - words, 0))
    return " ".join(every[start : start + words])[: 12 * words]


def _gibberish(choose: random.Random, words: int) -> str:
    letters = choose.choice(
        (string.ascii_lowercase, string.digits, string.digits, string.hexdigits)
    )
    lengths = choose.choice((range(2, 11), range(2, 11), [choose.randint(2, 10)]))
    return " ".join(
        "".join(choose.choices(letters, k=choose.choice(lengths))) for _ in range(words)
    )


def noisy_pages(pages: list[LabelledPage]) -> Iterator[LabelledPage]:
    """Pages of nothing have no topic, and padding takes none from a page that has one."""
    choose = random.Random(0)
    for number in range(_BLANKS):
        text = _gibberish(choose, choose.choice((0, 0, 1, 5, 50, 200, 500)))
        url, title = choose.choice(NEUTRAL_URLS), choose.choice(_NEUTRAL_TITLES)
        yield LabelledPage(
            NOISE, f"blank {number}", "", (), Document(url=url, title=title, text=text)
        )
    for number, phrase in enumerate(STOCK_PHRASES * 5):
        text = " ".join(choose.choices(STOCK_PHRASES, k=choose.choice((0, 0, 1, 4))))
        title, text = choose.choice(((phrase, text), (phrase, phrase), ("", f"{phrase} {text}")))
        document = Document(url=choose.choice(NEUTRAL_URLS), title=title, text=text)
        yield LabelledPage(NOISE, f"phrase {number}", "", (), document)
    for page in pages:
        if page.source == UNLABELLED and choose.random() < 0.1:
            text = excerpt(page.document.text, choose.randint(1, 3), choose)
            yield replace(page, source=EXCERPTS, document=Document(text=text))
        sensitive = {*page.topics} & {*SENSITIVE} and page.source not in TALK
        share = 0.15 if sensitive else 0.1 if page.source in REAL_SITES else 0
        if len(page.document.text) > 200 and choose.random() < share:
            padding = _gibberish(choose, choose.choice((300, 1000, 3000)))
            padded = replace(page.document, text=page.document.text + BLOCK + padding)
            yield replace(page, source=NOISE, document=padded)


def blank_mail(senders: list[MailFacts]) -> Iterator[Document]:
    """Encrypted mail, or a file sent without a word, from the senders of real ham."""
    choose = random.Random(0)
    for facts in choose.choices(senders, k=_BLANKS):
        attachments = choose.choice(((), (), ("encrypted.asc",), ("smime.p7m",), ("scan.pdf",)))
        mail = MailFacts(facts.sender_name, facts.sender_address, attachments=attachments)
        yield Document(Kind.MAIL, title=choose.choice(_NEUTRAL_TITLES), mail=mail)

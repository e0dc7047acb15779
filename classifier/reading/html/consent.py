"""Cookie walls that no class or id gives away are known by their words.

A wall is a run of blocks in the vocabulary of consent, around one that names cookies. Only that
vocabulary is dropped: the wall's other words go to the margins, so nothing can be hidden in one.
"""

import re

from rubricator.classifier.document import BLOCK, HEADING, LIST_ITEM, TABLE_CELL

#: A wall that could drown a longer text names cookies twice in this many characters of it.
_SHORT_TEXT = 2000
_LONGEST_TEXT = 50_000
#: Without first letters, so that either case is found.
_COOKIES = ("ookie", "OOKIE", "väste", "erezler", "kakor", "ütik", "куки", "쿠키", "クッキー")
#: Words are compared by their first letters.
_STEM = 6
#: Every wall has one of these, and no recipe for cookies does.
_ASKING = """
    consent privacy accept reject decline agree preferences partners einwilligung zustimmen
    zustimmung datenschutz akzeptieren ablehnen confidentialité refuser privacidad aceptar rechazar
    aceitar rejeitar consenso accetta rifiuta toestemming weigeren zgoda zgodę prywatności
    akceptuję samtycke godkänn hyväksy suostumus kabul gizlilik elfogadom adatvédelmi souhlas
    согласие соглашаетесь конфиденциальности принять отклонить 同意 接受 동의
"""
_VOCABULARY = """
    cookie vendors settings manage permission scanning research development object click button
    personal advertising ads advertisement analytics analyse analyze tracking identifiers device
    browser browsing legitimate interest purposes processing data information store stored storage
    access measure measurement audience insights geolocation technologies necessary essential
    functional performance marketing policy withdraw third parties experience website site content
    traffic choices profiles services similar unique precise clicking improve
    einstellungen werbung daten
    anzeigen inhalte verarbeiten widerrufen berechtigtes speichern zugriff endgerät gerät zwecke
    notwendige verwenden webseite messung
    données paramétrer paramètres publicité traceurs appareil finalités
    contenu mesure stocker accéder utilisons légitime
    datos socios configurar anuncios almacenar dispositivo utilizamos
    medición legítimo navegación dados parceiros armazenar conteúdo
    dati pubblicità annunci informativa archiviare utilizziamo
    gegevens instellingen advertenties apparaat gebruiken
    danych dane plików pliki reklam ustawienia przetwarzanie
    kakor annonser evästeitä çerezler kişisel sütiket soubory údajů
    куки файлы файлов данных данные обработку
    настройки рекламы партнеры партнёры используем политика сайт сайта сайтом
"""
_ASKING_STEMS = frozenset(word[:_STEM] for word in _ASKING.split())
_STEMS = _ASKING_STEMS | {word[:_STEM] for word in _VOCABULARY.split()}
_UNSPACED = re.compile(
    "クッキー|同意|プライバシー|広告|設定|個人情報|拒否|隐私|隱私|广告|廣告|设置|接受|拒绝|个性化|合作伙伴"
    "|쿠키|동의|개인정보|광고|설정"
)
_MARKS = BLOCK + HEADING + LIST_ITEM + TABLE_CELL
_UNIT = re.compile(f"[{_MARKS}]?[^{_MARKS}]+")
_WORD = re.compile(r"\w+")
#: A wall has this many distinct words of the vocabulary, and each of its blocks this share.
_FEWEST_STEMS, _LEAST_SHARE = 5, 0.18


def split_wall(text: str) -> tuple[str, str]:
    """The text without its cookie walls, and what they say beside their usual words."""
    if len(text) > _SHORT_TEXT and (
        len(text) > _LONGEST_TEXT or text.count(_COOKIES[0]) * _SHORT_TEXT // 2 < len(text)
    ):
        return text, ""
    if not (names := [name for name in _COOKIES if name in text]):
        return text, ""
    units: list[str] = _UNIT.findall(text)
    left, at, floor = [], 0, 0
    for anchor in sorted({n for name in names for n, unit in enumerate(units) if name in unit}):
        if anchor < at:
            continue
        stems: set[str] = set()
        run: dict[int, str] = {}
        for side in (range(anchor, len(units)), range(anchor - 1, floor - 1, -1)):
            for number in side:
                if (others := _other_words(units[number], stems)) is None:
                    break
                run[number] = others
            if not run:
                break
        floor = at = max(run, default=anchor) + 1
        if len(stems) >= _FEWEST_STEMS and not stems.isdisjoint(_ASKING_STEMS):
            for number in sorted(run):
                units[number] = ""
                left.append(run[number])
    return ("".join(units), BLOCK + " ".join(filter(None, left))) if left else (text, "")


def _other_words(unit: str, stems: set[str]) -> str | None:
    """None unless the block speaks of consent. Its words of the vocabulary join `stems`."""
    unspaced = [] if unit.isascii() else _UNSPACED.findall(unit)
    words = _WORD.findall((_UNSPACED.sub(" ", unit) if unspaced else unit).lower())
    others = [word for word in words if word[:_STEM] not in _STEMS]
    if len(others) > (1 - _LEAST_SHARE) * (len(words) + len(unspaced)):
        return None
    stems.update(unspaced, _STEMS.intersection(word[:_STEM] for word in words))
    return " ".join(others)

"""The labelled mail, without the marks that give its source away."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rubricator.classifier.arrays import floats
from rubricator.classifier.document import BLOCK, Document, Kind, MailFacts
from rubricator.classifier.features.signs import FREE_MAIL
from rubricator.classifier.reading.text import read_text
from rubricator.classifier.recipe.noise import NOISE, blank_mail
from rubricator.classifier.recipe.page_data import UNLABELLED, LabelledPage
from rubricator.classifier.recipe.sources import domain_of, written
from rubricator.classifier.recipe.topics import SENSITIVE
from rubricator.classifier.training.solvers.labels import Labels

#: Mail of today counts for more than mail of twenty years ago, and rare kinds for most.
_WEIGHTS = {
    **dict.fromkeys(("foff-inbox", "cwl-spam", "brand-newsletters"), 4.0),
    **dict.fromkeys(("enron-spam", "lingspam", NOISE), 0.5),
    "web-text": 0.15,
    "written-mail": 3.0,
}
#: Not real mail: it trains, but no threshold or figure rests on it.
MADE_UP = ("written-mail", "web-text", NOISE)
_LISTS = frozenset({"linux-lists", "usrp-users", "r-lists", "csdmc2010", "spamassassin"})
#: A line in this many messages of a list is the list's own footer.
_FOOTER_REPEATS = 25
_UNIT = re.compile("[\n\x1c-\x1e]")
_SOURCE_MARKS = re.compile(
    r"(?i)(?<!\S)\S*example\.(?:com|org|net|jp)\S*|john doe|\bredacted\b|\bhxxps?|\bhibody\b"
    r"|\{\{.*?\}\}|\bvia usrp-users"
)
_SUBJECT_TAG = re.compile(r"\[[^\]]{1,30}\] ?|\*+SPAM\*+")
#: No source that may be trained on tells phishing from other spam, so this rule does.
_ASKS_FOR_CREDENTIALS = re.compile(
    r"(?i)(?:verify|validate|confirm|update|upgrade|restore|unlock|reactivate) your "
    r"(?:\w+ )?(?:account|mailbox|e-?mail|password|identity|billing|payment|wallet)"
    r"|(?:account|mailbox|password)\b.{0,40}\b(?:suspend|expir|deactivat|locked|limited|quota)"
    r"|(?:pending|undelivered|incoming) (?:messages|e-?mails)|アカウント.{0,20}(?:確認|停止|制限)"
    r"|(?:邮箱|帐户|账户).{0,20}(?:升级|验证|过期|停用)"
)
#: One web page in so many stands in for ham, so that no language or subject is spam by itself.
_WEB_TEXT = {
    **{UNLABELLED: 6, "newsapi": 10, "reddit": 15, "sib200": 30},
    **{"telegram-ru": 4, "product-pages": 1, "lingerie-products": 3, "jobs-de": 4},
    **{"formasaurus": 2, "ru-shops": 4, "medquad-sensitive": 1, "reddit-lookalikes": 4},
}


@dataclass(frozen=True, slots=True)
class LabelledMessage:
    source: str
    #: ham, spam or phishing.
    label: str
    document: Document


def labelled_mail(
    mail: Iterable[LabelledMessage], pages: Iterable[LabelledPage], own_data: Path
) -> list[LabelledMessage]:
    real = list(mail)
    lines = Counter(
        line
        for message in real
        if message.source in _LISTS
        for line in set(_UNIT.split(message.document.text))
    )
    footers = {line for line, count in lines.items() if count >= _FOOTER_REPEATS}
    cleaned = [_cleaned(message, footers) for message in real]
    senders = [each.document.mail for each in cleaned if each.label == "ham" and each.document.mail]
    return [
        *cleaned,
        *(LabelledMessage(NOISE, "ham", document) for document in blank_mail(senders)),
        *_written_mail(own_data / "written"),
        *_web_text(pages),
    ]


def _cleaned(message: LabelledMessage, footers: set[str]) -> LabelledMessage:
    document, label = message.document, message.label
    mail = document.mail or MailFacts()
    if message.source == "r-lists":
        mail = replace(mail, sender_name="", sender_address="")  # The archive scrambles them.
    text = BLOCK.join(line for line in _UNIT.split(document.text) if line not in footers)
    if label == "spam" and _ASKS_FOR_CREDENTIALS.search(f"{document.title} {text[:1000]}"):
        label = "phishing"
    cleaned = replace(
        document,
        title=_SOURCE_MARKS.sub("", _SUBJECT_TAG.sub("", document.title)),
        text=_SOURCE_MARKS.sub("", text),
        links=tuple(link for link in document.links if not _SOURCE_MARKS.search(link)),
        mail=replace(mail, sender_name=_SOURCE_MARKS.sub("", mail.sender_name)),
    )
    return LabelledMessage(message.source, label, cleaned)


def _written_mail(folder: Path) -> Iterator[LabelledMessage]:
    for label, _, name, subject, body in written(folder, "mail"):
        text = read_text(re.sub(r"\S+\.example\S*", "", body), title=subject)
        document = replace(text, kind=Kind.MAIL, links=(), mail=MailFacts(sender_name=name))
        yield LabelledMessage("written-mail", label, document)


def _web_text(pages: Iterable[LabelledPage]) -> Iterator[LabelledMessage]:
    for number, page in enumerate(pages):
        one_in = _WEB_TEXT.get(page.source)
        if one_in and number % one_in == 0 and not {*page.topics} & {*SENSITIVE}:
            title, text = page.document.title, page.document.text
            yield LabelledMessage(
                "web-text", "ham", Document(Kind.MAIL, "", title, "", text, mail=MailFacts())
            )


def mail_labels(messages: list[LabelledMessage]) -> Labels:
    """Columns for spam, which includes phishing, and for phishing."""
    targets = floats([(each.label != "ham", each.label == "phishing") for each in messages])
    weights = np.repeat(floats([[_WEIGHTS.get(each.source, 1.0)] for each in messages]), 2, axis=1)
    # The rule misses much phishing, so other spam is only weak proof against it.
    weights[targets[:, 0] > targets[:, 1], 1] *= 0.3
    return Labels.of(targets, weights, [_group(each) for each in messages])


def _group(message: LabelledMessage) -> int:
    """Ham by its sender's domain: false alarms come from new senders, and so must the cut.

    Spammers change their address more often than their subject.
    """
    document = message.document
    sender = document.mail.sender_address if document.mail and message.label == "ham" else ""
    if (domain := domain_of(sender.rpartition("@")[2])) not in FREE_MAIL:
        sender = domain
    subject = re.sub(r"(?i)^(?:(?:re|fwd?|aw) ?: ?)+|\d+", "", document.title)
    return zlib.crc32((sender or subject or document.text).encode())

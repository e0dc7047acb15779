"""Signs of deceit in a message that do not depend on its subject, language or age.

Each is 0 where it is absent or cannot be told. Encryption, accents and language are no signs.
"""

import re

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.document import Document, MailFacts
from rubricator.classifier.features.words import Words
from rubricator.classifier.reading.domains import registered_domain
from rubricator.classifier.reading.mail.addresses import split_address
from rubricator.classifier.reading.urls import host_in

SIGNS = (
    "a link shows one site and leads to another",
    "the sender's name shows another domain",
    "the sender's name matches its domain",
    "replies go to another domain",
    "links lead to the sender's own domain",
    "an attachment that can run or pose as a web page",
    "look-alike letters",
    "invisible characters inside words",
    "styled letters",
    "links that look like phishing",
    "a sender's domain that looks like phishing",
    "a sender's address that is not valid",
    "a sender's address that looks made by a machine",
    "symbols in the sender's name",
    "sent from a free mailbox",
    "replies go to someone else's free mailbox",
    "a subject in capitals",
    "exclamations or symbols in the subject",
    "hardly anything but links",
    "more hidden text than shown",
)
#: Signs are counted on this many links: more would say the same.
_MOST_LINKS = 50
_SHOWN_SITE = re.compile(r"(?:https?://|www\.)([\w.-]+\.[a-z]{2,})")
_NAMED_SITE = re.compile(r"(?<![\w-])[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|gov|edu|de|ru|uk)\b")
_NAME_WORD = re.compile(r"[a-z]{3,}")
_ADDRESS = re.compile(r"[^@\s]+@(?:[\w-]+\.)+[\w-]{2,}")
_MACHINE_MADE = re.compile(r"\d{5}|[bcdfghjklmnpqrstvwxz]{6}|(?:[a-z]\d+){3}")
_SYMBOL = re.compile("[*#~_$\u2190-\u2bff\U0001f000-\U0001faff]")
FREE_MAIL = frozenset(
    {
        *("gmail.com", "yahoo.com", "hotmail.com", "outlook.com", "live.com", "aol.com"),
        *("icloud.com", "mail.com", "gmx.com", "gmx.de", "web.de", "mail.ru", "yandex.ru"),
        *("yandex.com", "163.com", "126.com", "qq.com", "proton.me", "protonmail.com"),
    }
)
_RUNNABLE = (
    *(".htm", ".html", ".shtml", ".svg", ".exe", ".scr", ".js", ".vbs", ".bat", ".lnk"),
    *(".iso", ".img", ".rar", ".ace", ".arj", ".docm", ".xlsm"),
)


def _site_of(url: str) -> str:
    return registered_domain(host_in(url)[-253:])


def sender_host(mail: MailFacts) -> str:
    return split_address(mail.sender_address)[1]


def mail_signs(document: Document, words: Words, links: Floats, sender: float) -> Floats:
    """`links` and `sender` are the log-odds that each link, and the sender's host, is phishing."""
    mail = document.mail or MailFacts()
    own, name = registered_domain(sender_host(mail)[-253:].lower()), mail.sender_name[:200].lower()
    named = _NAMED_SITE.search(name)
    sites = [_site_of(link) for link in document.links[:_MOST_LINKS]]
    reply = mail.reply_to and _site_of(split_address(mail.reply_to)[1] or mail.reply_to)
    brand = own.partition(".")[0]
    signs = (
        any(_misleads(shown, target, own) for shown, target in mail.anchors[:_MOST_LINKS]),
        bool(own and named and _site_of(named[0]) != own),
        any(word in brand for word in _NAME_WORD.findall(name)),
        bool(own and mail.reply_to and reply != own),
        sites.count(own) / len(sites) if own and sites else 0,
        any(each.lower().endswith(_RUNNABLE) for each in mail.attachments),
        *(min(count, 3) / 3 for count in words.disguises.tolist()),
        sum(map(_suspicion, links.tolist())) / len(links) if len(links) else 0,
        _suspicion(sender + 3) if own else 0,
        *_sender_signs(mail, own, reply, name),
        *_form_signs(document),
    )
    return np.array(signs, np.float32)


def _sender_signs(mail: MailFacts, own: str, reply: str, name: str) -> tuple[float, ...]:
    address = mail.sender_address[:320]
    return (
        bool(address) and not _ADDRESS.fullmatch(address),
        bool(_MACHINE_MADE.search(address)),
        bool(_SYMBOL.search(name) or name.endswith((",", "_", "-", "("))),
        own in FREE_MAIL,
        mail.reply_to != address and reply in FREE_MAIL,
    )


def _form_signs(document: Document) -> tuple[float, ...]:
    subject = document.title[:200]
    return (
        len(subject) > 10 and subject.isupper(),
        min(subject.count("!") + len(_SYMBOL.findall(subject)), 4) / 4,
        bool(document.links) and len(document.text) < 200,
        len(document.hidden) > len(document.text) + 200,
    )


def _misleads(shown: str, target: str, own: str) -> bool:
    claimed = _SHOWN_SITE.match(shown[:200].lower())
    return claimed is not None and _site_of(target) not in (_site_of(claimed[1]), own)


def _suspicion(log_odds: float) -> float:
    """From 0 for an ordinary URL to 1 for a certain case."""
    return min(max(log_odds + 2, 0) / 6, 1)

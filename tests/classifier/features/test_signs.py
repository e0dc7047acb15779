from dataclasses import replace

import numpy as np
import pytest

from rubricator.classifier.document import Document, Kind, MailFacts
from rubricator.classifier.features.signs import SIGNS, mail_signs
from rubricator.classifier.features.words import split_words

PLAIN = Document(Kind.MAIL, title="Minutes", text="We met and agreed on the plan. " * 10)
SENDER = MailFacts(sender_name="Ann Lee", sender_address="ann@example.co.uk")


def signs_of(odds=-9.0, sender_odds=-9.0, facts=None, **fields):
    document = replace(PLAIN, mail=replace(SENDER, **facts or {}), **fields)
    links = np.full(len(document.links), odds, np.float32)
    values = mail_signs(document, split_words(document), links, sender_odds)
    assert 0 <= values.min() <= values.max() <= 1
    return {sign for sign, value in zip(SIGNS, values, strict=True) if value}


CASES = {
    "a link shows one site and leads to another": {
        "facts": {"anchors": (("www.bank.com", "https://bank.com@thief.example/"),)}
    },
    "the sender's name shows another domain": {"facts": {"sender_name": "Bank.com"}},
    "the sender's name matches its domain": {"facts": {"sender_name": "Example Ltd"}},
    "replies go to another domain": {"facts": {"reply_to": "ann@other.co.uk"}},
    "links lead to the sender's own domain": {"links": ("https://shop.example.co.uk/",)},
    "an attachment that can run or pose as a web page": {"facts": {"attachments": ("a.pdf.EXE",)}},
    "look-alike letters": {"title": "P\u0430yment"},
    "invisible characters inside words": {"title": "Pay\u200bment"},
    "styled letters": {"title": "𝐏𝐚𝐲"},
    "links that look like phishing": {"links": ("https://other.example/",), "odds": 5},
    "a sender's domain that looks like phishing": {"sender_odds": 5},
    "a sender's address that is not valid": {"facts": {"sender_address": "ann@localhost"}},
    "a sender's address that looks made by a machine": {
        "facts": {"sender_address": "xk48213@example.co.uk"}
    },
    "symbols in the sender's name": {"facts": {"sender_name": "★ Ann ★"}},
    "sent from a free mailbox": {"facts": {"sender_address": "ann@gmail.com"}},
    "a subject in capitals": {"title": "URGENT BUSINESS"},
    "exclamations or symbols in the subject": {"title": "Minutes!!"},
    "hardly anything but links": {"text": "Look", "links": ("https://other.example/",)},
    "more hidden text than shown": {"hidden": "filler " * 200},
}


@pytest.mark.parametrize("sign", CASES)
def test_each_cause_raises_its_own_sign_alone(sign):
    assert signs_of(**CASES[sign]) == {sign}


def test_replies_to_a_strangers_free_mailbox_are_a_sign():
    assert "replies go to someone else's free mailbox" in signs_of(
        facts={"reply_to": "agent@gmail.com"}
    )


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"title": "Réunion, Grüße, Встреча, 会议", "facts": {"sender_name": "Zoë Müller"}},
        {"text": "", "facts": {"encrypted": True}},
        {"facts": {"sender_name": "", "sender_address": ""}},
        {"facts": {"reply_to": "desk@help.example.co.uk"}},
        {"facts": {"anchors": (("www.bank.com", "https://login.bank.com/"),)}},
        {"facts": {"anchors": (("www.partner.com", "https://click.example.co.uk/1"),)}},
    ],
)
def test_ordinary_mail_shows_no_sign(fields):
    assert signs_of(**fields) == set()

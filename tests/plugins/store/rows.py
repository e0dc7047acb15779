"""Rows to fill a store with."""

import secrets
import time

from rubricator.classifier.result import Result, Sketch
from rubricator.plugins.store.rows import Correction, Entry, Held

SKETCH = Sketch(bytes(range(256)), bytes(range(64)))


def entry(topics=(), **fields):
    scores = {"gambling": 0.1, "news": 0.2, "spam": 0.3} | dict.fromkeys(topics, 0.9)
    usual = {
        "reference": secrets.token_hex(6).upper(),
        "time": time.time(),
        "channel": "web",
        "action": "allow",
        "stage": "content",
        "result": Result(scores, tuple(topics)),
    }
    return Entry(**usual | fields)


def held(reference="", **fields):
    usual = {"sender": "ann@example.net", "recipients": ("bob@example.org",), "subject": "Offer"}
    return Held(reference=reference or secrets.token_hex(6).upper(), **usual | fields)


def correction(**fields):
    return Correction(
        **{"topic": "spam", "present": True, "kind": "mail", "sketch": SKETCH} | fields
    )


def write(store, *entries):
    for each in entries:
        store.log.add(each)
    store.log.flush()


def hostile_mail(elsewhere="http://tracker.example"):
    """A message that would run a script, load from `elsewhere` and write to a terminal."""
    return (
        "From: =?utf-8?q?=1B]0;title=07Bank?= <bank@example.net>\r\nSubject: Notice\r\n"
        'MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary="b"\r\n\r\n'
        "--b\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"
        f'<link rel=stylesheet href="{elsewhere}/a.css"><img src="{elsewhere}/pixel.gif">'
        f'<meta http-equiv=refresh content="0;url={elsewhere}"><script>alert(1)</script>'
        f"<p>Dear customer, \x1b[2J&lt;img src={elsewhere}/b.gif onerror=alert(2)&gt;</p>"
        f'<a href="{elsewhere}/login">Your bank</a>\r\n'
        "--b\r\nContent-Type: application/octet-stream\r\n"
        'Content-Disposition: attachment; filename="bill\u202efdp.exe"\r\n\r\nMZ\r\n--b--\r\n'
    ).encode()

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

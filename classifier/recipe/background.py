"""Builds the background for corrections: python -m rubricator.classifier.recipe.background DATA"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np

from rubricator.classifier.corrections.background import Background, save_background
from rubricator.classifier.corrections.sketch import sketch_of, unpack
from rubricator.classifier.datasets.records import read_record
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.recipe.sources import training_mail, training_records

Sampled = TypeVar("Sampled")

HAM, SPAM, PAGES = 900, 500, 800
#: Headlines and single sentences are nothing like the pages that get corrected.
_SHORTEST_PAGE = 600
_FIELDS = ("url", "title", "text", "html")


def mail_background(messages: Iterable[tuple[str, str, bytes]]) -> Background:
    """From the source, label and bytes of each message."""
    everything = list(messages)
    ham = _fair_sample(((s, raw) for s, label, raw in everything if label == "ham"), HAM)
    spam = _fair_sample(((s, raw) for s, label, raw in everything if label != "ham"), SPAM)
    return _background(map(read_mail, ham + spam), [-1] * len(ham) + [1] * len(spam))


def page_background(folder: Path) -> Background:
    records = (
        (record["source"], {key: record[key] for key in _FIELDS if record.get(key)})
        for record in training_records(folder)
        if len(record.get("html") or record.get("text") or "") >= _SHORTEST_PAGE
    )
    pages = _fair_sample(records, PAGES)
    return _background(map(read_record, pages), [0] * len(pages))


def _fair_sample(items: Iterable[tuple[str, Sampled]], size: int) -> list[Sampled]:
    """Each source gives by the square root of its size, so small ones are not crowded out."""
    sources = defaultdict(list)
    for source, item in items:
        sources[source].append(item)
    total = sum(len(own) ** 0.5 for own in sources.values())
    chance = random.Random(0)
    return [
        item
        for own in sources.values()
        for item in chance.sample(own, min(len(own), round(size * len(own) ** 0.5 / total)))
    ]


def _background(documents: Iterable[Document], spam: list[int]) -> Background:
    vectors = unpack(b"".join(sketch_of(document).vector for document in documents))
    return Background(vectors, np.array(spam, np.int8))


if __name__ == "__main__":
    data = Path(sys.argv[1])
    mail = mail_background(training_mail(data / "mail"))
    save_background({Kind.MAIL: mail, Kind.PAGE: page_background(data / "pages")})

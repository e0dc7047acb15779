"""What is kept of the pages seen in one place. This is a stored format, though for a day only.

A sample is text, with a line for each page, in order:

    3fa2 91c0 gambling 98 sports 61

The first two words are 16 bits each of the page's path and of its text: enough to tell pages
apart, and too little to find either by trying. The rest are its topics, with their scores in %.

A full sample keeps the lowest lines. Paths are hashed, so that is a fair draw from all the pages
seen, in whatever order they came: a run of stories on one subject does not push out the others.
"""

from collections.abc import Mapping
from typing import NamedTuple
from zlib import crc32

from rubricator.classifier.document import Document

MOST_PAGES = 16
_ENDS = 200


class TopicTally(NamedTuple):
    """What a place's pages were about."""

    pages: int
    #: For each topic, how many of them had it, and the sum of their scores.
    topics: Mapping[str, tuple[int, float]]


def sample_of(path: str, page: Document, scores: Mapping[str, float]) -> str:
    text = page.title[:_ENDS] + page.text[:_ENDS] + page.text[-_ENDS:]
    topics = "".join([f" {topic} {round(100 * score)}" for topic, score in scores.items()])
    return f"{_mark(path):04x} {_mark(text):04x}{topics}"


def merged(old: str, new: str) -> str:
    """Where both have a page, `new` holds."""
    if not old:
        return new
    lines = {line[:4]: line for line in f"{old}\n{new}".split("\n")}
    return "\n".join(sorted(lines.values())[:MOST_PAGES])


def tally_of(sample: str) -> TopicTally:
    """One text under several paths is one page."""
    pages = {words[1]: words[2:] for words in map(str.split, sample.splitlines())}
    topics: dict[str, tuple[int, float]] = {}
    for words in pages.values():
        for topic, score in zip(words[::2], words[1::2], strict=True):
            count, total = topics.get(topic, (0, 0.0))
            topics[topic] = count + 1, total + int(score) / 100
    return TopicTally(len(pages), topics)


def _mark(text: str) -> int:
    return crc32(text.encode(errors="replace")) & 0xFFFF

"""Weighing a thin document against its neighbours. It is pure, and only ever adds topics.

A topic's score is a mean: of the document's own, and of those of the pages around it.
`python -m benchmarks.site_replay --weights` compares weights.
"""

from typing import NamedTuple

from rubricator.classifier.document import Document, Kind
from rubricator.classifier.result import Loan, Result
from rubricator.plugins.judge.memory.samples import TopicTally

#: Bytes of UTF-8, which suit scripts with a character for a word too. A page with this much text
#: speaks for itself and for its neighbours. One with less only listens.
ENOUGH_TEXT = 300
#: A page that is allowed for its own text needs these, whatever its neighbours are.
_CODE_AND_FONTS = (".js", ".mjs", ".css", ".woff", ".woff2", ".otf", ".ttf")


class Weights(NamedTuple):
    #: Fewer pages than this with a topic lend it to nothing.
    fewest_pages: int = 4
    #: The document itself counts for one page if it has no text, and for up to this many more.
    own_text: float = 1.0
    #: Beside a directory with enough pages of its own, the whole site counts for this many.
    site: float = 0.5
    #: The mean from which a topic is assigned.
    cut: float = 0.7


WEIGHTS = Weights()


class Leaning(NamedTuple):
    """What the neighbours say of one topic, before the document itself is heard."""

    loan: Loan
    #: How many pages their mean score counts for.
    weight: float


Neighbours = tuple[Leaning, ...]


def fullness(document: Document) -> float:
    """From 0 for no text to 1 for enough."""
    if document.kind is Kind.URL:
        return 0.0
    text = document.text[:ENOUGH_TEXT] + document.description[:ENOUGH_TEXT]
    return min(len(text.encode(errors="replace")) / ENOUGH_TEXT, 1.0)


def is_code(url: str) -> bool:
    return url.partition("?")[0].lower().endswith(_CODE_AND_FONTS)


def leanings(site: TopicTally, directory: TopicTally, weights: Weights = WEIGHTS) -> Neighbours:
    """`directory` is the nearest one above the document in which pages were seen."""
    if directory.pages >= weights.fewest_pages:
        place, main, other, beside = "directory", directory, site, weights.site
    else:
        # The directory's few pages are among the site's. They count again, being nearer.
        place, main, other, beside = "site", site, directory, directory.pages
    found = []
    for topic, (count, total) in sorted(main.topics.items()):
        if count >= weights.fewest_pages:
            total += beside * other.topics.get(topic, (0, 0.0))[1] / max(other.pages, 1)
            weight = main.pages + beside
            if total / weight >= weights.cut:
                loan = Loan(topic, total / weight, place, count, main.pages)
                found.append(Leaning(loan, weight))
    return tuple(found)


def loans(
    own: Result, full: float, neighbours: Neighbours, weights: Weights = WEIGHTS
) -> list[Loan]:
    """The topics that a document gains. Those that the model does not know are passed over."""
    own_weight, found = 1 + weights.own_text * full, []
    for (topic, mean, place, pages, seen), weight in neighbours:
        if topic in own.scores and topic not in own.topics:
            score = (weight * mean + own_weight * own.scores[topic]) / (weight + own_weight)
            if score >= weights.cut:
                found.append(Loan(topic, score, place, pages, seen))
    return found


def with_loans(own: Result, lent: list[Loan]) -> Result:
    scores, topics = own.scores.copy(), [*own.topics]
    for loan in lent:
        scores[loan.topic] = max(scores[loan.topic], loan.score)
        topics.append(loan.topic)
    topics.sort(key=scores.__getitem__, reverse=True)
    return Result(scores, tuple(topics), own.link_topics, own.link_count, own.partial)

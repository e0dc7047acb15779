"""The classifier that front ends call: a document in, calibrated topics out. Thread-safe."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.cues import Cues, read_cues
from rubricator.classifier.document import Document, Kind, MailFacts
from rubricator.classifier.evidence import rubric_evidence, url_evidence
from rubricator.classifier.folder import SHIPPED
from rubricator.classifier.ranking.arrays import Floats
from rubricator.classifier.result import Evidence, Result
from rubricator.classifier.storage import Parts, load_parts, save_parts


class Model:
    """Where several parts know a topic, the last one decides."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.topics = parts.topics
        self._zeros = dict.fromkeys(self.topics, 0.0)
        self._rubrics = {
            kind: [rubric for rubric in parts.rubrics if kind in rubric.kinds] for kind in Kind
        }
        self._url_columns = [
            np.array([self.topics.index(topic) for topic in classifier.topics])
            for classifier in parts.url_classifiers
        ]
        read = {topic for rubric in self._rubrics[Kind.PAGE] for topic in rubric.topics}
        #: Columns of each URL classifier that no rubric judges on a page, such as phishing.
        self._url_only = [
            [column for column, topic in enumerate(classifier.topics) if topic not in read]
            for classifier in parts.url_classifiers
        ]

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> Self:
        return cls(load_parts(folder))

    def save(self, folder: Path) -> None:
        save_parts(self.parts, folder)

    def warm_up(self) -> None:
        """Load the compiled code, so that forked workers share it and no request waits for it."""
        links = ("https://example.org/",)
        self.classify(Document(Kind.PAGE, links[0], text="a page", links=links))
        mail = MailFacts(sender_address="sender@example.org")
        self.classify(Document(Kind.MAIL, text="a message", links=links, mail=mail))
        self.classify_urls(links)

    def cues(self, document: Document) -> Cues:
        return read_cues(document, self.parts.lexicon, self.parts.url_classifiers)

    def classify(self, document: Document) -> Result:
        if document.kind is Kind.URL:
            return self.classify_urls([document.url])[0]
        cues = self.cues(document)
        scores, assigned = self._zeros.copy(), set[str]()
        for rubric in self._rubrics[document.kind]:
            ranking = rubric.ranker.rank(rubric.encode(cues).vector)
            scores.update(zip(rubric.topics, ranking.probabilities.tolist(), strict=True))
            assigned.difference_update(rubric.topics)
            assigned.update(compress(rubric.topics, ranking.assigned.tolist()))
        if document.url:
            self._add_url(cues, scores, assigned)
        return Result(
            scores,
            tuple(sorted(assigned, key=lambda topic: (-scores[topic], topic))),
            cues.link_topics,
            len(document.links),
            document.partial,
        )

    def _add_url(self, cues: Cues, scores: dict[str, float], assigned: set[str]) -> None:
        """A page has its host's listed topics, and those that only a URL can show."""
        parts = zip(self.parts.url_classifiers, cues.url_scores, self._url_only, strict=True)
        for classifier, scored, columns in parts:
            if listing := scored.listings[0]:
                columns = columns + np.flatnonzero(classifier.listings[listing, 0] > 0).tolist()
            for column in columns:
                topic, logit = classifier.topics[column], scored.logits[0, column]
                scores[topic] = max(scores[topic], float(_probabilities(logit)))
                if logit > classifier.cuts[column]:
                    assigned.add(topic)

    def score_urls(self, urls: Sequence[str]) -> tuple[Floats, NDArray[np.bool_]]:
        """Probabilities and assigned topics: a row for each URL, a column for each of `topics`."""
        probabilities = np.zeros((len(urls), len(self.topics)), np.float32)
        assigned = np.zeros(probabilities.shape, np.bool_)
        for classifier, columns in zip(self.parts.url_classifiers, self._url_columns, strict=True):
            logits = classifier.score(urls).logits
            probabilities[:, columns] = _probabilities(logits)
            assigned[:, columns] = logits > classifier.cuts
        return probabilities, assigned

    def classify_urls(self, urls: Sequence[str]) -> list[Result]:
        probabilities, assigned = self.score_urls(urls)
        scores = [dict(zip(self.topics, row, strict=True)) for row in probabilities.tolist()]
        topics: list[tuple[str, ...]] = [()] * len(urls)
        rows, columns = assigned.nonzero()
        likeliest = np.argsort(-probabilities[rows, columns], kind="stable")
        for row, column in zip(rows[likeliest].tolist(), columns[likeliest].tolist(), strict=True):
            topics[row] += (self.topics[column],)
        return list(map(Result, scores, topics))

    def explain(self, document: Document, topics: Sequence[str]) -> dict[str, list[Evidence]]:
        """For each topic, what moved its log-odds most: the strongest for it first."""
        evidence: dict[str, list[Evidence]] = {topic: [] for topic in topics}
        if rubrics := self._rubrics[document.kind]:
            cues = self.cues(document)
            for rubric in rubrics:
                if own := [topic for topic in topics if topic in rubric.topics]:
                    evidence |= rubric_evidence(rubric, self.parts.lexicon, cues, own)
        for classifier in self.parts.url_classifiers if document.url else ():
            floors = classifier.listings[classifier.score([document.url]).listings[0], 0]
            for topic in set(topics) & set(classifier.topics):
                if not evidence[topic] or floors[classifier.topics.index(topic)] > 0:
                    evidence[topic] = (
                        url_evidence(classifier, document.url, topic) + evidence[topic]
                    )
        return evidence

    def cuts(self, kind: Kind) -> dict[str, float]:
        """The score above which each topic is sure to be assigned to that kind of document."""
        cuts = dict.fromkeys(self.topics, 0.5)
        for classifier in self.parts.url_classifiers if kind is not Kind.MAIL else ():
            cuts.update(
                zip(classifier.topics, _probabilities(classifier.cuts).tolist(), strict=True)
            )
        for rubric in self._rubrics[kind]:
            cuts.update(zip(rubric.topics, rubric.ranker.bounds[1].tolist(), strict=True))
        return cuts


def _probabilities(logits: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-np.maximum(logits, -30)))
    return probabilities

"""The classifier that front ends call: a document in, calibrated topics out. Thread-safe."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from pathlib import Path
from typing import Self

import numpy as np

from rubricator.classifier.arrays import Floats, Mask
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model import padding
from rubricator.classifier.model.analysis import Analysis, analyse
from rubricator.classifier.model.declared import declared_topics
from rubricator.classifier.model.evidence import rubric_evidence, url_evidence
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.padding import Search, TopicInPart
from rubricator.classifier.model.rubric import Encoded
from rubricator.classifier.model.storage import Parts, load_parts, save_parts
from rubricator.classifier.model.url_results import probability, results_of, write_url_scores
from rubricator.classifier.reading.urls import parse_url
from rubricator.classifier.result import THREATS, Evidence, Result

#: A document's analysis, and its encoding by each rubric that judges it.
Reading = tuple[Analysis, list[Encoded]]
#: A longer document's reading would hold too much memory.
_REMEMBERED_CHARACTERS = 50_000
#: How the path of a script, a style sheet, a font or a picture ends.
_PAGE_PART = re.compile(
    r"\.(?:m?js|css|woff2?|[ot]tf|(?P<picture>jpe?g|png|gif|webp|avif|svg|ico))(?:[?#]|$)", re.I
)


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
            np.array([self.topics.index(topic) for topic in classifier.topics], np.int32)
            for classifier in parts.url_classifiers
        ]
        read = {topic for rubric in self._rubrics[Kind.PAGE] for topic in rubric.topics}
        #: Columns of each URL classifier that no rubric judges on a page, such as phishing.
        self._url_only = [
            [column for column, topic in enumerate(classifier.topics) if topic not in read]
            for classifier in parts.url_classifiers
        ]
        #: What is blocked or tagged is explained next, and need not be read again.
        self._latest: Reading | None = None

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> Self:
        return cls(load_parts(folder))

    def save(self, folder: Path) -> None:
        save_parts(self.parts, folder)

    def analysis(self, document: Document) -> Analysis:
        return analyse(document, self.parts.lexicon, self.parts.url_classifiers)

    def classify(self, document: Document) -> Result:
        if document.kind is Kind.URL:
            return self.classify_urls([document.url])[0]
        if document.is_blank:
            return Result(self._zeros.copy(), partial=document.partial)
        analysis, encodings = self._read(document)
        scores, assigned = self._rank(document.kind, encodings)
        for topic, finding in self._find_concealed(document, encodings, assigned).items():
            scores[topic] = max(scores[topic], finding.score)
            assigned.add(topic)
        for topic in declared_topics(document).keys() & scores:
            scores[topic] = 1.0
            assigned.add(topic)
        if document.url:
            self._add_url(analysis, scores, assigned)
        if _is_sealed(document) and assigned.isdisjoint(THREATS):
            # The subject may give spam away, but is too little to name any other topic by.
            scores, assigned = self._zeros | {t: scores[t] for t in THREATS if t in scores}, set()
        return Result(
            scores,
            tuple(sorted(assigned, key=lambda topic: (-scores[topic], topic))),
            analysis.link_topics,
            len(document.links),
            document.partial or analysis.words.partial,
        )

    def _rank(self, kind: Kind, encodings: list[Encoded]) -> tuple[dict[str, float], set[str]]:
        scores, assigned = self._zeros.copy(), set[str]()
        for rubric, encoded in zip(self._rubrics[kind], encodings, strict=True):
            ranking = rubric.ranker.rank(encoded.vector)
            scores.update(zip(rubric.topics, ranking.probabilities.tolist(), strict=True))
            assigned.difference_update(rubric.topics)
            assigned.update(compress(rubric.topics, ranking.assigned.tolist()))
        return scores, assigned

    def _find_concealed(
        self, document: Document, encodings: list[Encoded], known: set[str]
    ) -> dict[str, TopicInPart]:
        """The topics beyond those `known` that a part of the document has, once it stands alone."""
        found: list[TopicInPart] = []
        is_page = document.kind is Kind.PAGE
        searches = self._searches(encodings) if is_page else []
        if document.restyled and any(search.is_suspect for search in searches):
            document = document.restyled()
        if seen := padding.as_seen(document):
            encodings = self._encode(seen)[1]
            scores, assigned = self._rank(seen.kind, encodings)
            found += [
                TopicInPart(scores[topic], topic, seen) for topic in assigned & padding.GUARDED
            ]
            searches += self._searches(encodings) if is_page else []
        found += self._in_passages(searches, known)
        for text in padding.later_texts(document) if is_page else ():
            found += self.search(text).values()
        return {t: finding for t, finding in padding.surest(found).items() if t not in known}

    def search(self, text: str) -> dict[str, TopicInPart]:
        """The sensitive topics that passages of a long text have."""
        views = (self._encode(section)[1] for section in padding.sections_of(text))
        searches = chain.from_iterable(map(self._searches, views))
        return padding.surest(self._in_passages(searches, set()))

    def _searches(self, encodings: list[Encoded]) -> list[Search]:
        return list(map(Search, self._rubrics[Kind.PAGE], encodings))

    def _in_passages(self, searches: Iterable[Search], known: set[str]) -> Iterator[TopicInPart]:
        for search in searches:
            for topic, passage in search.passages(known):
                scores, assigned = self._rank(Kind.PAGE, self._encode(passage)[1])
                if topic in assigned and scores[topic] >= padding.SURE_OF_PASSAGE:
                    yield TopicInPart(scores[topic], topic, passage)

    def _encode(self, document: Document) -> Reading:
        analysis = self.analysis(document)
        return analysis, [rubric.encode(analysis) for rubric in self._rubrics[document.kind]]

    def _read(self, document: Document) -> Reading:
        reading = self._encode(document)
        self._latest = reading if _size(document) <= _REMEMBERED_CHARACTERS else None
        return reading

    def _add_url(self, analysis: Analysis, scores: dict[str, float], assigned: set[str]) -> None:
        """A page has its host's listed topics, and those that only a URL can show.

        It loses those that its host rules out: a help line speaks of the harm that it is against.
        """
        parts = zip(self.parts.url_classifiers, analysis.url_scores, self._url_only, strict=True)
        for classifier, scored, columns in parts:
            listing = scored.listings.item(0)
            for column in classifier.ruled_out(listing):
                scores[classifier.topics[column]] = probability(scored.logits.item(0, column))
                assigned.discard(classifier.topics[column])
            for column in columns + classifier.listed(listing):
                topic, logit = classifier.topics[column], scored.logits.item(0, column)
                scores[topic] = max(scores[topic], probability(logit))
                if logit > classifier.cuts.item(column):
                    assigned.add(topic)

    def lists(self, host: str) -> bool:
        """Whether the table of known hosts has it."""
        url = [f"http://{host}/"]
        return any(each.score(url).listings.item(0) for each in self.parts.url_classifiers)

    def score_urls(self, urls: Sequence[str]) -> tuple[Floats, Mask]:
        """Probabilities and assigned topics: a row for each URL, a column for each of `topics`."""
        probabilities = np.zeros((len(urls), len(self.topics)), np.float32)
        assigned = np.zeros(probabilities.shape, np.bool_)
        for classifier, columns in zip(self.parts.url_classifiers, self._url_columns, strict=True):
            logits = classifier.score(urls).logits
            write_url_scores(logits, classifier.cuts, columns, probabilities, assigned)
        return probabilities, assigned

    def classify_urls(self, urls: Sequence[str]) -> list[Result]:
        """Code and fonts are assigned no topic, and a picture only those that its site has too.

        The N-grams were fitted on pages' paths, and take `/wp-content/a.css` for phishing.
        """
        probabilities, assigned = self.score_urls(urls)
        # Most addresses have no topic to lose.
        for row in dict.fromkeys(assigned.nonzero()[0].tolist()):
            if not _PAGE_PART.search(urls[row]):
                continue
            url = parse_url(urls[row])
            if part := _PAGE_PART.search(url.path):
                assigned[row] &= self.score_urls([url.origin])[1][0] if part["picture"] else False
        return results_of(self.topics, probabilities, assigned)

    def explain(self, document: Document, topics: Sequence[str]) -> dict[str, list[Evidence]]:
        """For each topic, what moved its log-odds most: the strongest for it first."""
        evidence: dict[str, list[Evidence]] = {topic: [] for topic in topics}
        if rubrics := self._rubrics[document.kind]:
            latest = self._latest
            analysis, encodings = (
                latest if latest and latest[0].document == document else self._read(document)
            )
            for rubric, encoded in zip(rubrics, encodings, strict=True):
                if own := [topic for topic in topics if topic in rubric.topics]:
                    evidence |= rubric_evidence(rubric, self.parts.lexicon, analysis, encoded, own)
            if document.seen or document.restyled or _size(document) > _REMEMBERED_CHARACTERS:
                known = self._rank(document.kind, encodings)[1]
                for topic, finding in self._find_concealed(document, encodings, known).items():
                    if topic in evidence:
                        evidence |= self.explain(finding.part, [topic])
        for classifier in self.parts.url_classifiers if document.url else ():
            listed = classifier.listed(classifier.score([document.url]).listings.item(0))
            for topic in set(topics) & set(classifier.topics):
                if not evidence[topic] or classifier.topics.index(topic) in listed:
                    evidence[topic] = (
                        url_evidence(classifier, document.url, topic) + evidence[topic]
                    )
        for topic, sign in declared_topics(document).items():
            if topic in evidence:
                evidence[topic].insert(0, sign)
        return evidence

    def cuts(self, kind: Kind) -> dict[str, float]:
        """The score above which each topic is sure to be assigned to that kind of document."""
        cuts = dict.fromkeys(self.topics, 0.5)
        for classifier in self.parts.url_classifiers if kind is not Kind.MAIL else ():
            cuts.update(
                zip(classifier.topics, map(probability, classifier.cuts.tolist()), strict=True)
            )
        for rubric in self._rubrics[kind]:
            cuts.update(zip(rubric.topics, rubric.ranker.bounds[1].tolist(), strict=True))
        return cuts


def _is_sealed(document: Document) -> bool:
    return bool(document.mail and document.mail.encrypted) and not (document.text or document.links)


def _size(document: Document) -> int:
    return (
        len(document.text)
        + len(document.margins)
        + len(document.hidden)
        + sum(map(len, document.rest))
    )

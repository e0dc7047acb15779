"""All that is read from a document once, for every rubric of a model to use."""

from collections.abc import Sequence
from dataclasses import dataclass

from rubricator.classifier.arrays import Floats
from rubricator.classifier.document import Document
from rubricator.classifier.features.lexicon import Lexicon, Pieces, cut_into_pieces
from rubricator.classifier.features.signs import sender_host
from rubricator.classifier.features.words import Words, split_words
from rubricator.classifier.model.url_classifier import UrlClassifier, UrlScores


@dataclass(frozen=True, slots=True)
class Analysis:
    document: Document
    words: Words
    pieces: Pieces
    meaning: Floats
    #: From the pieces' sum to `meaning`.
    meaning_scale: float
    url_classifiers: Sequence[UrlClassifier]
    #: From each of them. Row 0 is the page's URL or the sender's host; then the links.
    url_scores: tuple[UrlScores, ...]
    #: How many links have each topic.
    link_topics: dict[str, int]


def analyse(document: Document, lexicon: Lexicon, classifiers: Sequence[UrlClassifier]) -> Analysis:
    words = split_words(document)
    pieces = cut_into_pieces(words, lexicon.table)
    urls = (sender_host(document.mail) if document.mail else document.url, *document.links)
    scores = tuple(classifier.score(urls) for classifier in classifiers)
    link_topics: dict[str, int] = {}
    if document.links:
        for classifier, scored in zip(classifiers, scores, strict=True):
            link_topics |= classifier.count_topics(scored.logits[1:])
    meaning = lexicon.meaning(pieces)
    return Analysis(document, words, pieces, *meaning, classifiers, scores, link_topics)

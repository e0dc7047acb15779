"""A set of topics and the way from a document's analysis to them.

    terms -> TF-IDF -> a score for each topic \\
    word pieces -> meaning ------------------- > dense vector -> heads -> pairs -> topics
    URL and links, or the message's signs --- /

A model has several: the shipped topics, the threats in mail, and any that a user has added.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.document import Kind
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.features.lexicon import Lexicon
from rubricator.classifier.features.representation import Representation
from rubricator.classifier.features.rows import ByteRows
from rubricator.classifier.features.signs import SIGNS, mail_signs
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.features.words import ALL_UNITS, Bag, Terms, Words, bag_of, split_words
from rubricator.classifier.model.analysis import Analysis
from rubricator.classifier.model.link_inputs import LINK_BLOCKS, link_inputs
from rubricator.classifier.model.ranking.ranker import Ranker
from rubricator.classifier.model.url_classifier import UrlClassifier

#: URL log-odds below this all say the same: nothing.
_SILENT = -5.0
#: The amount of text, by the count of distinct words. More than these say the same.
_AMOUNTS = tuple(np.log1p(np.arange(101)[:, None]).astype(np.float32))


class Extra(StrEnum):
    """What the dense vector holds beside the text. All need the shipped URL classifier."""

    NONE = "none"
    URL = "url"
    #: The page's URL, then its links.
    LINKS = "url-and-links"
    SIGNS = "signs"

    def size(self, classifiers: Sequence[UrlClassifier]) -> int:
        if self is Extra.URL:
            return len(classifiers[0].topics)
        if self is Extra.LINKS:
            return len(classifiers[0].topics) * (1 + LINK_BLOCKS)
        return len(SIGNS) if self is Extra.SIGNS else 0

    def inputs(self, analysis: Analysis) -> tuple[Floats, ...]:
        if self is Extra.NONE:
            return ()
        document, scores = analysis.document, analysis.url_scores[0]
        if self is Extra.SIGNS:
            phishing = scores.logits[:, -1]
            return (mail_signs(document, analysis.words, phishing[1:], float(phishing[0])),)
        if document.url:
            # A listing only silences: training pages are on listed hosts more often than new ones.
            lift = np.maximum(scores.gram_logits[0] - _SILENT, 0) * (scores.logits[0] > _SILENT)
        else:
            lift = np.zeros(scores.logits.shape[1], np.float32)
        if self is Extra.URL:
            return (lift,)
        return lift, link_inputs(document, scores.logits[1:], analysis.url_classifiers[0].cuts)


class Counted(NamedTuple):
    words: Words
    terms: Terms
    bag: Bag


def count_terms(analysis: Analysis, representation: Representation) -> Counted:
    words = analysis.words
    if representation.units != ALL_UNITS:
        words = split_words(analysis.document, representation.units)
    terms = representation.terms(words, analysis.link_topics)
    return Counted(words, terms, bag_of(terms.keys, terms.weights))


def context_of(analysis: Analysis, extra: Extra) -> Floats:
    """The dense vector after the terms' scores: meaning, amount of text, extras."""
    return np.concatenate(_context(analysis, extra))


def _context(analysis: Analysis, extra: Extra) -> tuple[Floats, ...]:
    amount = _AMOUNTS[min(len(analysis.words.bag.keys), len(_AMOUNTS) - 1)]
    return analysis.meaning, amount, *extra.inputs(analysis)


class Encoded(NamedTuple):
    counted: Counted
    #: For each entry of the bag: its row in the vocabulary, and its TF-IDF value.
    rows: Ints
    values: Floats
    vector: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Rubric:
    topics: tuple[str, ...]
    #: The documents that it judges.
    kinds: tuple[Kind, ...]
    representation: Representation
    extra: Extra
    vocabulary: Vocabulary
    #: A row for each term of the vocabulary.
    weights: ByteRows
    ranker: Ranker

    def __post_init__(self) -> None:
        size = len(self.weights.cells)
        self.vocabulary.table.check(size)
        lengths = len(self.weights.scales), len(self.vocabulary.rarities)
        if lengths != (size, size + 1) or len(self.ranker.heads.bias) != len(self.topics):
            raise ValueError("the arrays of a rubric do not fit together")

    def check_inputs(self, lexicon: Lexicon, classifiers: Sequence[UrlClassifier]) -> None:
        if self.extra is not Extra.NONE and not classifiers:
            raise ValueError("a rubric needs the URL classifier")
        of_text = self.weights.cells.shape[1] + lexicon.vectors.cells.shape[1] + 1
        if of_text + self.extra.size(classifiers) != len(self.ranker.heads.linear):
            raise ValueError("a rubric and its inputs do not fit together")

    def encode(self, analysis: Analysis) -> Encoded:
        counted = count_terms(analysis, self.representation)
        rows, values = self.vocabulary.weigh(counted.bag)
        scores = self.weights.weighted_sum(rows, values)
        return Encoded(
            counted, rows, values, np.concatenate((scores, *_context(analysis, self.extra)))
        )

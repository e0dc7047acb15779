"""Which terms stand for a document."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from rubricator.classifier.features.keys import key_of
from rubricator.classifier.features.terms import word_terms
from rubricator.classifier.features.words import ALL_UNITS, Terms, Unit, Words


@dataclass(frozen=True, slots=True)
class Representation:
    units: tuple[Unit, ...] = ALL_UNITS
    #: Also count each two neighbouring words.
    pairs: bool = False
    #: Replace links by a term for each of their topics.
    link_topics: bool = True

    def terms(self, words: Words, link_topics: Mapping[str, int]) -> Terms:
        terms = word_terms(words, self.pairs)
        return _with_links(terms, link_topics) if self.link_topics and link_topics else terms


@cache
def link_key(topic: str) -> int:
    return key_of(f"link to {topic}")


def _with_links(terms: Terms, link_topics: Mapping[str, int]) -> Terms:
    """A document's links make one more unit."""
    nowhere = np.zeros(len(link_topics), np.int32)
    links = Terms(
        np.array([link_key(topic) for topic in link_topics], np.uint64),
        nowhere,
        nowhere,
        nowhere + (terms.units[-1] + 1 if len(terms.units) else 0),
        np.array(list(link_topics.values()), np.float32),
    )
    return Terms(*map(np.concatenate, zip(terms, links, strict=True)))

"""Which terms stand for a document."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.features.keys import key_of
from rubricator.classifier.features.terms import word_terms
from rubricator.classifier.features.words import ALL_UNITS, Terms, Unit, Words
from rubricator.classifier.result import EvidenceKind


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

    def name(
        self, words: Words, terms: Terms, entry: int, link_topics: Mapping[str, int]
    ) -> tuple[EvidenceKind, str]:
        """An entry of `terms` as a person would read it."""
        for topic in link_topics:
            if link_key(topic) == terms.keys[entry]:
                return "link", f"links to {topic}"
        start, end = terms.starts[entry], terms.ends[entry]
        inner = words.terms.starts.searchsorted(start, side="right")
        if inner < len(words.terms.starts) and (second := words.terms.starts[inner]) < end:
            return "word", f"{words.spell(start, second)} {words.spell(second, end)}"
        return "word", words.spell(start, end)

    def describe(self) -> dict[str, Any]:
        """Its settings, for a model's JSON."""
        return {"units": self.units, "pairs": self.pairs, "link_topics": self.link_topics}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(tuple(map(Unit, settings["units"])), settings["pairs"], settings["link_topics"])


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

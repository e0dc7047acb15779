"""Which terms stand for a document."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.features.episodes import Episodes
from rubricator.classifier.features.grams import gram_terms
from rubricator.classifier.features.keys import key_of
from rubricator.classifier.features.stems import AUTO, LANGUAGES, stem_terms, whole_words
from rubricator.classifier.features.terms import word_terms
from rubricator.classifier.features.words import ALL_UNITS, Terms, Unit, Words
from rubricator.classifier.result import EvidenceKind

LONGEST_GRAM = 8


class TermKind(StrEnum):
    WORDS = "words"
    STEMS = "stems"
    GRAMS = "ngrams"


@dataclass(frozen=True, slots=True)
class Representation:
    units: tuple[Unit, ...] = ALL_UNITS
    #: Of words, also count each two neighbouring ones.
    pairs: bool = False
    #: Replace links by a term for each of their topics.
    link_topics: bool = True
    basis: TermKind = TermKind.WORDS
    #: Of the stems.
    language: str = AUTO
    gram_size: int = 3
    #: They count beside the single terms.
    episodes: Episodes | None = None

    def __post_init__(self) -> None:
        if self.language not in LANGUAGES:
            raise ValueError(
                f"there is no stemmer for {self.language!r}; use one of: {', '.join(LANGUAGES)}"
            )
        if not 2 <= self.gram_size <= LONGEST_GRAM:
            raise ValueError(f"an N-gram must have from 2 to {LONGEST_GRAM} characters")

    def terms(self, words: Words, link_topics: Mapping[str, int]) -> Terms:
        terms = (
            word_terms(words, self.pairs) if self.basis is TermKind.WORDS else self._plain(words)
        )
        parts = [terms]
        if self.link_topics and link_topics:
            parts.append(_links(link_topics, terms.units.item(-1) + 1 if len(terms.units) else 0))
        if self.episodes:
            plain = self._plain(words) if self.basis is TermKind.WORDS else terms
            parts.append(self.episodes.found_in(self._led_by_links(plain, link_topics)))
        return _joined(parts) if len(parts) > 1 else terms

    def episode_terms(self, words: Words, link_topics: Mapping[str, int]) -> Terms:
        """What episodes are made of."""
        return self._led_by_links(self._plain(words), link_topics)

    def _plain(self, words: Words) -> Terms:
        if self.basis is TermKind.STEMS:
            return stem_terms(words, self.language)
        if self.basis is TermKind.GRAMS:
            return gram_terms(words, self.gram_size)
        return whole_words(words)

    def _led_by_links(self, terms: Terms, link_topics: Mapping[str, int]) -> Terms:
        """A document does not say where its links stood, so they join its first unit, the title."""
        if not (self.link_topics and link_topics):
            return terms
        links = _links(dict.fromkeys(link_topics, terms.weights[0] if len(terms.keys) else 1), 0)
        return _joined([links, terms])

    def name(
        self, words: Words, terms: Terms, entry: int, link_topics: Mapping[str, int]
    ) -> tuple[EvidenceKind, str]:
        """An entry of `terms` as a person would read it."""
        for topic in link_topics:
            if link_key(topic) == terms.keys[entry]:
                return "link", f"links to {topic}"
        start, end = terms.starts[entry], terms.ends[entry]
        if self.episodes and start == end:
            near = (terms.units == terms.units[entry]) | (terms.starts == terms.ends)
            places = (
                int(np.argmax(near & (terms.keys == key))) for key in self.episodes.members(start)
            )
            names = dict.fromkeys(
                self.name(words, terms, p, link_topics)[1] for p in sorted(places)
            )
            # The N-grams of an episode may all stand in one word.
            return "episode" if len(names) > 1 else "word", " + ".join(names)
        inner = words.terms.starts.searchsorted(start, side="right")
        if inner < len(words.terms.starts) and (second := words.terms.starts[inner]) < end:
            return "word", f"{words.spell(start, second)} {words.spell(second, end)}"
        return "word", words.spell(start, end)

    def describe(self) -> dict[str, Any]:
        """Its settings, for a model's JSON."""
        return {name: getattr(self, name) for name in _SETTINGS}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return self.episodes.to_arrays() if self.episodes else {}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        """A setting that is not there has its default."""
        given = {name: kind(settings[name]) for name, kind in _SETTINGS.items() if name in settings}
        episodes = Episodes.from_arrays(arrays) if "episode_terms" in arrays else None
        return cls(**given, episodes=episodes)


_SETTINGS: dict[str, Callable[[Any], Any]] = {
    "units": lambda names: tuple(map(Unit, names)),
    "pairs": bool,
    "link_topics": bool,
    "basis": TermKind,
    "language": str,
    "gram_size": int,
}


@cache
def link_key(topic: str) -> int:
    return key_of(f"link to {topic}")


def _links(weights: Mapping[str, float], unit: int) -> Terms:
    count = len(weights)
    keys, nowhere = np.fromiter(map(link_key, weights), np.uint64, count), np.zeros(count, np.int32)
    units = np.array([unit] * count, np.int32)
    return Terms(keys, nowhere, nowhere, units, np.fromiter(weights.values(), np.float32, count))


def _joined(parts: list[Terms]) -> Terms:
    return Terms(*map(np.concatenate, zip(*parts, strict=True)))

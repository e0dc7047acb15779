"""The representations by name, and their settings as users give them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.features.representation import Representation, TermKind
from rubricator.classifier.features.stems import AUTO
from rubricator.classifier.features.words import ALL_UNITS, Unit, split_words
from rubricator.classifier.training.episodes import Mining, mine_episodes

MOST_SINGLE_TERMS = 200_000
_LINKS, _EPISODES = "+links", "-episodes"
_BASES = {basis.value: basis for basis in TermKind} | {
    basis.removesuffix("s") + _EPISODES: basis for basis in TermKind
}
REPRESENTATIONS = tuple(name + links for links in ("", _LINKS) for name in _BASES)
PAPER_REPRESENTATIONS = tuple(name for name in REPRESENTATIONS if not name.startswith("word"))


@dataclass(frozen=True, slots=True)
class Features:
    """Raises InputError for a setting that cannot be used."""

    #: One of `REPRESENTATIONS`.
    representation: str = "words"
    #: What starts a structural unit.
    units: tuple[str, ...] = ALL_UNITS
    language: str = AUTO
    gram_size: int = 3
    #: See `Mining`.
    support: float | None = None
    episode_size: int = 3

    def __post_init__(self) -> None:
        _check("representation", [self.representation], REPRESENTATIONS)
        _check("unit", self.units, ALL_UNITS)
        Mining(self.support, self.episode_size)
        try:
            self.unmined()
        except ValueError as error:
            raise InputError(f"{str(error)[0].upper()}{str(error)[1:]}.") from error

    @property
    def link_topics(self) -> bool:
        return self.representation.endswith(_LINKS)

    def unmined(self) -> Representation:
        return Representation(
            units=tuple(unit for unit in Unit if unit in self.units),
            link_topics=self.link_topics,
            basis=_BASES[self.representation.removesuffix(_LINKS)],
            language=self.language.lower(),
            gram_size=self.gram_size,
        )

    def fit(self, documents: Iterable[tuple[Document, Mapping[str, int]]]) -> Representation:
        """Mine the episodes, if there are to be any, from documents and their links' topics."""
        plain = self.unmined()
        if _EPISODES not in self.representation:
            return plain
        terms = (
            plain.episode_terms(split_words(document, plain.units), link_topics)
            for document, link_topics in documents
        )
        return replace(
            plain, episodes=mine_episodes(terms, Mining(self.support, self.episode_size))
        )


def _check(what: str, names: Iterable[str], valid: tuple[str, ...]) -> None:
    for name in names:
        if name not in valid:
            raise InputError(f"There is no {what} {name!r}. Use one of: {', '.join(valid)}.")


def most_terms(representation: Representation) -> int:
    """The size of the vocabulary. Episodes must not crowd out single terms."""
    return MOST_SINGLE_TERMS + len(representation.episodes or ())

"""Near relatives of a user's topics: short texts that share their words but not their subject.

Against ordinary documents alone, twenty adverts for fireworks teach "an advert", and candles and
birthday cakes get the topic. Relatives leave a fit only the words that name the subject.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from rubricator.classifier.arrays import Mask
from rubricator.classifier.document import BLOCK, Document
from rubricator.classifier.features.lexicon import Lexicon
from rubricator.classifier.features.stems import whole_words
from rubricator.classifier.features.words import split_words
from rubricator.classifier.training.ordinary import meanings_of, unit_rows

#: Words that begin with the same letters count as one.
_PREFIX = 5
#: A defining word is at least this telling, beside 1 for the topic's most telling one.
_LEAST_TELLING = 0.35
#: A word that more of the sample has tells only the language.
_COMMONEST = 0.05
_LETTERS_READ = 1500
#: A passage has this many words, at least and at most.
_SHORTEST, _LONGEST = 5, 40
#: An altered example keeps this share of its other words. With more than these few it would
#: still be on the topic.
_KEPT_SHARE, _MOST_KEPT = 0.8, 15
#: Of each kind of relative, how many a topic gets at most, and the weight of one.
_PASSAGES, _PASSAGE_WEIGHT = 200, 0.1
_ALTERED, _ALTERED_WEIGHT = 120, 0.5
_MOST_COPIES = 6
#: A passage is as near to a topic as to this many of its examples.
_NEAREST_EXAMPLES = 3


class Relative(NamedTuple):
    document: Document
    #: The row that it was made from, whose fold it must share.
    source: int
    weight: float


def words_of(document: Document) -> list[str]:
    """The first ones, spelt as in the ordinary sample."""
    text = BLOCK.join((document.title, document.description, document.text[:_LETTERS_READ]))
    words = split_words(Document(text=text))
    terms = whole_words(words)
    return list(map(words.spell, terms.starts.tolist(), terms.ends.tolist()))


def _prefixes(words: Sequence[str]) -> set[str]:
    return {word[:_PREFIX] for word in words}


class Passages:
    """The ordinary sample, cut into its sentences and headings."""

    def __init__(self, sample: dict[int, Document], lexicon: Lexicon) -> None:
        """`sample` is keyed by row."""
        self._prefixes: dict[int, set[str]] = {}
        sources: dict[str, int] = {}
        for row, document in sample.items():
            text = BLOCK.join((document.title, document.description, document.text))
            units = [unit.split() for unit in text.split(BLOCK)]
            self._prefixes[row] = _prefixes(list(chain.from_iterable(units)))
            sources |= {" ".join(unit[:_LONGEST]): row for unit in units if len(unit) >= _SHORTEST}
        self._holders = Counter(chain.from_iterable(self._prefixes.values()))
        self._texts, self._sources = list(sources), np.array(list(sources.values()))
        self._lexicon = lexicon
        meanings = meanings_of((Document(text=text) for text in self._texts), lexicon)
        self._centre = meanings.mean(axis=0)
        self._meanings = unit_rows(meanings - self._centre)

    def defining_words(self, examples: Sequence[Sequence[str]]) -> set[str]:
        """Prefixes of the words that many of a topic's examples have, and few other documents."""
        telling = {}
        for prefix, count in Counter(chain.from_iterable(map(_prefixes, examples))).items():
            here, elsewhere = (
                count / len(examples),
                (self._holders[prefix] + 1) / len(self._prefixes),
            )
            if count > 1 and elsewhere < min(here, _COMMONEST):
                telling[prefix] = here * math.log(here / elsewhere)
        least = _LEAST_TELLING * max(telling.values(), default=0)
        return {prefix for prefix, score in telling.items() if score >= least}

    def rows_without(self, defining: set[str]) -> list[int]:
        return [row for row, prefixes in self._prefixes.items() if prefixes.isdisjoint(defining)]

    def relatives(
        self, examples: dict[int, list[str]], defining: set[str], off_topic: Mask, share: float
    ) -> Iterator[Relative]:
        """The nearest passages of the `off_topic` rows, then examples without their defining words.

        `share` scales the number of both.
        """
        others = {
            row: [word for word in words if word[:_PREFIX] not in defining]
            for row, words in examples.items()
        }
        texts = (Document(text=" ".join(words)) for words in examples.values())
        wanted = unit_rows(meanings_of(texts, self._lexicon) - self._centre)
        likeness = np.sort(self._meanings @ wanted.T)[:, -_NEAREST_EXAMPLES:].mean(axis=1)
        likeness *= off_topic[self._sources]
        nearest = np.argsort(-likeness, kind="stable")[: math.ceil(share * _PASSAGES)]
        nearest = nearest[likeness[nearest] > 0]
        for each in nearest:
            yield Relative(Document(text=self._texts[each]), self._sources[each], _PASSAGE_WEIGHT)
        chance = random.Random(0)
        filler = " ".join(self._texts[each] for each in nearest).split()
        for row in (list(others) * _MOST_COPIES)[: math.ceil(share * _ALTERED)]:
            kept = [word for word in others[row] if chance.random() < _KEPT_SHARE]
            kept = chance.sample(kept, min(len(kept), _MOST_KEPT))
            # Padded, or shortness would be all that tells it from an example.
            missing = min(len(examples[row]), _LONGEST) - len(kept)
            kept += chance.sample(filler, min(missing, len(filler)))
            yield Relative(Document(text=" ".join(kept)), row, _ALTERED_WEIGHT)

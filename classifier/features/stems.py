"""Word stems, by the Snowball stemmers. A word is stemmed once, and then found by its key."""

import unicodedata
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.keys import Ints, Keys, key_of, key_of_letters, letters_of
from rubricator.classifier.features.terms import word_terms
from rubricator.classifier.features.words import Letters, Terms, Words

AUTO = "auto"
LANGUAGES = (AUTO, *Stemmer.algorithms())

_OF_SCRIPT = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
#: Common words that tell the languages of the Latin script apart. The first wins a tie.
_TELLTALES = {
    "english": "the and of with that this you are",
    "dutch": "het een van niet zijn voor ook naar",
    "finnish": "että ovat myös kanssa mutta hän joka kuin",
    "french": "les et est une dans pour avec du",
    "german": "und der das ist nicht mit für ein",
    "hungarian": "és az egy hogy nem meg vagy csak",
    "indonesian": "yang dan untuk dengan ini dari tidak itu",
    "italian": "di che per della sono gli non è",
    "portuguese": "não uma são em os ao você também",
    "romanian": "și în cu pentru care din să sunt",
    "spanish": "el los las y por del más como",
    "swedish": "och att är för som på inte av",
    "turkish": "ve bir bu için ile çok olarak daha",
}
#: A document's language shows in this many of its distinct words.
_WORDS_ASKED = 200

#: Buckets of four slots of (word key xor stem key, stem key), newest first. Threads share them
#: without a lock: a slot that is half written matches no word. Untouched pages cost no memory.
_KNOWN = np.zeros((1 << 17, 4, 2), np.uint64)


def whole_words(words: Words) -> Terms:
    """The word terms without their prefixes."""
    terms = word_terms(words)
    whole = np.ones(len(terms.keys), np.bool_)
    np.not_equal(terms.starts[1:], terms.starts[:-1], out=whole[1:])
    return Terms._make(column[whole] for column in terms)


def stem_terms(words: Words, language: str = AUTO) -> Terms:
    """With `AUTO` a word's script chooses its stemmer; for Latin, the document's common words."""
    terms, by_script = whole_words(words), language == AUTO
    if by_script:
        language = _latin_language(words)
    keys = terms.keys ^ _salt(language, by_script)
    stems, unknown = _recall(keys, _KNOWN)
    if len(unknown):
        new, firsts, places = np.unique(keys[unknown], return_index=True, return_inverse=True)
        text, entries = words.spell(0, len(words.letters)), unknown[firsts]
        spans = zip(terms.starts[entries].tolist(), terms.ends[entries].tolist(), strict=True)
        found = _stem_keys([text[start:end] for start, end in spans], language, by_script)
        stems[unknown] = found[places]
        _remember(new, found, _KNOWN)
    return terms._replace(keys=stems)


def _stem_keys(words: list[str], language: str, by_script: bool) -> Keys:
    places = defaultdict(list)
    for place, word in enumerate(words):
        places[(by_script and _language_of_script(word[0])) or language].append(place)
    keys = np.empty(len(words), np.uint64)
    for name, own in places.items():
        # A stemmer has state, so threads cannot share one.
        stems = Stemmer.Stemmer(name, 0).stemWords([words[place] for place in own])
        keys[own] = _keys_of(letters_of("".join(stems)), np.cumsum([0, *map(len, stems)]))
    return keys


@cache
def _language_of_script(letter: str) -> str | None:
    return _OF_SCRIPT.get(unicodedata.name(letter, "").partition(" ")[0])


def _latin_language(words: Words) -> str:
    votes = Counter(map(_telltales().get, words.bag.keys[:_WORDS_ASKED].tolist()))
    # One word proves nothing: it may be a name.
    return max(_TELLTALES, key=lambda language: max(votes[language], 1))


@cache
def _telltales() -> dict[int, str]:
    return {key_of(word): name for name, words in _TELLTALES.items() for word in words.split()}


@cache
def _salt(language: str, by_script: bool) -> np.uint64:
    return np.uint64(key_of(f"{language} {by_script}"))


@compiled
def _recall(keys: Keys, known: Keys) -> tuple[Keys, Ints]:
    """Each word's stem, and the entries whose stem is not known."""
    stems, unknown = np.empty(len(keys), np.uint64), np.empty(len(keys), np.int32)
    count = 0
    for entry in range(len(keys)):
        bucket = keys[entry] & np.uint64(len(known) - 1)
        for slot in range(known.shape[1]):
            stems[entry] = known[bucket, slot, 1]
            if known[bucket, slot, 0] ^ stems[entry] == keys[entry]:
                break
        else:
            unknown[count] = entry
            count += 1
    return stems, unknown[:count]


@compiled
def _remember(keys: Keys, stems: Keys, known: Keys) -> None:
    for entry in range(len(keys)):
        slots = known[keys[entry] & np.uint64(len(known) - 1)]
        for slot in range(len(slots) - 1, 0, -1):
            slots[slot, 0], slots[slot, 1] = slots[slot - 1, 0], slots[slot - 1, 1]
        slots[0, 0], slots[0, 1] = keys[entry] ^ stems[entry], stems[entry]


@compiled
def _keys_of(letters: Letters, bounds: NDArray[np.int64]) -> Keys:
    keys = np.empty(len(bounds) - 1, np.uint64)
    for word in range(len(keys)):
        keys[word] = key_of_letters(letters, bounds[word], bounds[word + 1])
    return keys

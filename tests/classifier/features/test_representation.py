from concurrent.futures import ThreadPoolExecutor

import pytest

from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.features.keys import key_of
from rubricator.classifier.features.words import split_words
from rubricator.classifier.training.choices import Features


def keys(text, name, **settings):
    representation = Features(name, **settings).unmined()
    return representation.terms(split_words(Document(text=text)), {}).keys.tolist()


def keyed(*terms):
    return list(map(key_of, terms))


@pytest.mark.parametrize(
    ("text", "stems"),
    [
        ("Running runs", "run run"),
        ("книгами and books", "книг and book"),
        ("Häuser und Katzen mit", "haus und katz mit"),
        ("カジノ", "カジ ジノ"),
    ],
)
def test_words_are_stemmed_in_their_own_language(text, stems):
    for _ in ("stemmed", "remembered"):
        assert keys(text, "stems") == keyed(*stems.split())


def test_a_named_language_is_used_whatever_was_stemmed_before():
    assert keys("katzen", "stems") == keyed("katzen")
    assert keys("katzen", "stems", language="German") == keyed("katz")


def test_threads_get_the_same_stems():
    texts = [" ".join(f"{a}{b}orking" for b in "bcdfghjklm") for a in "bcdfghjklm"] * 4

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda text: keys(text, "stems"), texts))

    assert found == [keyed(*text.replace("ing", "").split()) for text in texts]


def test_n_grams_mark_the_ends_of_words():
    assert keys("Cats, a", "ngrams") == keyed(" ca", "cat", "ats", "ts ", " a ")
    assert keys("Cats, a", "ngrams", gram_size=5) == keyed(" cats", "cats ", " a ")
    assert keys("a b", "ngrams", gram_size=2) == keyed(" a", "a ", " b", "b ")


@pytest.mark.parametrize("name", ["words", "stems", "ngrams"])
def test_an_empty_document_has_no_terms(name):
    assert keys("", name) == []


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"representation": "stem"}, "stem-episodes"),
        ({"language": "en"}, "english"),
        ({"units": ("line",)}, "sentence"),
        ({"gram_size": 0}, "from 2 to 8"),
        ({"episode_size": 1}, "from 2 to 8"),
        ({"support": float("nan")}, "number of units"),
    ],
)
def test_a_bad_setting_is_told_the_good_ones(settings, cure):
    with pytest.raises(InputError, match=cure):
        Features(**settings)

"""The vocabulary and the lexicon, and the keys and rows that they are made of."""

import numpy as np
import pytest

from rubricator.classifier.document import Document
from rubricator.classifier.features.keys import KeyTable, key_of
from rubricator.classifier.features.lexicon import cut_into_pieces
from rubricator.classifier.features.rows import ByteRows
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.features.words import split_words


def words_of(text):
    return split_words(Document(text=text))


def test_vocabulary_weighs_rare_terms_most_and_knows_no_lone_term():
    texts = ["the pawn", "the pawn", "the bee", "the hive"]
    vocabulary = Vocabulary.fit([words_of(text).bag for text in texts], most=10)

    rows, values = vocabulary.weigh(words_of("the pawn bee").bag)

    assert (sorted(rows[:2]), rows[2]) == ([0, 1], -1)
    assert values[1] > values[0] > 0


def test_few_words_make_a_short_vector_and_many_a_full_one():
    letters = "abcdefghijklmnopqrstuvwxyz"
    long = words_of(" ".join(a + b + c for a in letters for b in letters for c in "xyz")).bag
    vocabulary = Vocabulary.fit([long, long, *[words_of("other").bag] * 50], most=5000)

    rows, values = vocabulary.weigh(long)

    assert len(set(rows.tolist()) - {-1}) == len(long.keys)
    assert np.linalg.norm(values) == pytest.approx(1, abs=0.02)
    assert np.linalg.norm(vocabulary.weigh(words_of("aax").bag)[1]) < 0.5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("play", ["▁play"]),
        ("players", ["▁player", "s"]),
        ("playing play", ["▁play", "ing", "▁play"]),
        ("playxing", ["▁play", "ing"]),
        ("internationalisations", ["▁internationalisa", "tion", "s"]),
        ("网上赌场", ["网", "赌场"]),
        ("赌场赌场", ["赌场", "赌场"]),
        ("网赌场" * 50, ["网", "赌场"]),
        ("qqq", []),
        ("", []),
    ],
)
def test_words_are_cut_into_the_longest_known_pieces(text, expected):
    known = ["▁play", "▁player", "▁internationalisa", "tion", "s", "ing", "网", "赌", "赌场"]
    known.sort(key=key_of)
    table = KeyTable.of(np.array([key_of(piece) for piece in known], np.uint64))

    assert [known[row] for row in cut_into_pieces(words_of(text), table).rows] == expected


def test_translations_have_like_meanings(model):
    english, russian, other = (
        model.analysis(Document(text=text)).meaning
        for text in ("doctor hospital illness", "врач больница болезнь", "футбол матч команда")
    )

    assert english @ russian > 2 * abs(english @ other)


def test_rows_of_bytes_sum_like_the_matrix_and_shares_add_up():
    chance = np.random.default_rng(0)
    matrix, direction = chance.normal(size=(50, 7)), chance.normal(size=7).astype(np.float32)
    rows, weights = np.array([3, -1, 49, 3], np.int32), np.array([1, 9, 2, 0.5], np.float32)
    stored = ByteRows.of(matrix)

    total = stored.weighted_sum(rows, weights)

    assert total == pytest.approx(1.5 * matrix[3] + 2 * matrix[49], abs=0.05)
    assert stored.shares(rows, weights, direction).sum() == pytest.approx(total @ direction, 1e-4)


def test_table_that_would_lead_out_of_its_arrays_is_refused():
    table = KeyTable.of(np.array([1, 2**63], np.uint64))
    table.check(2)
    table.buckets[5] = 1000

    with pytest.raises(ValueError, match="inconsistent"):
        table.check(2)

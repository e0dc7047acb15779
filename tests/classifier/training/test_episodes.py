from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.features.episodes import MOST_FINDS, Episodes
from rubricator.classifier.features.keys import key_of
from rubricator.classifier.features.representation import Representation
from rubricator.classifier.features.words import split_words
from rubricator.classifier.training.choices import Features
from rubricator.classifier.training.episodes import Mining, mine_episodes
from rubricator.classifier.training.fp_growth import frequent_sets

quickly = settings(max_examples=200, deadline=None, derandomize=True)
transactions = st.lists(st.lists(st.integers(0, 11), max_size=9), min_size=1, max_size=30)
supports, sizes = st.integers(1, 5), st.integers(2, 6)
LETTERS = "abcdefghijkl"


def brute_force(rows, support, size):
    subsets = (combinations(set(row), n) for row in rows for n in range(2, size + 1))
    counts = Counter(frozenset(subset) for each in subsets for subset in each)
    return {subset: count for subset, count in counts.items() if count >= support}


def mined(rows, support, size, most=None):
    items = np.array([item for row in rows for item in row], np.int32)
    found = frequent_sets(items, np.cumsum([len(row) for row in rows]), support, size, most)
    sets = [frozenset(row) - {-1} for row in found.sets.tolist()]
    assert len(set(sets)) == len(sets)
    return dict(zip(sets, found.counts.tolist(), strict=True)), found.support


@quickly
@given(transactions, supports, sizes)
def test_the_miner_finds_what_brute_force_does(rows, support, size):
    assert mined(rows, support, size)[0] == brute_force(rows, support, size)


@quickly
@given(transactions, sizes, st.integers(1, 40))
def test_a_chosen_support_is_the_lowest_that_keeps_within_the_budget(rows, size, most):
    found, support = mined(rows, 1, size, most)

    assert found == brute_force(rows, support, size)
    assert len(found) <= most
    assert support == 1 or len(brute_force(rows, support - 1, size)) > most


def terms_of(rows):
    text = "\n".join(" ".join(LETTERS[item] for item in row) for row in rows)
    return Representation().episode_terms(split_words(Document(text=text)), {})


@quickly
@given(transactions, transactions, supports, sizes)
def test_an_episode_counts_once_for_each_unit_that_holds_it(rows, new_rows, support, size):
    episodes = mine_episodes([terms_of(rows)], Mining(support, size))

    found = episodes.found_in(terms_of(new_rows))

    item_of = {key_of(letter): item for item, letter in enumerate(LETTERS)}
    sets = [frozenset(map(item_of.get, episodes.members(node).tolist())) for node in found.starts]
    known, present = brute_force(rows, support, size), brute_force(new_rows, 1, size)
    assert Counter(sets) == {subset: count for subset, count in present.items() if subset in known}
    assert len(set(found.keys.tolist())) == len(set(sets))


@pytest.mark.parametrize("size", [3, 8])
def test_a_support_that_would_exhaust_memory_is_refused(size):
    rows = np.random.default_rng(0).integers(0, 2000, (40, 250)).tolist()

    with pytest.raises(InputError, match=r"support of 1 .* Raise the support"):
        mined(rows, 1, size)


def test_a_support_below_one_is_a_share_of_the_units():
    terms = terms_of([[0, 1]] * 6 + [[2, 3]] * 4)

    assert [len(mine_episodes([terms], Mining(share))) for share in (0.4, 0.5, 0.7)] == [2, 1, 0]


def test_words_that_most_documents_have_join_no_episode():
    documents = [terms_of([[0, 1, 2]] * 3), terms_of([[0, 3]] * 3), terms_of([[0, 4]] * 3)]

    assert len(mine_episodes(documents, Mining())) == 1


def test_a_huge_page_has_a_bounded_number_of_finds():
    episodes = mine_episodes([terms_of([range(12)])], Mining(1, 6))

    assert len(episodes.found_in(terms_of([range(12)] * 100)).keys) == MOST_FINDS


def test_episodes_that_point_outside_their_arrays_are_refused():
    episodes = mine_episodes([terms_of([[0, 1, 2]])], Mining(1))

    with pytest.raises(ValueError, match="do not fit"):
        Episodes(episodes.terms, episodes.parents, episodes.added + 3)


def episode_names(features, text, link_topics=None, title=""):
    document, link_topics = Document(title=title, text=text), link_topics or {}
    representation = replace(features, support=1, episode_size=2).fit([(document, link_topics)])
    words = split_words(document, representation.units)
    terms = representation.terms(words, link_topics)
    names = (representation.name(words, terms, n, link_topics) for n in range(len(terms.keys)))
    return {name for kind, name in names if kind == "episode"}


def test_units_decide_which_words_make_an_episode():
    text = "Red wine. Cheese\nBread"

    by_sentence = episode_names(Features("stem-episodes"), text)
    by_block = episode_names(Features("stem-episodes", units=("block",)), text)

    assert by_sentence == {"red + wine"}
    assert by_block == {"red + wine", "red + cheese", "wine + cheese"}


@pytest.mark.parametrize("name", ["word-episodes", "stem-episodes", "ngram-episodes"])
def test_link_topics_take_part_in_episodes(name):
    with_links = episode_names(Features(f"{name}+links"), "", {"gambling": 2}, title="Bonuses")

    assert with_links == {"bonuses + links to gambling"}
    assert episode_names(Features(name), "", {"gambling": 2}, title="Bonuses") == set()

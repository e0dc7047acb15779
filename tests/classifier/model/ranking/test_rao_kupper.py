import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax

from rubricator.classifier.model.ranking.rao_kupper import compare, maximise, outcomes


def comparisons(seed, topics):
    random = np.random.default_rng(seed)
    strength = random.normal(0, 1.5, topics)
    margins = strength[:, None] - strength + random.normal(-0.5, 1, (topics, topics))
    counts = random.integers(1, 50, (topics, topics))
    return margins.astype(np.float32), (counts + counts.T).astype(np.float32)


def maximised_directly(margins, counts):
    """The model's likelihood of wins and ties, written out and handed to a general optimiser."""
    a = expit(margins.astype(float))
    wins = a * (1 - a.T)
    ties = 1 - wins - wins.T
    pairs = ~np.eye(len(a), dtype=bool)

    def loss(free):
        p, theta = softmax(np.append(free[1:], 0)), 1 + np.exp(free[0])
        beats = p[:, None] / (p[:, None] + theta * p)
        cells = counts * (wins * np.log(beats) + ties * np.log(1 - beats - beats.T) / 2)
        return -cells[pairs].sum() / counts.sum()

    free = minimize(loss, np.zeros(len(a)), jac="3-point", options={"gtol": 1e-10}).x
    return softmax(np.append(free[1:], 0)), 1 + np.exp(free[0])


def merits_of(margins, counts, shortlist):
    merits = np.empty(len(margins), np.float32)
    compare(margins, counts, np.ones(len(margins), np.float32), shortlist, merits)
    return merits


@pytest.mark.parametrize("topics", [2, 3, 7, 12])
def test_iteration_agrees_with_direct_maximisation(topics):
    margins, counts = comparisons(topics, topics)
    expected, expected_theta = maximised_directly(margins, counts)

    p = np.ones(topics)
    theta = maximise(*outcomes(margins, counts, np.arange(topics)), p, 1e-12)

    assert p == pytest.approx(expected, abs=1e-7)
    assert theta == pytest.approx(expected_theta, rel=1e-6)
    assert merits_of(margins, counts, topics) == pytest.approx(expected, rel=0.02)


def test_saturated_pairs_still_give_ordered_relevances():
    strength = np.array([3e4, 2e4, 1e4, 0], np.float32)

    merits = merits_of(strength[:, None] - strength, np.ones((4, 4), np.float32), 4)

    assert merits.sum() == pytest.approx(1)
    assert (np.diff(merits) < 0).all()


def test_topics_that_lose_the_vote_keep_their_order_below_the_rest():
    strength = np.array([1, 5, 0, 4, 2, 3], np.float32)

    merits = merits_of(strength[:, None] - strength, np.ones((6, 6), np.float32), 2)

    assert np.argsort(merits).tolist() == np.argsort(strength).tolist()
    assert np.flatnonzero(merits > 0).tolist() == [1, 3]
    assert merits[[1, 3]].sum() == pytest.approx(1)

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from rubricator.classifier.model.ranking.ranker import Ranker
from rubricator.classifier.training.solvers.heads import HeadSettings, fit_heads
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.logistic import fit_calibration, fit_pairs
from rubricator.classifier.training.solvers.ranker import RankerSettings, fit_ranker
from rubricator.classifier.training.solvers.threshold import best_cuts

HEADS = HeadSettings(hidden=16, dropout=0.0, decay=1.0, hidden_decay=0.1, min_steps=200)
QUICK = RankerSettings(HEADS, folds=2)


def examples(topics, rows=600, seed=0):
    random = np.random.default_rng(seed)
    targets = random.random((rows, topics)) < 0.25
    return 100 + targets + random.normal(0, 0.15, targets.shape), targets


@pytest.mark.parametrize("topics", [1, 2, 5])
def test_overlapping_topics_are_found_and_rows_about_nothing_get_none(topics):
    inputs, targets = examples(topics)
    ranker, _ = fit_ranker(inputs, Labels.of(targets), QUICK)
    inputs, targets = examples(topics, seed=1)

    ranking = ranker.rank(inputs)

    assert (ranking.assigned == targets).mean() > 0.98
    assert ranking.assigned[~targets.any(axis=1)].mean() < 0.02
    assert ranking.relevances.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_stored_ranker_gives_one_vector_the_result_that_it_had_in_a_batch(tmp_path):
    inputs, targets = examples(4)
    ranker, _ = fit_ranker(inputs, Labels.of(targets), QUICK)
    for name, array in ranker.to_arrays().items():
        np.save(tmp_path / name, array)

    stored = Ranker.from_arrays({f.stem: np.load(f, mmap_mode="r") for f in tmp_path.iterdir()})

    for alone, together in zip(stored.rank(inputs[7]), ranker.rank(inputs), strict=True):
        assert alone.tolist() == together[7].tolist()
    with pytest.raises(ValueError, match="do not fit"):
        replace(stored, pairs=stored.pairs[:, :2])


def test_unranked_topic_takes_no_relevance():
    inputs, targets = examples(4)
    ranker, _ = fit_ranker(inputs, Labels.of(targets), replace(QUICK, unranked=1))
    vector = 100 + np.array([1.0, 0, 0, 1])

    assert ranker.rank(vector).assigned.tolist() == [True, False, False, True]
    assert ranker.rank(vector).relevances[3] == 0


def test_unknown_cells_are_not_learnt_as_negatives():
    inputs, targets = examples(2)
    known = np.random.default_rng(2).random(targets.shape) < 0.3

    heads = fit_heads(inputs, Labels.of(targets & known, known), HEADS)

    assert ((heads.logits(inputs) > 0) == targets).mean() > 0.97


def test_hidden_layer_learns_what_no_linear_head_can():
    inputs = np.random.default_rng(0).normal(size=(600, 2))
    targets = inputs.prod(axis=1, keepdims=True) > 0

    heads = fit_heads(inputs, Labels.of(targets), HEADS)

    assert ((heads.logits(inputs) > 0) == targets).mean() > 0.9


def test_pair_learns_that_one_topic_implies_the_other():
    random = np.random.default_rng(0)
    parent = random.random(2000) < 0.5
    child = parent & (random.random(2000) < 0.5)
    logits = np.zeros((2000, 2), np.float32)

    pairs, counts = fit_pairs(logits, Labels.of(np.c_[parent, child]), shrinkage=1.0)

    alone = expit(pairs[0] + pairs[1] * np.log(0.5))
    assert alone[0, 1] == pytest.approx(0.5, abs=0.05)
    assert alone[1, 0] < 0.02
    assert counts[0, 1] == counts[1, 0] == parent.sum() + 1


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    truth = random.normal(0, 2, (20_000, 1))
    labels = Labels.of(random.random(truth.shape) < expit(truth))

    calibration = fit_calibration(3 * truth + 3, labels, shrinkage=2.0)

    assert calibration[:, 0] == pytest.approx([-1, 1 / 3], abs=0.06)


def test_best_cut_lies_in_the_gap_that_misplaces_fewest_topics():
    scores = np.array([[0.5, 0.3, 0.15, 0.05], [0.1, 0.2, 0.3, 0.4], [1, 0, 0, 0]])
    labels = Labels.of([[1, 1, 0, 0], [0, 0, 0, 1], [1, 1, 0, 0]])

    assert best_cuts(scores, labels, lowest=0.0) == pytest.approx([0.225, 0.35, 0.5])


def test_emphasis_and_averaging_leave_the_odds_true():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(4000, 1))
    labels = Labels.of(random.random(inputs.shape) < expit(2 * inputs - 2))
    settings = replace(HEADS, hidden=2, emphasis=4.0, members=2, score_blocks=(0,), epochs=40)

    logits = fit_heads(inputs, labels, settings).logits(np.array([[0.0], [1.0]]))

    assert logits.ravel() == pytest.approx([-2, 0], abs=0.3)

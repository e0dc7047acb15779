import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.svm import LinearSVC

from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.sparse import (
    SparseSettings,
    fit_latent,
    fit_linear,
    out_of_fold_scores,
)


def noise(rows, columns):
    return random_array((rows, columns), density=0.1, format="csr", dtype=np.float32, rng=0)


def test_weights_are_liblinears_and_unknown_cells_are_left_out():
    random = np.random.default_rng(0)
    features = noise(200, 40)
    targets = features @ random.normal(size=(40, 3)) > 0.3
    weights = random.integers(0, 3, targets.shape)

    model = fit_linear(features, Labels.of(targets, weights), SparseSettings(epochs=300))

    for topic in range(3):
        peer = LinearSVC(intercept_scaling=0.1**0.5, tol=1e-8)
        peer.fit(features, targets[:, topic], sample_weight=weights[:, topic])
        assert model.weights[:, topic] == pytest.approx(peer.coef_[0], abs=1e-3)


def test_out_of_fold_scores_cannot_recall_a_row_or_its_twin():
    twice = np.repeat(np.arange(200), 2)
    features = noise(200, 600)[twice]
    targets = np.random.default_rng(0).random((200, 1))[twice] < 0.5

    def accuracy(groups):
        scores = out_of_fold_scores(features, Labels.of(targets, groups=groups))
        return ((scores > 0) == targets).mean()

    assert accuracy(groups=None) > 0.8
    assert accuracy(groups=twice) < 0.6


def test_latent_map_spans_the_data_and_no_more():
    random = np.random.default_rng(0)
    features = random.random((50, 3)) @ random.random((3, 30))

    latent = fit_latent(csr_array(features), 10)

    assert latent.shape == (30, 3)
    assert features @ latent @ latent.T == pytest.approx(features, abs=1e-3)


def test_folds_spread_a_rare_topic():
    targets = np.c_[np.ones(100), np.arange(100) < 5]

    held_out = [held for _, held in Labels.of(targets).folds(5)]

    assert [targets[held, 1].sum() for held in held_out] == [1] * 5
    assert sorted(np.concatenate(held_out)) == list(range(100))


def test_focus_finds_one_telling_word_among_many():
    features = noise(600, 1000).sign() / np.float32(10)
    targets = features[:, [0]].toarray() > 0

    def accuracy(focus):
        model = fit_linear(
            features, Labels.of(targets), SparseSettings(focus=focus), np.arange(300)
        )
        return ((model.scores(features[300:]) > 0) == targets[300:]).mean()

    assert accuracy(focus=True) > accuracy(focus=False) + 0.03

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from rubricator.classifier import estimators
from rubricator.classifier.evaluation.measures import measure
from rubricator.classifier.evaluation.methods import METHODS, make_estimator
from tests.classifier.evaluation.made_up import counts_and_topics, unit_rows

QUICK = {"hidden": 16, "steps": 60}


@pytest.fixture(scope="module")
def data():
    counts, truth = counts_and_topics(rows=500, topics=10)
    truth[:, -1] = False
    features = unit_rows(counts)
    return features[:400], truth[:400].astype(int), features[400:], truth[400:]


@pytest.mark.parametrize("name", [*METHODS, "svm+threshold"])
def test_method_finds_overlapping_topics_and_never_an_unseen_one(name, data):
    train, labels, test, truth = data
    estimator = make_estimator(name, overlapping=True)
    if name.startswith("pairwise"):
        estimator.set_params(**QUICK)

    scores, assigned, _ = estimator.fit(train, labels).rank(test)

    figures = measure(truth, scores, assigned)
    assert figures["ranking_loss"] < 0.05
    assert figures["micro_f1"] > 0.8
    assert assigned.sum(axis=1).max() > 1
    assert not assigned[:, -1].any()
    assert (scores.argmax(axis=1) != 9).all()


@pytest.mark.parametrize(
    "estimator", [estimators.PairwiseClassifier(**QUICK), estimators.LiteralPairwiseClassifier()]
)
def test_shortcut_gives_relevances_to_fewer_topics_and_keeps_the_winner(estimator, data):
    train, labels, test, _ = data

    full, short = (
        estimator.set_params(shortlist=share).fit(train, labels).decision_function(test)
        for share in (1.0, 1 / 3)
    )

    assert ((full > 0).sum(axis=1) == 10).all()
    assert ((short > 0).sum(axis=1) == 8).all()
    assert (full.argmax(axis=1) == short.argmax(axis=1)).mean() > 0.9


def test_estimator_is_tuned_inside_a_pipeline():
    texts = ["poker and roulette", "poker chips", "flour and eggs", "sift the flour"] * 3
    classes = ["gambling", "gambling", "food", "food"] * 3
    pipeline = make_pipeline(TfidfVectorizer(), estimators.PairwiseClassifier(**QUICK))

    search = GridSearchCV(pipeline, {"pairwiseclassifier__cost": [0.5, 2]}, cv=2)

    assert search.fit(texts, classes).predict(["eggs", "roulette"]).tolist() == ["food", "gambling"]


def test_threshold_cuts_the_ranking_of_a_scikit_learn_classifier(data):
    train, labels, test, truth = data

    assigned = (
        estimators.RelevanceThreshold(KNeighborsClassifier()).fit(train, labels).predict(test)
    )

    assert (assigned == truth).mean() > 0.93


def test_naive_bayes_on_classes_is_scikit_learns():
    counts, truth = counts_and_topics(rows=200, topics=4)
    classes = truth.argmax(axis=1)

    scores = estimators.NaiveBayes(alpha=1).fit(counts, classes).decision_function(counts)

    expected = MultinomialNB(alpha=1).fit(counts, classes).predict_log_proba(counts)
    assert scores == pytest.approx(expected, abs=1e-3)


def test_prind_follows_its_formula():
    # P(w | c) is (3/4, 1/4) and (1/3, 2/3), so P(first class | w) is 9/13 and 3/11.
    model = estimators.PrInd(alpha=1).fit([[2, 0], [0, 1]], [[1, 0], [0, 1]])

    assert model.decision_function([[1, 3]])[0, 0] == pytest.approx(9 / 13 / 4 + 3 / 11 * 3 / 4)


def test_ml_knn_follows_its_formula():
    # Every row's neighbour has its class: (2 + 1) / (2 + 2) against (0 + 1) / (2 + 2).
    rows, labels = [[1, 0], [1, 0.1], [0, 1], [0.1, 1]], [[1, 0], [1, 0], [0, 1], [0, 1]]

    scores = estimators.MLkNN(n_neighbors=1).fit(rows, labels).decision_function([[1, 0]])

    assert scores[0] == pytest.approx([np.log(3), -np.log(3)])


def test_first_stump_asks_for_the_telling_term():
    rows = csr_array([[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1]])

    model = estimators.AdaBoostMH(rounds=1).fit(rows, [[1, 0], [1, 0], [0, 1], [0, 1]])

    vote = np.log(3) / 2
    assert model.decision_function(rows[1:3]).ravel() == pytest.approx([vote, -vote, -vote, vote])

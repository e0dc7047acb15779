import pytest
from sklearn.utils.estimator_checks import check_estimator

from rubricator.classifier import estimators

ESTIMATORS = [
    estimators.PairwiseClassifier(hidden=4, steps=10),
    estimators.LiteralPairwiseClassifier(),
    estimators.RelevanceThreshold(estimators.Centroids(), folds=2),
    estimators.MMP(),
    estimators.AdaBoostMH(rounds=10),
    estimators.MLkNN(),
    estimators.OneVsAllSVM(),
    estimators.TunedLinear(costs=(1.0,), folds=2),
    estimators.NaiveBayes(),
    estimators.Centroids(),
    estimators.PrInd(),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_estimator_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)

    assert sum(result["status"] == "passed" for result in results) > 50

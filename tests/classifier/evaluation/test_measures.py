import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn import metrics

from rubricator.classifier.evaluation.comparison import compare
from rubricator.classifier.evaluation.measures import PAPER_MEASURES, measure


@pytest.mark.parametrize("seed", range(5))
def test_measures_equal_scikit_learns_even_with_ties(seed):
    random = np.random.default_rng(seed)
    truth, assigned = random.random((2, 60, 5)) < 0.4
    scores = random.integers(0, 6, truth.shape).astype(float)

    assert measure(truth, scores, assigned) == pytest.approx(
        {
            "coverage": metrics.coverage_error(truth, scores) - truth.any(axis=1).mean(),
            "ranking_loss": metrics.label_ranking_loss(truth, scores),
            "hamming_loss": metrics.hamming_loss(truth, assigned),
            "average_precision": metrics.label_ranking_average_precision_score(truth, scores),
            "micro_f1": metrics.f1_score(truth, assigned, average="micro"),
            "macro_f1": metrics.f1_score(truth, assigned, average="macro"),
            "accuracy": metrics.accuracy_score(truth, assigned),
        }
    )


def test_only_significant_differences_win_points():
    values = {"high": [5, 7, 6, 8], "low": [1, 2, 2, 3], "noisy": [-3, 12, -1, 9]}
    values["twin"] = values["low"]

    comparison = compare(
        {name: [dict.fromkeys(PAPER_MEASURES, v) for v in own] for name, own in values.items()}
    )

    # Low values win three measures and lose average precision.
    assert list(comparison.order.items()) == [("low", 2), ("twin", 2), ("noisy", 0), ("high", -4)]
    first = comparison.differences[0]
    assert (first.measure, first.better, first.by) == ("coverage", "low", 4.5)
    assert first.p_value == pytest.approx(ttest_rel(values["high"], values["low"]).pvalue)

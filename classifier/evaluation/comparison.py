"""Which differences are real: the paired t-test, and the order by wins and losses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.stats import ttest_1samp

from rubricator.classifier.evaluation.measures import PAPER_MEASURES

SIGNIFICANCE = 0.05


@dataclass(frozen=True, slots=True)
class Difference:
    measure: str
    better: str
    worse: str
    by: float
    p_value: float
    significant: bool


@dataclass(frozen=True, slots=True)
class Comparison:
    folds: int
    differences: list[Difference]
    #: Best first: +1 for each significant win on a measure, -1 for each loss.
    order: dict[str, int]


def compare(folds: Mapping[str, Sequence[Mapping[str, float]]]) -> Comparison:
    """`folds` holds each candidate's measures on the same two or more folds."""
    differences, points = [], dict.fromkeys(folds, 0)
    for first, second in combinations(folds, 2):
        pairs = list(zip(folds[first], folds[second], strict=True))
        for measure, more_is_better in PAPER_MEASURES.items():
            gaps = [one[measure] - other[measure] for one, other in pairs]
            mean, p_value = float(np.mean(gaps)), _p_value(gaps)
            better, worse = (first, second) if (mean > 0) == more_is_better else (second, first)
            significant = p_value < SIGNIFICANCE
            differences.append(Difference(measure, better, worse, abs(mean), p_value, significant))
            points[better] += significant
            points[worse] -= significant
    order = dict(sorted(points.items(), key=lambda entry: -entry[1]))
    return Comparison(len(next(iter(folds.values()))), differences, order)


def _p_value(gaps: list[float]) -> float:
    if np.ptp(gaps) < 1e-12:  # Without spread, t is infinite or undefined.
        return float(abs(gaps[0]) < 1e-12)
    return float(ttest_1samp(gaps, 0).pvalue)

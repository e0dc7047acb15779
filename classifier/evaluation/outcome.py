"""What one candidate said of the test rows, and what that cost."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rubricator.classifier.arrays import Mask
from rubricator.classifier.estimators import Prediction
from rubricator.classifier.evaluation.measures import measure
from rubricator.classifier.training.solvers.labels import Rows


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    rows: Rows
    truth: Mask
    prediction: Prediction
    #: Any of features, model_bytes, train_seconds and predict_seconds.
    costs: dict[str, float]

    def measures(self, part: Rows | slice = slice(None)) -> dict[str, float]:
        scores, assigned, _ = self.prediction
        return measure(self.truth[part], scores[part], assigned[part])


def pooled(outcomes: Sequence[Outcome]) -> Outcome:
    """The folds of a cross-validation as one test, at the mean cost of a fold."""
    predictions = zip(*(outcome.prediction for outcome in outcomes), strict=True)
    return Outcome(
        np.concatenate([outcome.rows for outcome in outcomes]),
        np.vstack([outcome.truth for outcome in outcomes]),
        Prediction(*map(np.vstack, predictions)),
        mean_costs(outcomes),
    )


def mean_costs(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {cost: fmean(each.costs[cost] for each in outcomes) for cost in outcomes[0].costs}


def size_of(fitted: object) -> int:
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(fitted, protocol=5, buffer_callback=arrays.append)
    return len(rest) + sum(array.raw().nbytes for array in arrays)

"""A whole evaluation: which splits are run, and what is said of their outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.comparison import Comparison, compare
from rubricator.classifier.evaluation.dataset import Dataset, Split
from rubricator.classifier.evaluation.outcome import Outcome, pooled
from rubricator.classifier.evaluation.trials import Plan, run_trials
from rubricator.classifier.training.measures import Counts, ranking_losses
from rubricator.classifier.training.solvers.labels import Labels

#: Of a cross-validation, unless the user says otherwise.
FOLDS = 5
#: A test set costs nothing to cut, so the t-test gets more parts than a cross-validation has.
TEST_PARTS = 10


@dataclass(frozen=True, slots=True)
class Evaluation:
    #: On the test rows; without any, on the training rows, each as it was when held out.
    outcomes: dict[str, Outcome]
    #: Given two candidates or more.
    comparison: Comparison | None


@dataclass(frozen=True, slots=True)
class TopicFigures:
    topic: str
    documents: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, slots=True)
class Mistake:
    id: str
    missed: list[str]
    wrongly_given: list[str]


def evaluate(data: Dataset, plan: Plan, folds: int | None = None) -> Evaluation:
    """Test on the test rows, and cross-validate if there are none or `folds` is given."""
    tested = run_trials(data, [data.split], plan) if len(data.split.test) else {}
    outcomes = {name: only for name, (only,) in tested.items()}
    several = len(plan.views) > 1 or len(plan.methods) > 1
    if outcomes and not (folds and several):
        return compared_on_parts(data, outcomes)
    crossed = run_trials(data, _folds(data, folds or FOLDS, plan.seed), plan)
    measures = {name: [fold.measures() for fold in each] for name, each in crossed.items()}
    return Evaluation(
        outcomes or {name: pooled(each) for name, each in crossed.items()},
        compare(measures) if several else None,
    )


def compared_on_parts(data: Dataset, outcomes: dict[str, Outcome]) -> Evaluation:
    """Compare outcomes on one test set by cutting it into disjoint parts."""
    rows = data.split.test
    if len(outcomes) < 2 or len(rows) < 2:
        return Evaluation(outcomes, None)
    parts = [held for _, held in Labels.of(data.truth[rows]).folds(TEST_PARTS)]
    measures = {name: [each.measures(part) for part in parts] for name, each in outcomes.items()}
    return Evaluation(outcomes, compare(measures))


def _folds(data: Dataset, count: int, seed: int) -> list[Split]:
    rows = data.split.train
    if len(rows) < 2 * count:
        raise InputError(f"{count} folds need {2 * count} documents, and there are {len(rows)}.")
    labels = Labels.of(data.truth[rows], groups=data.groups[rows])
    return [Split(rows[kept], rows[held]) for kept, held in labels.folds(count, seed)]


def topic_figures(outcome: Outcome, topics: Sequence[str]) -> list[TopicFigures]:
    counts = Counts.of(outcome.truth, outcome.prediction.assigned)
    columns = counts.true, counts.precision, counts.recall, counts.f1
    return list(map(TopicFigures, topics, *(column.tolist() for column in columns)))


def worst_mistakes(outcome: Outcome, data: Dataset, count: int) -> list[Mistake]:
    """Wrongly judged rows: the worst ranked first, and of equals the most confidently wrong."""
    truth, (scores, assigned, confidences) = outcome.truth, outcome.prediction
    wrong = np.flatnonzero((truth != assigned).any(axis=1))
    conviction = np.where(truth == assigned, 0, np.where(truth, -confidences, confidences))
    order = np.lexsort((conviction.sum(axis=1)[wrong], ranking_losses(truth, scores)[wrong]))
    names = np.array(data.topics)
    return [
        Mistake(
            data.ids[outcome.rows[row]],
            missed=names[truth[row] & ~assigned[row]].tolist(),
            wrongly_given=names[assigned[row] & ~truth[row]].tolist(),
        )
        for row in wrong[order[::-1][:count]]
    ]

"""Training and testing every method on every representation and split."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import fmean
from time import thread_time
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rubricator.classifier.errors import InputError
from rubricator.classifier.estimators import Prediction
from rubricator.classifier.evaluation.dataset import Dataset, Split, View
from rubricator.classifier.evaluation.methods import DEFAULT_METHOD, make_estimator
from rubricator.classifier.training.measures import Truth, measure
from rubricator.classifier.training.solvers.labels import Rows

#: Like `map`: lazy and in order, but perhaps in other processes.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True, slots=True)
class TrialPlan:
    views: Sequence[View]
    methods: Sequence[str] = (DEFAULT_METHOD,)
    seed: int = 0
    map: Mapper = map
    #: Also find the overlap of vocabularies, which reads the documents once more.
    overlap: bool = False

    def name(self, view: View, method: str) -> str:
        if len(self.views) == 1:
            return method
        return view.name if len(self.methods) == 1 else f"{method}, {view.name}"


@dataclass(frozen=True, slots=True, eq=False)
class Outcome:
    rows: Rows
    truth: Truth
    prediction: Prediction
    #: Any of features, model_bytes, train_seconds, predict_seconds and vocabulary_overlap.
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


def run_trials(data: Dataset, splits: Sequence[Split], plan: TrialPlan) -> dict[str, list[Outcome]]:
    """Each candidate's outcome on each split. All methods share a split's matrices."""
    prepared = plan.map(partial(_vectorise, data, plan.overlap), product(plan.views, splits))
    jobs = ((matrices, method) for matrices in prepared for method in plan.methods)
    outcomes: dict[str, list[Outcome]] = {}
    done = plan.map(partial(_train_and_test, plan.seed), jobs)
    for (view, _, method), outcome in zip(
        product(plan.views, splits, plan.methods), done, strict=True
    ):
        outcomes.setdefault(plan.name(view, method), []).append(outcome)
    return outcomes


@dataclass(frozen=True, slots=True, eq=False)
class _Matrices:
    train: csr_array
    train_truth: Truth
    test: csr_array
    test_truth: Truth
    test_rows: Rows
    costs: dict[str, float]


def _vectorise(data: Dataset, overlap: bool, job: tuple[View, Split]) -> _Matrices:
    view, split = job
    began = thread_time()
    train, vectorise, terms = view.fit(data, split)
    fitted = thread_time()
    if not train.nnz:
        raise InputError(f"The training documents have no features as {view.name}.")
    test, truth = vectorise(split.test), data.truth[:, split.topics]
    costs = {
        "features": train.shape[1],
        "train_seconds": fitted - began,
        "predict_seconds": thread_time() - fitted,
    }
    if overlap:
        shared = np.isin(terms(split.test), terms(split.train))
        costs["vocabulary_overlap"] = int(shared.sum()) / max(len(shared), 1)
    return _Matrices(train, truth[split.train], test, truth[split.test], split.test, costs)


def _train_and_test(seed: int, job: tuple[_Matrices, str]) -> Outcome:
    matrices, method = job
    truth, topics = matrices.train_truth, matrices.train_truth.shape[1]
    if topics == 1:  # scikit-learn would read a single column as a list of classes.
        truth = np.hstack([truth, ~truth])
    estimator = make_estimator(method, overlapping=(truth.sum(axis=1) != 1).any(), seed=seed)
    began = thread_time()
    try:
        estimator.fit(matrices.train, truth.astype(np.int8))
        fitted = thread_time()
        prediction = estimator.rank(matrices.test)
    except ValueError as error:
        raise InputError(f"{method} cannot use these data: {error}") from error
    costs = matrices.costs | {
        "train_seconds": matrices.costs["train_seconds"] + fitted - began,
        "predict_seconds": matrices.costs["predict_seconds"] + thread_time() - fitted,
        "model_bytes": _size(estimator),
    }
    prediction = Prediction(*(cells[:, :topics] for cells in prediction))
    return Outcome(matrices.test_rows, matrices.test_truth, prediction, costs)


def _size(estimator: object) -> int:
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(estimator, protocol=5, buffer_callback=arrays.append)
    return len(rest) + sum(array.raw().nbytes for array in arrays)

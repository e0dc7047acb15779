"""Training and testing every method on every representation and split."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from time import thread_time
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Mask
from rubricator.classifier.errors import InputError
from rubricator.classifier.estimators import Prediction
from rubricator.classifier.evaluation.dataset import Dataset, Split, View
from rubricator.classifier.evaluation.methods import RUBRIC, make_estimator
from rubricator.classifier.evaluation.outcome import Outcome, size_of
from rubricator.classifier.training.solvers.labels import Rows

#: Like `map`: lazy and in order, but perhaps in other processes.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True, slots=True)
class Plan:
    views: Sequence[View]
    #: Unless given, the default method of the views.
    methods: Sequence[str] = ()
    seed: int = 0
    map: Mapper = map

    @property
    def tried(self) -> Sequence[str]:
        return self.methods or [self.views[0].default_method]

    def name(self, view: View, method: str) -> str:
        if len(self.views) == 1:
            return method
        return view.name if len(self.methods) <= 1 else f"{method}, {view.name}"


def run_trials(data: Dataset, splits: Sequence[Split], plan: Plan) -> dict[str, list[Outcome]]:
    """Each candidate's outcome on each split. Methods that read matrices share them."""
    methods = plan.tried
    cases, rivals = list(product(plan.views, splits)), [m for m in methods if m != RUBRIC]
    served = plan.map(partial(_serve, data), cases if RUBRIC in methods else [])
    prepared = plan.map(partial(_vectorise, data), cases if rivals else [])
    jobs = ((matrices, method) for matrices in prepared for method in rivals)
    done = plan.map(partial(_train_and_test, plan.seed), jobs)
    outcomes: dict[str, list[Outcome]] = {}
    for (view, _), method in product(cases, methods):
        outcome = next(served if method == RUBRIC else done)
        outcomes.setdefault(plan.name(view, method), []).append(outcome)
    return outcomes


def _serve(data: Dataset, job: tuple[View, Split]) -> Outcome:
    view, split = job
    return view.try_training(data, split)


@dataclass(frozen=True, slots=True, eq=False)
class _Matrices:
    train: csr_array
    train_truth: Mask
    test: csr_array
    test_truth: Mask
    test_rows: Rows
    costs: dict[str, float]


def _vectorise(data: Dataset, job: tuple[View, Split]) -> _Matrices:
    view, split = job
    began = thread_time()
    train, vectorise, _ = view.fit(data, split)
    fitted = thread_time()
    if not train.nnz:
        raise InputError(f"The training documents have no features as {view.name}.")
    test, truth = vectorise(split.test), data.truth[:, split.topics]
    costs = {
        "features": train.shape[1],
        "train_seconds": fitted - began,
        "predict_seconds": thread_time() - fitted,
    }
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
        "model_bytes": size_of(estimator),
    }
    prediction = Prediction(*(cells[:, :topics] for cells in prediction))
    return Outcome(matrices.test_rows, matrices.test_truth, prediction, costs)

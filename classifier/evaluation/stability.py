"""Whether a gain holds up: random splits, at several training shares and numbers of topics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.dataset import Dataset, Split, View
from rubricator.classifier.evaluation.outcome import Outcome, mean_costs
from rubricator.classifier.evaluation.trials import Plan, run_trials
from rubricator.classifier.training.measures import Values

SPLITS = 5
TRAINING_SHARES = (0.2, 0.4, 0.6, 0.8)
TOPIC_COUNTS = (2, 5, 10, 25)
#: The share used while the number of topics varies.
USUAL_SHARE = 0.6
#: A gain or a loss is a change in accuracy by more than this share of the first candidate's.
NOTABLE = 0.05
#: With fewer documents, the smallest share would train on none of a topic's.
LEAST_DOCUMENTS = 5


@dataclass(frozen=True, slots=True)
class Stability:
    """One candidate over the random splits of one setting."""

    name: str
    training_share: float
    topics: int
    accuracy: float
    deviation: float
    gains: int
    losses: int
    features: float
    #: The share of the test documents' distinct terms that the training documents have too.
    vocabulary_overlap: float


def analyse_stability(data: Dataset, plan: Plan) -> list[Stability]:
    """Uses the training rows only. Gains and losses are against the first candidate."""
    results = []
    for share, topics, splits in _settings(data, plan.seed):
        outcomes = run_trials(data, splits, plan)
        overlaps: dict[str, float] = {}
        for view in plan.views:
            shared = fmean(plan.map(partial(_overlap, data, view), splits))
            overlaps |= {plan.name(view, method): shared for method in plan.tried}
        baseline = _accuracies(next(iter(outcomes.values())))
        for name, own in outcomes.items():
            accuracies, costs = _accuracies(own), mean_costs(own)
            results.append(
                Stability(
                    name,
                    share,
                    topics,
                    accuracy=float(accuracies.mean()),
                    deviation=float(accuracies.std(ddof=1)),
                    gains=int((accuracies > baseline * (1 + NOTABLE)).sum()),
                    losses=int((accuracies < baseline * (1 - NOTABLE)).sum()),
                    features=costs["features"],
                    vocabulary_overlap=overlaps[name],
                )
            )
    return results


def _settings(data: Dataset, seed: int) -> Iterator[tuple[float, int, list[Split]]]:
    random, rows = np.random.default_rng(seed), data.split.train
    usable = np.flatnonzero(data.truth[rows].sum(axis=0) >= LEAST_DOCUMENTS)
    if not len(usable):
        raise InputError(f"The stability analysis needs {LEAST_DOCUMENTS} documents of a topic.")

    def draw(share: float, count: int) -> Split:
        topics = np.sort(random.permutation(usable)[:count])
        truth = data.truth[rows]
        # Documents about none of the data's topics are fair negatives in every setting.
        chosen = random.permutation(rows[truth[:, topics].any(axis=1) | ~truth.any(axis=1)])
        train, test = np.split(chosen, [round(share * len(chosen))])
        return Split(train, test, topics)

    settings = [(share, len(usable)) for share in TRAINING_SHARES]
    settings += [(USUAL_SHARE, count) for count in TOPIC_COUNTS if count < len(usable)]
    for share, count in settings:
        yield share, count, [draw(share, count) for _ in range(SPLITS)]


def _overlap(data: Dataset, view: View, split: Split) -> float:
    terms = view.fit(data, split).terms
    shared = np.isin(terms(split.test), terms(split.train))
    return int(shared.sum()) / max(len(shared), 1)


def _accuracies(outcomes: list[Outcome]) -> Values:
    return np.array([outcome.measures()["accuracy"] for outcome in outcomes])

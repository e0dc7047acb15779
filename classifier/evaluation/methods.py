"""The methods that can be evaluated, by name."""

from collections.abc import Callable
from functools import partial

from rubricator.classifier import estimators
from rubricator.classifier.errors import InputError
from rubricator.classifier.estimators import RelevanceThreshold, TopicClassifier

#: The model that `train --closed` makes. It reads documents, and the others matrices.
RUBRIC = "rubric"
METHODS: dict[str, Callable[[], TopicClassifier]] = {
    "pairwise": estimators.PairwiseClassifier,
    "pairwise-no-shortcut": partial(estimators.PairwiseClassifier, shortlist=1.0),
    "literal": estimators.LiteralPairwiseClassifier,
    "literal-shortcut": partial(estimators.LiteralPairwiseClassifier, shortlist=1 / 3),
    "mmp": estimators.MMP,
    "adaboost-mh": estimators.AdaBoostMH,
    "ml-knn": estimators.MLkNN,
    "svm": estimators.OneVsAllSVM,
    "tuned-linear": estimators.TunedLinear,
    "naive-bayes": estimators.NaiveBayes,
    "centroids": estimators.Centroids,
    "prind": estimators.PrInd,
}
#: After any name, this has the method's ranking cut by the threshold in relevance space.
THRESHOLDED = "+threshold"


def make_estimator(name: str, *, overlapping: bool = False, seed: int = 0) -> TopicClassifier:
    """Where topics are `overlapping`, methods that only rank are given the threshold unasked."""
    base = name.removesuffix(THRESHOLDED)
    if base not in METHODS:
        names = ", ".join((RUBRIC, *METHODS))
        raise InputError(f"There is no method {name!r}. Use one of: {names}.")
    estimator = METHODS[base]()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    only_ranks = isinstance(estimator, estimators.Centroids | estimators.PrInd)
    return (
        RelevanceThreshold(estimator) if base != name or (overlapping and only_ranks) else estimator
    )

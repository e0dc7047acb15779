"""From URLs' log-odds to results, at a cost that suits one URL as well as a million."""

import math

from rubricator.classifier.arrays import Floats, Mask
from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.result import Result


def results_of(names: tuple[str, ...], probabilities: Floats, assigned: Mask) -> list[Result]:
    """The arrays have a row for each URL and a column for each of `names`."""
    found: list[list[str]] = [[] for _ in range(len(assigned))]
    for cell in assigned.ravel().nonzero()[0].tolist():
        found[cell // len(names)].append(names[cell % len(names)])
    results = []
    for row, topics in zip(probabilities.tolist(), found, strict=True):
        scores = dict(zip(names, row, strict=True))
        if len(topics) > 1:
            topics.sort(key=scores.__getitem__, reverse=True)
        results.append(Result(scores, tuple(topics)))
    return results


@inner
def probability(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -30.0)))


@compiled
def write_url_scores(
    logits: Floats, cuts: Floats, columns: Ints, probabilities: Floats, assigned: Mask
) -> None:
    """Write one classifier's topics into its `columns` of the two arrays."""
    for url in range(len(logits)):
        for topic in range(len(columns)):
            probabilities[url, columns[topic]] = probability(logits[url, topic])
            assigned[url, columns[topic]] = logits[url, topic] > cuts[topic]

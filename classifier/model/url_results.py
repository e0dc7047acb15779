"""From URLs' log-odds to results, at a cost that suits one URL as well as a million."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.result import Result

Marks = NDArray[np.bool_]


class _Guess(Result):
    """Its `scores` are made when first read: that costs more than classifying the URL."""

    _names: tuple[str, ...]
    _probabilities: Floats
    _row: int
    topics, link_count, partial = (), 0, False

    @cached_property
    def scores(self) -> dict[str, float]:
        return dict(zip(self._names, self._probabilities[self._row].tolist(), strict=True))

    @cached_property
    def link_topics(self) -> dict[str, int]:
        return {}


def results_of(names: tuple[str, ...], probabilities: Floats, assigned: Marks) -> list[Result]:
    """The arrays have a row for each URL and a column for each of `names`."""
    topics: list[tuple[str, ...]] = [()] * len(probabilities)
    for cell in _likeliest_first(probabilities, assigned).tolist():
        topics[cell // len(names)] += (names[cell % len(names)],)
    results: list[Result] = []
    for row, found in enumerate(topics):
        guess = object.__new__(_Guess)
        fields: dict[str, Any] = guess.__dict__
        fields["_names"], fields["_probabilities"] = names, probabilities
        fields["_row"], fields["topics"] = row, found
        results.append(guess)
    return results


@inner
def probability(logit: float) -> float:
    return 1 / (1 + math.exp(-max(logit, -30.0)))


@compiled
def write_url_scores(
    logits: Floats, cuts: Floats, columns: Ints, probabilities: Floats, assigned: Marks
) -> None:
    """Write one classifier's topics into its `columns` of the two arrays."""
    for url in range(len(logits)):
        for topic in range(len(columns)):
            probabilities[url, columns[topic]] = probability(logits[url, topic])
            assigned[url, columns[topic]] = logits[url, topic] > cuts[topic]


@compiled
def _likeliest_first(probabilities: Floats, assigned: Marks) -> NDArray[np.int64]:
    """The numbers of the assigned cells, row by row."""
    cells, count = np.empty(assigned.size, np.int64), 0
    for row in range(len(assigned)):
        first, offset = count, row * assigned.shape[1]
        for column in range(assigned.shape[1]):
            if assigned[row, column]:
                place, own = count, probabilities[row, column]
                while place > first and probabilities[row, cells[place - 1] - offset] < own:
                    cells[place] = cells[place - 1]
                    place -= 1
                cells[place], count = offset + column, count + 1
    return cells[:count]

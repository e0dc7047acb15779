"""What many corrections have in common, as a shift of each topic's log-odds.

The shift is f(x) = sum_i a_i k(x_i, x), with k the squared cosine of two sketches. The weights are
those of a support vector machine with squared hinge loss, found by dual coordinate descent (Hsieh
et al., ICML 2008): f should reach a margin at each corrected document, and stay at zero for
ordinary documents of the background. Without the background, a run of corrections that all say
"spam" would teach that any common word is a sign of spam.

No one origin may teach anything about others. Corrections are fitted only if those that say the
same come from many origins, and the origin that adds most to a document's f is left out of it.

The model's own scores play no part, so the fit holds when the model is replaced.
"""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.corrections.background import Background

#: Only this many of the newest documents are fitted, which bounds time and memory.
MOST_FITTED = 1000
FEWEST_ORIGINS = 8

#: In log-odds. The margin reaches half of this when a topic has `_HALF_TRUST` corrections.
_MARGIN = 35.0
_HALF_TRUST = 8
#: How far f may miss: the larger, the softer.
_CORRECTION_SLACK, _BACKGROUND_SLACK = 0.3, 0.3
#: Chance likeness gives unrelated documents about this much of f, so less counts as none.
_NOISE = 1.25
#: Beyond this many, each correction weighs less, or a whole mailbox would outvote the background.
_FULL_WEIGHT = 50
#: The background's weights grow as corrections push on it. The whole of f is scaled down to keep
#: their root mean square within this, which bounds the harm that any number of corrections does.
_MOST_STRAIN = 0.85
_PASSES = 20
#: A weight below this moves no score enough to repay its time.
_LEAST_WEIGHT = 0.05

SketchVectors = NDArray[np.int8]


class TopicShifts:
    def __init__(
        self,
        vectors: SketchVectors,
        labels: Sequence[Mapping[str, bool]],
        origins: Sequence[Hashable],
        background: Background,
    ) -> None:
        labels, origins = labels[-MOST_FITTED:], origins[-MOST_FITTED:]
        self._widespread = _widespread(labels, origins)
        self._topics = sorted({topic for topic, _ in self._widespread})
        if not self._topics:
            return
        points = np.vstack([vectors[-MOST_FITTED:], background.vectors])
        scales = inverse_lengths(points)
        kernel = _kernel(points, scales)
        weights = np.array([_weights(kernel, topic, labels, background) for topic in self._topics])
        kept = np.abs(weights).max(axis=0) >= _LEAST_WEIGHT
        self._points, self._scales = points[kept], scales[kept]
        self._weights = np.ascontiguousarray(weights[:, kept])
        numbers = {origin: number for number, origin in enumerate(origins)}
        self._origins = np.array([numbers[each] for each in origins], np.int64)[kept[: len(labels)]]

    def shifts(self, vector: SketchVectors) -> dict[str, float]:
        """Only of the topics that shift at all."""
        if not self._topics:
            return {}
        values = _evaluate(self._points, self._scales, self._weights, self._origins, vector)
        return {
            topic: value
            for topic, value in zip(self._topics, values.tolist(), strict=True)
            if value and (topic, value > 0) in self._widespread
        }


def _widespread(
    labels: Sequence[Mapping[str, bool]], origins: Sequence[Hashable]
) -> set[tuple[str, bool]]:
    voices = {
        (label, origin)
        for said, origin in zip(labels, origins, strict=True)
        for label in said.items()
    }
    counts = Counter(label for label, _ in voices)
    return {label for label, count in counts.items() if count >= FEWEST_ORIGINS}


def _weights(
    kernel: Floats, topic: str, labels: Sequence[Mapping[str, bool]], background: Background
) -> Floats:
    signs = np.array([2 * said[topic] - 1 if topic in said else 0 for said in labels])
    count, others = np.count_nonzero(signs), len(background.vectors)
    margins = signs * _MARGIN * count / (count + _HALF_TRUST)
    slack = [_CORRECTION_SLACK * max(1, count / _FULL_WEIGHT), _BACKGROUND_SLACK]
    weights = _fit(
        kernel,
        np.append(np.flatnonzero(signs), len(labels) + np.arange(others)),
        np.append(signs, background.signs(topic)).astype(np.float32),
        np.append(margins, np.zeros(others)).astype(np.float32),
        np.repeat(slack, [len(labels), others]).astype(np.float32),
    )
    strain = math.sqrt(np.mean(weights[len(labels) :] ** 2))
    return weights * np.float32(_MOST_STRAIN / max(strain, _MOST_STRAIN))


@compiled
def cosine(first: SketchVectors, second: SketchVectors, scale: np.float32) -> np.float32:
    """`scale` is the product of their inverse lengths."""
    # The sum cannot exceed 512 * 7 * 7, and narrow sums let the processor do more at once.
    total = np.int16(0)
    for place in range(len(first)):
        total = np.int16(total + np.int16(first[place]) * np.int16(second[place]))
    return np.float32(total) * scale


@compiled
def inverse_lengths(vectors: SketchVectors) -> Floats:
    scales = np.empty(len(vectors), np.float32)
    for row in range(len(vectors)):
        scales[row] = max(cosine(vectors[row], vectors[row], np.float32(1)), np.float32(1)) ** -0.5
    return scales


@compiled
def _likeness(
    points: SketchVectors, scales: Floats, vector: SketchVectors, scale: np.float32
) -> Floats:
    likeness = np.empty(len(points), np.float32)
    for row in range(len(points)):
        likeness[row] = max(cosine(points[row], vector, scales[row] * scale), np.float32(0)) ** 2
    return likeness


@compiled
def _kernel(points: SketchVectors, scales: Floats) -> Floats:
    kernel = np.empty((len(points), len(points)), np.float32)
    for row in range(len(points)):
        likeness = _likeness(points[: row + 1], scales, points[row], scales[row])
        for column in range(row + 1):
            kernel[row, column] = kernel[column, row] = likeness[column]
    return kernel


@compiled
def _fit(
    kernel: Floats, rows: NDArray[np.int64], signs: Floats, margins: Floats, slack: Floats
) -> Floats:
    """A row with a sign may overshoot its margin that way; one without must meet it."""
    weights, values = np.zeros(len(kernel), np.float32), np.zeros(len(kernel), np.float32)
    for _ in range(_PASSES):
        for row in rows:
            miss = margins[row] - values[row] - slack[row] * weights[row]
            step = miss / (kernel[row, row] + slack[row])
            if (weights[row] + step) * signs[row] < 0:
                step = -weights[row]
            if abs(step) > 1e-3:
                weights[row] += step
                for column in range(len(kernel)):
                    values[column] += step * kernel[row, column]
    return weights


@compiled
def _evaluate(
    points: SketchVectors,
    scales: Floats,
    weights: Floats,
    origins: NDArray[np.int64],
    vector: SketchVectors,
) -> Floats:
    """`origins` numbers those of the corrections, which come first among the points."""
    likeness = _likeness(points, scales, vector, inverse_lengths(vector.reshape(1, -1))[0])
    shifts = np.zeros(len(weights), np.float32)
    for topic in range(len(weights)):
        total = np.float32(0)
        for row in range(len(points)):
            total += weights[topic, row] * likeness[row]
        if abs(total) > _NOISE:
            sign = np.sign(total)
            shares = np.zeros(MOST_FITTED, np.float32)
            for row in range(len(origins)):
                shares[origins[row]] += sign * weights[topic, row] * likeness[row]
            # Not `shares.max()`, whose compiled code would import SciPy's BLAS on loading.
            largest = np.float32(0)
            for share in shares:
                largest = max(largest, share)
            shifts[topic] = sign * max(abs(total) - largest, np.float32(0))
    return shifts

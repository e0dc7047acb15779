"""One document's relevances from its pairwise comparisons, by the Rao-Kupper model.

``margins[k, j]`` is the log-odds of "k and not j, given k or j". With a and b the probabilities
of (k, j) and (j, k), only k holds with probability a(1 - b), only j with (1 - a)b, and the rest
is a tie. The model says that k beats j with probability ``p_k / (p_k + θ p_j)``, so up to a
constant the log-likelihood is

    sum of s_kj log(p_k / (p_k + θ p_j))  +  (T / 2) log(θ² - 1)

where s_kj is the weight of "k does not lose to j" and T that of ties, over ordered pairs.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled

Doubles = NDArray[np.float64]

#: Saturated pairs would leave no ties and put the maximum at infinity.
MAX_MARGIN = 12.0
#: Training and serving stop alike: once a sweep moves no relevance, nor θ, by this share.
TOLERANCE = 2e-3
MAX_SWEEPS = 500
#: Two topics that are both unlikely have a = b = 1/2, and so tie half of the time: θ = 3.
_FIRST_THETA = 3.0


@compiled
def maximise(holds: Doubles, ties: float, p: Doubles, tolerance: float) -> float:
    """Move p, in place, to the maximum of the likelihood and return θ. `holds` is s, `ties` T.

    θ takes the minorisation-maximisation step. The step for p solves the same equation as
    that method's, with its terms grouped as Newman (JMLR, 2023) does for Bradley-Terry:
    a clear winner then arrives in a sweep or two, not in hundreds.
    """
    size, theta = len(p), _FIRST_THETA
    yields = holds.T.copy()
    for _ in range(MAX_SWEEPS):
        change = pressure = total = 0.0
        for k in range(size):
            own, up, down = p[k], 0.0, 0.0
            for j in range(size):
                ahead, behind = own + theta * p[j], theta * own + p[j]
                shared = 1.0 / (ahead * behind)
                up += holds[k, j] * p[j] * behind * shared
                down += yields[k, j] * ahead * shared
            p[k] = up / down
            change = max(change, abs(p[k] / own - 1.0))
            pressure += up
            total += p[k]
        for k in range(size):
            p[k] /= total
        half = ties / (2.0 * pressure)
        previous, theta = theta, half + math.sqrt(1.0 + half * half)
        if max(change, abs(theta / previous - 1.0)) < tolerance:
            break
    return theta


@compiled
def outcomes(margins: Floats, counts: Floats, topics: NDArray[np.int64]) -> tuple[Doubles, float]:
    """The weights s and T among `topics`. `counts` is symmetric and positive."""
    holds, ties = np.zeros((len(topics), len(topics))), 0.0
    for row in range(len(topics)):
        for column in range(row):
            k, j = topics[row], topics[column]
            # Odds against a and b.
            not_a = math.exp(-min(max(margins[k, j], -MAX_MARGIN), MAX_MARGIN))
            not_b = math.exp(-min(max(margins[j, k], -MAX_MARGIN), MAX_MARGIN))
            unit = counts[k, j] / ((1.0 + not_a) * (1.0 + not_b))
            tie = unit * (1.0 + not_a * not_b)
            holds[row, column] = tie + unit * not_b
            holds[column, row] = tie + unit * not_a
            ties += 2.0 * tie
    return holds, ties


@compiled
def _votes(margins: Floats, start: Floats) -> Doubles:
    """The pairs that each topic wins, plus under one vote from `start` to settle draws."""
    votes = np.empty(len(margins))
    for k in range(len(margins)):
        wins = 0
        for j in range(len(margins)):
            wins += margins[k, j] > margins[j, k]
        votes[k] = wins + 0.5 * start[k]
    return votes


@compiled
def _best(votes: Doubles, size: int) -> NDArray[np.int64]:
    best = np.zeros(size, np.int64)
    for k in range(len(votes)):
        place = 0
        for j in range(len(votes)):
            place += (votes[j] > votes[k]) | ((votes[j] == votes[k]) & (j < k))
        if place < size:
            best[place] = k
    return best


@compiled
def compare(margins: Floats, counts: Floats, start: Floats, shortlist: int, merits: Floats) -> None:
    """Write each topic's merit: its relevance if it is among the `shortlist` with most votes.

    The others have no relevance. Their merits lie below zero, in the order of their votes.
    `start` holds a first guess for each topic, in (0, 1].
    """
    votes = _votes(margins, start)
    topics = _best(votes, min(shortlist, len(votes)))
    p = np.ones(len(topics))
    if len(topics) > 1:
        for place in range(len(topics)):
            p[place] = start[topics[place]]
        holds, ties = outcomes(margins, counts, topics)
        maximise(holds, ties, p, TOLERANCE)
    for k in range(len(votes)):
        merits[k] = votes[k] / len(votes) - 1.0
    for place in range(len(topics)):
        merits[topics[place]] = p[place]

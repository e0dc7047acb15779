"""The `auto` scheme: learn which neighbours to trust, and for what.

Adding a neighbour's text assumes that it has the page's topic, yet a lecture's notes link to a
course without being one. So a first classifier guesses each page's topics from its own text,
and a page gets, as further features, the mean guess over each kind of neighbour: those it links
to and those that link to it, by where they lie, and those listed beside it by a third page.
The second classifier then weighs each kind for each topic, as it does any other feature.
"""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from sklearn.preprocessing import normalize

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.neighbours.neighbourhood import Neighbourhood, Relation
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.sparse import fit_linear, out_of_fold_scores

#: The length of one kind's features, beside a page's own terms of length 1.
_WEIGHT = 0.4
#: From a margin to log-odds.
_SHARPNESS = 4.0


def _guess_topics(train: csr_array, labels: Labels, rows: Rows, pages: csr_array) -> Floats:
    """Shares of 1 for each of `pages`; those that are training `rows` get them out of fold."""
    margins = fit_linear(train, labels).scores(pages)
    margins[rows[rows >= 0]] = out_of_fold_scores(train, labels, folds=3)[rows >= 0]
    guesses = expit(_SHARPNESS * margins)
    # The remainder is for "none of the topics".
    return floats(guesses / (guesses.sum(axis=1, keepdims=True) + expit(-_SHARPNESS)))


def surrounded(terms: csr_array, around: csr_array) -> csr_array:
    """Pages' terms beside their rows of `surroundings`."""
    return normalize(hstack((terms, around), format="csr"))


def surroundings(
    neighbourhood: Neighbourhood, train: csr_array, labels: Labels, rows: Rows, pages: csr_array
) -> csr_array:
    """A row for each page and a last, empty one; a column for each kind of neighbour and topic."""
    guesses = _guess_topics(train, labels, rows, pages)
    size, places = len(guesses), neighbourhood.places
    links = _graph(neighbourhood.targets)
    pairs = zip(*links.nonzero(), strict=True)
    relations = np.array([places[source].relation(places[target]) for source, target in pairs])
    kinds = [
        csr_array((relations == relation, links.indices, links.indptr), links.shape)
        for relation in Relation
    ]
    kinds += [kind.T for kind in kinds]
    if neighbourhood.depth > 1:
        reached = (neighbourhood.reached(row) for row in range(size))
        kinds.append(
            _graph([own[n:] for own, n in zip(reached, np.diff(links.indptr), strict=True)])
        )
    counted = np.hstack((guesses, np.ones((size, 1), np.float32)))
    sums = [kind @ counted for kind in kinds]
    # Through each page that links here, to its other targets; a short list says more than a long.
    listers = links.T / np.maximum(np.diff(links.indptr), 1)
    sums.append(listers @ (links @ counted) - listers.sum(axis=1)[:, None] * counted)
    means = np.hstack([each[:, :-1] / np.maximum(each[:, -1:], 1e-3) for each in sums])
    means = np.vstack((means, np.zeros_like(means[:1])))
    return csr_array(floats(_WEIGHT * means * (means > 0.01)))


def _graph(targets: list[list[int]]) -> csr_array:
    columns = np.array([target for own in targets for target in own], np.int32)
    starts = np.cumsum([0, *map(len, targets)])
    return csr_array((np.ones(len(columns)), columns, starts), (len(targets), len(targets)))

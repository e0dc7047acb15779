"""Labelled rows, and the ways to turn them into matrices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from rubricator.classifier.arrays import Mask
from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.outcome import Outcome
from rubricator.classifier.training.solvers.labels import Rows


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    train: Rows
    test: Rows
    #: The topics to tell apart; all by default.
    topics: Rows | slice = field(default_factory=lambda: slice(None))


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    """The training and the test rows together."""

    #: A sparse matrix, or a list of documents.
    content: Any
    ids: list[str]
    topics: list[str]
    truth: Mask
    #: Rows of one group stay on one side of a fold.
    groups: NDArray[Any]
    #: Its test rows may be none.
    split: Split


class Fitted(NamedTuple):
    """A representation that has seen the training rows."""

    train: csr_array
    #: The matrix of other rows.
    vectorise: Callable[[Rows], csr_array]
    #: The distinct terms of any rows, whether or not they became features.
    terms: Callable[[Rows], NDArray[Any]]


class View(Protocol):
    """A representation of a data set's rows."""

    default_method: ClassVar[str]

    @property
    def name(self) -> str: ...

    def fit(self, data: Dataset, split: Split) -> Fitted: ...

    def try_training(self, data: Dataset, split: Split) -> Outcome:
        """Test the model that `train --closed` makes of the training rows."""


@dataclass(frozen=True, slots=True)
class Vectors:
    """Ready vectors, less the columns that no training row uses. Counts become TF-IDF."""

    default_method: ClassVar[str] = "pairwise"
    name: str = "vectors"

    def try_training(self, data: Dataset, split: Split) -> Outcome:
        raise InputError("The method rubric needs documents, not vectors.")

    def fit(self, data: Dataset, split: Split) -> Fitted:
        def terms(rows: Rows) -> NDArray[Any]:
            return np.unique(data.content[rows].indices)

        def vectorise(rows: Rows) -> csr_array:
            matrix = data.content[rows][:, used]
            return weighting.transform(matrix) if weighting else matrix

        used = terms(split.train)
        values = data.content.data
        counts = len(used) > 0 and (values > 0).all() and not (values % 1).any()
        weighting = TfidfTransformer(sublinear_tf=True) if counts else None
        if weighting:
            weighting.fit(data.content[split.train][:, used])
        return Fitted(vectorise(split.train), vectorise, terms)

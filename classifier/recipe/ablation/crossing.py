"""The stages of `fit_rubric` on fixed folds, so that variants can share those they leave alone."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Floats
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.features.words import Bag
from rubricator.classifier.model.ranking.heads import Heads
from rubricator.classifier.training.rubrics import RubricSettings, Stages, term_matrix
from rubricator.classifier.training.solvers.heads import fit_heads
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.sparse import fit_linear

FOLDS = 3


class Crossed(NamedTuple):
    #: Each row's, from heads that never saw its group.
    logits: Floats
    #: Those of the last fold.
    heads: Heads


@dataclass(frozen=True, slots=True)
class Crossing:
    settings: RubricSettings
    term_labels: Labels
    head_labels: Labels
    #: The rows kept and the rows held out.
    folds: list[tuple[Rows, Rows]]

    @classmethod
    def of(cls, settings: RubricSettings, labels: Labels, stages: Stages) -> Self:
        heads = labels if stages.heads is None else labels.reweighted(stages.heads)
        return cls(settings, labels, heads, list(labels.folds(FOLDS)))

    def without(self, unwanted: NDArray[np.bool_]) -> Self:
        """These rows are still judged, but nothing learns from them."""
        return replace(self, folds=[(kept[~unwanted[kept]], held) for kept, held in self.folds])

    def with_heads(self, **changes: int) -> Self:
        ranker = self.settings.ranker
        heads = replace(ranker.heads, **changes)  # type: ignore[arg-type]
        return replace(self, settings=replace(self.settings, ranker=replace(ranker, heads=heads)))

    def matrix(self, bags: list[Bag]) -> csr_array:
        most, least = self.settings.most_terms, self.settings.least_documents
        return term_matrix(bags, Vocabulary.fit(bags, most, least))

    def term_scores(self, matrix: csr_array) -> Floats:
        scores = np.zeros_like(self.term_labels.targets)
        for kept, held in self.folds:
            linear = fit_linear(matrix, self.term_labels, self.settings.sparse, kept)
            scores[held] = matrix[held] @ linear.weights
        return scores

    def crossed(self, *blocks: Floats) -> Crossed:
        """The blocks of columns make up the dense vector."""
        inputs, logits = np.hstack(blocks), np.zeros_like(self.head_labels.targets)
        for kept, held in self.folds:
            heads = fit_heads(inputs, self.head_labels, self.settings.ranker.heads, kept)
            logits[held] = heads.logits(inputs[held])
        return Crossed(logits, heads)

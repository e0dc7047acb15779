"""A shipped rubric with one part taken away."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rubricator.classifier.arrays import Floats, Mask
from rubricator.classifier.model.rubric import Rubric
from rubricator.classifier.training.rubrics import Examples, RubricSettings, Stages, fit_rubric
from rubricator.classifier.training.solvers.labels import Labels

FOLDS = 3
Figures = dict[str, float]


@dataclass(frozen=True, slots=True, eq=False)
class Variant:
    examples: Examples
    labels: Labels
    topics: tuple[str, ...]
    settings: RubricSettings
    stages: Stages

    def fit(self) -> tuple[Rubric, Floats]:
        """The rubric, and each row's logits from fits that never saw its group."""
        ranker = replace(self.settings.ranker, folds=FOLDS)
        settings = replace(self.settings, folds=FOLDS, ranker=ranker)
        return fit_rubric(self.examples, self.labels, self.topics, settings, self.stages)

    def without_rows(self, unwanted: Mask) -> Self:
        """These rows are still judged, but their labels teach nothing."""
        wanted = ~unwanted[:, None]
        stages = Stages(*(None if each is None else each * wanted for each in self.stages))
        labels = self.labels.reweighted(self.labels.weights * wanted)
        return replace(self, labels=labels, stages=stages)

    def without_inputs(self, columns: slice) -> Self:
        """Columns of the context: the meaning, the amount of text, then the extras."""
        contexts = np.copy(self.examples.contexts)
        contexts[:, columns] = 0
        return replace(self, examples=self.examples._replace(contexts=contexts))

    def with_heads(self, **changes: int) -> Self:
        ranker = self.settings.ranker
        heads = replace(ranker.heads, **changes)  # type: ignore[arg-type]
        return replace(self, settings=replace(self.settings, ranker=replace(ranker, heads=heads)))

"""Fitting a rubric: the one way in which the shipped model and users' own are trained."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.document import Kind
from rubricator.classifier.features.representation import Representation
from rubricator.classifier.features.rows import ByteRows
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.features.words import Bag
from rubricator.classifier.model.analysis import Analysis
from rubricator.classifier.model.rubric import Extra, Rubric, context_of, count_terms
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.ranker import RankerSettings, fit_ranker
from rubricator.classifier.training.solvers.sparse import SparseSettings, fit_linear

#: Told what is about to be done.
Progress = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class RubricSettings:
    kinds: tuple[Kind, ...] = (Kind.PAGE, Kind.MAIL)
    representation: Representation = field(default_factory=Representation)
    extra: Extra = Extra.NONE
    most_terms: int = 200_000
    least_documents: int = 2
    sparse: SparseSettings = field(default_factory=SparseSettings)
    folds: int = 5
    ranker: RankerSettings = field(default_factory=RankerSettings)


class Examples(NamedTuple):
    """What training keeps of its documents."""

    bags: list[Bag]
    contexts: Floats

    @classmethod
    def of(cls, analysis: Iterable[Analysis], settings: RubricSettings) -> "Examples":
        bags, contexts = [], []
        for each in analysis:
            # The arrays are views of buffers as long as the text.
            keys, firsts, counts = count_terms(each, settings.representation).bag
            bags.append(Bag(keys.copy(), firsts.copy(), counts.copy()))
            contexts.append(context_of(each, settings.extra))
        return cls(bags, floats(contexts))


class Stages(NamedTuple):
    """Cell weights for the later stages, where they are not the labels' own."""

    heads: Floats | None = None
    #: Of the pairs, the threshold and the calibration: what traffic is expected to look like.
    tuning: Floats | None = None


def term_matrix(bags: list[Bag], vocabulary: Vocabulary) -> csr_array:
    rows, values = map(np.concatenate, zip(*map(vocabulary.weigh, bags), strict=True))
    known = rows >= 0
    ends = np.cumsum([0] + [len(bag.keys) for bag in bags])
    starts = np.concatenate(([0], np.cumsum(known)))[ends].astype(np.int32)
    return csr_array((values[known], rows[known], starts), shape=(len(bags), vocabulary.size))


def fit_rubric(
    examples: Examples,
    labels: Labels,
    topics: tuple[str, ...],
    settings: RubricSettings,
    stages: Stages | None = None,
    progress: Progress = lambda step: None,
) -> tuple[Rubric, Floats]:
    """The rubric, and each example's logits from fits that never saw its group."""
    stages = stages or Stages()
    scores = np.empty_like(labels.targets)
    for number, (kept, held) in enumerate(labels.folds(settings.folds), 1):
        progress(f"Scoring terms, fold {number} of {settings.folds}")
        # Each fold has its own vocabulary: unknown terms weigh less than known ones, so with a
        # shared one new documents would score higher than those that the cuts were set on.
        vocabulary, weights = _fit_terms(examples.bags, labels, kept, settings)
        scores[held] = term_matrix([examples.bags[row] for row in held], vocabulary) @ weights
    progress("Weighing terms")
    vocabulary, weights = _fit_terms(examples.bags, labels, np.arange(len(labels)), settings)
    progress("Fitting heads, pairs and threshold")
    ranker, logits = fit_ranker(
        np.hstack((scores, examples.contexts)),
        labels if stages.heads is None else labels.reweighted(stages.heads),
        settings.ranker,
        stages.tuning,
    )
    parts = settings.kinds, settings.representation, settings.extra, vocabulary
    return Rubric(topics, *parts, ByteRows.of(weights), ranker), logits


def _fit_terms(
    bags: list[Bag], labels: Labels, rows: Rows, settings: RubricSettings
) -> tuple[Vocabulary, Floats]:
    chosen = [bags[row] for row in rows]
    vocabulary = Vocabulary.fit(chosen, settings.most_terms, settings.least_documents)
    matrix = term_matrix(chosen, vocabulary)
    return vocabulary, fit_linear(matrix, labels.take(rows), settings.sparse).weights

"""Fitting a rubric: the one estimator of `train`, `evaluate`, the recipe and its ablation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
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
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.ranker import (
    RankerSettings,
    fit_ranker,
    out_of_fold_logits,
)
from rubricator.classifier.training.solvers.sparse import SparseSettings, fit_linear

#: Told what is about to be done.
Progress = Callable[[str], None]
#: Further examples for the terms' scores, given the rows that a fit may learn from.
MoreExamples = Callable[[Rows], tuple[list[Bag], Labels]]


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
    #: If given, the heads take the one of these decays that cross-validates best.
    decays: tuple[float, ...] = ()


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
    more: MoreExamples | None = None,
) -> tuple[Rubric, Floats]:
    """The rubric, and each example's logits from fits that never saw its group."""
    stages = stages or Stages()
    scores = np.empty_like(labels.targets)
    for number, (kept, held) in enumerate(labels.folds(settings.folds), 1):
        progress(f"Scoring terms, fold {number} of {settings.folds}")
        # Each fold has its own vocabulary: unknown terms weigh less than known ones, so with a
        # shared one new documents would score higher than those that the cuts were set on.
        vocabulary, weights = _fit_terms(examples.bags, labels, kept, settings, more)
        scores[held] = term_matrix([examples.bags[row] for row in held], vocabulary) @ weights
    progress("Weighing terms")
    vocabulary, weights = _fit_terms(examples.bags, labels, np.arange(len(labels)), settings, more)
    progress("Fitting heads, pairs and threshold")
    inputs = np.hstack((scores, examples.contexts))
    labels = labels if stages.heads is None else labels.reweighted(stages.heads)
    chosen = _best_decay(inputs, labels, settings) if settings.decays else settings.ranker
    ranker, logits = fit_ranker(inputs, labels, chosen, stages.tuning)
    parts = settings.kinds, settings.representation, settings.extra, vocabulary
    return Rubric(topics, *parts, ByteRows.of(weights), ranker), logits


def _best_decay(inputs: Floats, labels: Labels, settings: RubricSettings) -> RankerSettings:
    def loss(heads: HeadSettings) -> float:
        logits = out_of_fold_logits(inputs, labels, heads, folds=3)
        return float((labels.weights * (np.logaddexp(0, logits) - labels.targets * logits)).sum())

    choices = (replace(settings.ranker.heads, decay=decay) for decay in settings.decays)
    return replace(settings.ranker, heads=min(choices, key=loss))


def _fit_terms(
    bags: list[Bag], labels: Labels, rows: Rows, settings: RubricSettings, more: MoreExamples | None
) -> tuple[Vocabulary, Floats]:
    chosen, labels = [bags[row] for row in rows], labels.take(rows)
    if more:
        added, theirs = more(rows)
        chosen += added
        labels = Labels.of(
            np.vstack((labels.targets, theirs.targets)), np.vstack((labels.weights, theirs.weights))
        )
    vocabulary = Vocabulary.fit(chosen, settings.most_terms, settings.least_documents)
    matrix = term_matrix(chosen, vocabulary)
    return vocabulary, fit_linear(matrix, labels, settings.sparse).weights

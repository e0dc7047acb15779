"""One rubric of a user's model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rubricator.classifier.arrays import Mask
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.analysis import Analysis, analyse
from rubricator.classifier.model.ranking.ranker import Ranker
from rubricator.classifier.model.rubric import Rubric
from rubricator.classifier.model.storage import Parts
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.result import THREATS
from rubricator.classifier.training.choices import Features, most_terms
from rubricator.classifier.training.measures import Counts
from rubricator.classifier.training.neighbour_examples import NeighbourExamples
from rubricator.classifier.training.rubrics import (
    Examples,
    MoreExamples,
    Progress,
    RubricSettings,
    fit_rubric,
)
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.ranker import RankerSettings
from rubricator.classifier.training.solvers.sparse import SparseSettings
from rubricator.classifier.training.training_set import TrainingSet

#: Linear: hidden units gained nothing, even on 5,000 examples.
_HEADS = HeadSettings(hidden=0, decay=30, dropout=0.1, score_blocks=(0,), epochs=8)
#: Topics still count as exclusive if this share of the examples, such as copies, has several.
_STRAYS = 0.01
_SECOND_TOPIC = 0.9


def fit_own_rubric(
    training_set: TrainingSet,
    kinds: tuple[Kind, ...],
    base: Parts,
    link_classifiers: dict[Document, UrlClassifier],
    features: Features,
    neighbours: Neighbourhood | None,
    progress: Progress,
) -> tuple[Rubric, Mask]:
    """The rubric, and the topics that each row is given by fits that never saw it."""

    def analyses(documents: Sequence[Document]) -> Iterator[Analysis]:
        for document in documents:
            own = (link_classifiers[document],) if document in link_classifiers else ()
            classifiers = (*base.url_classifiers, *own) if features.link_topics else ()
            yield analyse(document, base.lexicon, classifiers)

    def fit(more: MoreExamples | None) -> tuple[Rubric, Mask]:
        rubric, logits = fit_rubric(examples, labels, topics, settings, None, progress, more)
        if not threats and _are_exclusive(labels):
            rubric = replace(rubric, ranker=_always_the_best(rubric.ranker))
        return rubric, rubric.ranker.rank_logits(logits).assigned

    progress(f"Finding terms: {features.representation}")
    labels, topics = training_set.labels, training_set.topics
    own_documents = [training_set.documents[row] for row in np.flatnonzero(training_set.own)]
    representation = features.fit(
        (each.document, each.link_topics) for each in analyses(own_documents)
    )
    threats = sum(topic in THREATS for topic in topics)
    settings = RubricSettings(
        kinds=kinds,
        representation=representation,
        most_terms=most_terms(representation),
        ranker=RankerSettings(_HEADS, folds=5, unranked=threats),
    )
    if training_set.own.all():
        # Both cost time, which a fit without the ordinary sample has to spare.
        settings = replace(settings, sparse=SparseSettings(focus=True), decays=(30, 300))
    examples = Examples.of(analyses(training_set.documents), settings)
    if not neighbours or neighbours.scheme == "base":
        return fit(None)
    progress(f"Learning from neighbours: {neighbours.scheme}")
    pages = Examples.of(analyses(neighbours.documents), settings).bags
    around = NeighbourExamples(neighbours, pages, training_set, examples.bags)
    if neighbours.scheme != "auto":
        return fit(around.joined_pages)
    helped = fit(around.guessed_pages)
    progress("Trying without neighbours, to keep the better fit")
    return max(helped, fit(None), key=lambda each: Counts.of(labels.targets > 0, each[1]).macro_f1)


def _are_exclusive(labels: Labels) -> bool:
    counts = labels.targets.sum(axis=1)
    return bool(labels.targets.shape[1] > 1 and counts.all() and np.mean(counts > 1) <= _STRAYS)


def _always_the_best(ranker: Ranker) -> Ranker:
    """Assign the topic with most votes however low its score, and another only if near certain."""
    bounds = np.full_like(ranker.bounds, [[0], [_SECOND_TOPIC]])
    return replace(ranker, shortlist=1, threshold=np.zeros_like(ranker.threshold), bounds=bounds)

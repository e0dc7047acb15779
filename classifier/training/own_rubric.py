"""One rubric of a user's model."""

from collections.abc import Iterator, Sequence

import numpy as np

from rubricator.classifier.arrays import Mask
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.model.analysis import Analysis, analyse
from rubricator.classifier.model.rubric import Rubric
from rubricator.classifier.model.storage import Parts
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.neighbours.joining import joined
from rubricator.classifier.result import THREATS
from rubricator.classifier.training.choices import MOST_SINGLE_TERMS, Features, most_terms
from rubricator.classifier.training.measures import Counts
from rubricator.classifier.training.neighbour_trust import guess_topics
from rubricator.classifier.training.rubrics import (
    Examples,
    Progress,
    RubricSettings,
    Stages,
    fit_rubric,
    term_matrix,
)
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.ranker import RankerSettings
from rubricator.classifier.training.training_set import TrainingSet

#: Of a page joined with its neighbours, beside 1 for the page alone.
_JOINED_WEIGHT = 0.5
#: Linear: hidden units gained nothing, even on 5,000 examples.
_HEADS = HeadSettings(hidden=0, decay=30, dropout=0.1, score_blocks=(0,), epochs=8)


def fit_own_rubric(
    training_set: TrainingSet,
    kinds: tuple[Kind, ...],
    base: Parts,
    link_judges: dict[Document, UrlClassifier],
    features: Features,
    neighbours: Neighbourhood | None,
    progress: Progress,
) -> tuple[Rubric, Mask]:
    """The rubric, and the topics that each row is given by fits that never saw it."""

    def analysis(documents: Sequence[Document]) -> Iterator[Analysis]:
        for document in documents:
            own = (link_judges[document],) if document in link_judges else ()
            classifiers = (*base.url_classifiers, *own) if features.link_topics else ()
            yield analyse(document, base.lexicon, classifiers)

    progress(f"Finding terms: {features.representation}")
    own_documents = [
        each for each, own in zip(training_set.documents, training_set.own, strict=True) if own
    ]
    representation = features.fit(
        (each.document, each.link_topics) for each in analysis(own_documents)
    )
    threats = sum(topic in THREATS for topic in training_set.topics)
    settings = RubricSettings(
        ranker=RankerSettings(_HEADS, folds=5, unranked=threats),
        kinds=kinds,
        representation=representation,
        most_terms=most_terms(representation),
    )
    alone = Examples.of(analysis(training_set.documents), settings)
    if not neighbours:
        return _fit(alone, training_set.labels, training_set, settings, progress)
    progress(f"Joining neighbours: {neighbours.scheme}")
    pages = Examples.of(analysis(neighbours.documents), settings)
    fits = [
        _fit(
            *_with_neighbours(alone, training_set, pages, neighbours),
            training_set,
            settings,
            progress,
        )
    ]
    if neighbours.scheme == "auto":
        progress("Trying without neighbours, to keep the better fit")
        fits.append(_fit(alone, training_set.labels, training_set, settings, progress))
    return max(fits, key=lambda fit: Counts.of(training_set.labels.targets > 0, fit[1]).macro_f1)


def _fit(
    examples: Examples,
    labels: Labels,
    training_set: TrainingSet,
    settings: RubricSettings,
    progress: Progress,
) -> tuple[Rubric, Mask]:
    # Live traffic comes a page at a time, so only the terms' scores learn from joined pages.
    rows = len(training_set.labels)
    stages = Stages(heads=np.pad(training_set.labels.weights, ((0, len(labels) - rows), (0, 0))))
    rubric, logits = fit_rubric(examples, labels, training_set.topics, settings, stages, progress)
    return rubric, rubric.ranker.rank_logits(logits[:rows]).assigned


def _with_neighbours(
    examples: Examples, training_set: TrainingSet, pages: Examples, neighbours: Neighbourhood
) -> tuple[Examples, Labels]:
    """Each page that has neighbours once more, joined with them."""
    labels = training_set.labels
    rows = [
        neighbours.row_of(document.url) if own else -1
        for document, own in zip(training_set.documents, training_set.own, strict=True)
    ]
    reached = list(map(neighbours.reached, rows))
    if neighbours.scheme == "auto":
        # Trust a neighbour whose own text points to one of the page's topics.
        vocabulary = Vocabulary.fit(examples.bags, MOST_SINGLE_TERMS)
        train, others = (term_matrix(each.bags, vocabulary) for each in (examples, pages))
        likeliest = guess_topics(train, labels, rows, others).argmax(axis=1)
        reached = [
            [page for page in found if topics[likeliest[page]]]
            for found, topics in zip(reached, labels.targets, strict=True)
        ]
    again = np.flatnonzero([len(found) for found in reached])
    bags = [joined([examples.bags[row], *(pages.bags[p] for p in reached[row])]) for row in again]
    order = np.concatenate((np.arange(len(labels)), again))
    weights = np.vstack((labels.weights, labels.weights[again] * _JOINED_WEIGHT))
    more = Examples(examples.bags + bags, examples.contexts[order])
    return more, labels.take(order).reweighted(weights)

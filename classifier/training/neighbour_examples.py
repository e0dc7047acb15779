"""What neighbours can teach a model that will judge pages alone: more examples of terms."""

import numpy as np

from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.features.words import Bag
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.neighbours.joining import joined
from rubricator.classifier.training.choices import MOST_SINGLE_TERMS
from rubricator.classifier.training.neighbour_trust import surrounded, surroundings
from rubricator.classifier.training.rubrics import term_matrix
from rubricator.classifier.training.solvers.labels import Labels, Rows
from rubricator.classifier.training.solvers.sparse import fit_linear
from rubricator.classifier.training.training_set import TrainingSet

#: Of such an example, beside 1 for one that the user has labelled.
_WEIGHT = 0.5


class NeighbourExamples:
    """Both methods read the labels of the `kept` rows only, so cross-validation stays honest."""

    def __init__(
        self, around: Neighbourhood, pages: list[Bag], training_set: TrainingSet, bags: list[Bag]
    ) -> None:
        self.around, self.pages, self.labels, self.bags = around, pages, training_set.labels, bags
        found = [around.row_of(document.url) for document in training_set.documents]
        #: Each training row's page, or -1.
        self.page_of = np.where(training_set.own, found, -1)

    def joined_pages(self, kept: Rows) -> tuple[list[Bag], Labels]:
        """Each example that has neighbours once more, joined with them."""
        reached = {row: pages for row in kept if (pages := self.around.reached(self.page_of[row]))}
        bags = [joined([self.bags[row], *(self.pages[p] for p in reached[row])]) for row in reached]
        labels = self.labels.take(np.array(list(reached), np.intp))
        return bags, labels.reweighted(labels.weights * _WEIGHT)

    def guessed_pages(self, kept: Rows) -> tuple[list[Bag], Labels]:
        """The unlabelled pages, with the topics that the scheme `auto` gives them."""
        kept = kept[self.page_of[kept] >= 0]
        others = np.setdiff1d(np.arange(len(self.pages)), self.page_of)
        if not (len(kept) and len(others)):
            return [], self.labels.take(kept[:0])
        labels, rows = self.labels.take(kept), self.page_of[kept]
        terms = term_matrix(self.pages, Vocabulary.fit(self.pages, MOST_SINGLE_TERMS))
        around = surroundings(self.around, terms[rows], labels, rows, terms)
        features = surrounded(terms, around[:-1])
        scores = fit_linear(features[rows], labels).scores(features[others])
        # With few examples most margins are negative, so each topic gets its share of the pages.
        cuts = list(map(np.quantile, scores.T, 1 - labels.targets.mean(axis=0)))
        weight = min(_WEIGHT, len(kept) / len(others))
        return [self.pages[page] for page in others], Labels.of(scores > cuts, weight)

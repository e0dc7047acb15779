"""Documents to TF-IDF rows for scikit-learn, by the code that serves live traffic."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from rubricator.classifier.datasets.example import Example, groups_of
from rubricator.classifier.document import Document
from rubricator.classifier.features.stems import AUTO
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.features.words import ALL_UNITS, Bag, bag_of, split_words
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.neighbours.joining import joined
from rubricator.classifier.training.choices import Features, most_terms
from rubricator.classifier.training.links import count_link_topics, fit_links
from rubricator.classifier.training.neighbour_trust import surrounded, surroundings
from rubricator.classifier.training.rubrics import term_matrix
from rubricator.classifier.training.solvers.labels import Labels


class DocumentVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn a sequence of `Document` into sparse TF-IDF rows of about unit length.

    The parameters are those of `Features`, and a `Neighbourhood`, in which documents are looked
    up by their URLs. Link topics and the scheme `auto` are learnt, so they need y: a class for
    each document, or a 0/1 matrix. They are cross-fitted for the training documents, whose rows
    should therefore come from `fit_transform`.

    Attributes
    ----------
    representation_ : Representation
    vocabulary_ : Vocabulary
    links_ : UrlClassifier or None
    surroundings_ : csr_array or None
    """

    def __init__(
        self,
        representation: str = "words",
        *,
        units: tuple[str, ...] = ALL_UNITS,
        language: str = AUTO,
        gram_size: int = 3,
        support: float | None = None,
        episode_size: int = 3,
        neighbours: Neighbourhood | None = None,
    ) -> None:
        self.representation = representation
        self.units = units
        self.language = language
        self.gram_size = gram_size
        self.support = support
        self.episode_size = episode_size
        self.neighbours = neighbours

    def fit(self, X: Sequence[Document], y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Sequence[Document], y: Any = None) -> csr_array:
        settings = {
            name: value for name, value in self.get_params().items() if name != "neighbours"
        }
        features, documents = Features(**settings), list(X)
        self.links_ = self.surroundings_ = None
        link_topics: list[dict[str, int]] = [{}] * len(documents)
        if features.link_topics and any(document.links for document in documents):
            labels = _labels(documents, y)
            topics = tuple(map(str, range(labels.targets.shape[1])))
            self.links_, out_of_fold, _ = fit_links(documents, labels, topics)
            link_topics = list(map(count_link_topics, documents, out_of_fold))
        self.representation_ = features.fit(zip(documents, link_topics, strict=True))
        own = list(map(self._bag, documents, link_topics))
        known = dict(zip(documents, own, strict=True))
        bags = self._expanded(documents, known)
        self.vocabulary_ = Vocabulary.fit(bags, most_terms(self.representation_))
        matrix = term_matrix(bags, self.vocabulary_)
        if self.neighbours and self.neighbours.scheme == "auto":
            pages = term_matrix(self._expanded(self.neighbours.documents, known), self.vocabulary_)
            rows = np.array([self.neighbours.row_of(document.url) for document in documents])
            labels = _labels(documents, y)
            self.surroundings_ = surroundings(self.neighbours, matrix, labels, rows, pages)
        return self._surrounded(matrix, documents)

    def transform(self, X: Sequence[Document]) -> csr_array:
        if not (documents := list(X)):
            return self.transform([Document()])[:0]
        return self._surrounded(term_matrix(self.bags(documents), self.vocabulary_), documents)

    def bags(self, documents: Sequence[Document]) -> list[Bag]:
        """Each document's distinct terms, as keys, whether or not the vocabulary has them."""
        check_is_fitted(self)
        return self._expanded(documents, {})

    def _expanded(self, documents: Sequence[Document], known: dict[Document, Bag]) -> list[Bag]:
        def bag(document: Document) -> Bag:
            if document not in known:
                link_topics = count_link_topics(document, self.links_) if self.links_ else {}
                known[document] = self._bag(document, link_topics)
            return known[document]

        if not self.neighbours or self.neighbours.scheme == "auto":
            return list(map(bag, documents))
        around = self.neighbours.neighbours
        return [joined([bag(document), *map(bag, around(document))]) for document in documents]

    def _bag(self, document: Document, link_topics: Mapping[str, int]) -> Bag:
        words = split_words(document, self.representation_.units)
        terms = self.representation_.terms(words, link_topics)
        keys, firsts, counts = bag_of(terms.keys, terms.weights)
        return Bag(keys.copy(), firsts.copy(), counts.copy())

    def _surrounded(self, matrix: csr_array, documents: Sequence[Document]) -> csr_array:
        if not self.neighbours or self.surroundings_ is None:
            return matrix
        rows = [self.neighbours.row_of(document.url) for document in documents]
        return surrounded(matrix, self.surroundings_[rows])


def _labels(documents: Sequence[Document], y: Any) -> Labels:
    if y is None:
        raise ValueError("Link topics and the scheme auto are learnt from topics, so they need y.")
    y = y.toarray() if issparse(y) else np.asarray(y)
    targets = y if y.ndim == 2 else y[:, None] == np.unique(y)
    topics = (tuple(map(str, np.flatnonzero(row))) for row in targets)
    return Labels.of(targets, groups=groups_of(list(map(Example, documents, topics))))

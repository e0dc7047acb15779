"""Documents to TF-IDF rows for scikit-learn, by the code that serves live traffic."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from rubricator.classifier.document import Document
from rubricator.classifier.features.stems import AUTO
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.features.words import ALL_UNITS, Bag, bag_of, split_words
from rubricator.classifier.learning.labels import Labels
from rubricator.classifier.training.choices import Features, most_terms
from rubricator.classifier.training.links import count_link_topics, fit_links
from rubricator.classifier.training.rubrics import term_matrix


class DocumentVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn a sequence of `Document` into sparse TF-IDF rows of about unit length.

    The parameters are those of `Features`. Link topics are learnt, so they need y: a class for
    each document, or a 0/1 matrix.

    Attributes
    ----------
    representation_ : Representation
    vocabulary_ : Vocabulary
    links_ : UrlClassifier or None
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
    ) -> None:
        self.representation = representation
        self.units = units
        self.language = language
        self.gram_size = gram_size
        self.support = support
        self.episode_size = episode_size

    def fit(self, X: Sequence[Document], y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Sequence[Document], y: Any = None) -> csr_array:
        features, documents = Features(**self.get_params()), list(X)
        self.links_ = None
        link_topics: list[dict[str, int]] = [{}] * len(documents)
        if features.link_topics and any(document.links for document in documents):
            labels = labels_from(y)
            topics = tuple(map(str, range(labels.targets.shape[1])))
            self.links_, strangers, _ = fit_links(documents, labels, topics)
            link_topics = list(map(count_link_topics, documents, strangers))
        self.representation_ = features.fit(zip(documents, link_topics, strict=True))
        bags = list(map(self._bag, documents, link_topics))
        self.vocabulary_ = Vocabulary.fit(bags, most_terms(self.representation_))
        return term_matrix(bags, self.vocabulary_)

    def transform(self, X: Sequence[Document]) -> csr_array:
        bags = self.bags(X)
        if not bags:
            return csr_array((0, self.vocabulary_.size), dtype=np.float32)
        return term_matrix(bags, self.vocabulary_)

    def bags(self, documents: Sequence[Document]) -> list[Bag]:
        """Each document's distinct terms, as keys, whether or not the vocabulary has them."""
        check_is_fitted(self)
        return [
            self._bag(each, count_link_topics(each, self.links_) if self.links_ else {})
            for each in documents
        ]

    def _bag(self, document: Document, link_topics: Mapping[str, int]) -> Bag:
        words = split_words(document, self.representation_.units)
        terms = self.representation_.terms(words, link_topics)
        return Bag(*map(np.copy, bag_of(terms.keys, terms.weights)))


def labels_from(y: Any) -> Labels:
    if y is None:
        raise ValueError("This is learnt from the documents' topics, so it needs y.")
    y = y.toarray() if issparse(y) else np.asarray(y)
    return Labels.of(y if y.ndim == 2 else y[:, None] == np.unique(y))

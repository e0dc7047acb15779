"""A URL classifier that learns from documents' own text, to give their links topics.

Runs of a document's words are written as if they were URLs, so the N-grams learnt from text
are those that a link is read by. A document's real URL is one more example.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.document import Document
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.features.words import split_words
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.urls import UrlSettings, fit_urls

_RUNS, _RUN_WORDS, _HOST_WORDS = 4, 8, 2
#: Shorter words are mostly those that URLs leave out.
_SHORTEST_WORD = 4
_SETTINGS = UrlSettings(
    folds=2, heads=HeadSettings(hidden=0, decay=3, dropout=0, epochs=2, min_steps=150)
)


class LinkTopics(NamedTuple):
    classifier: UrlClassifier
    #: For each document, one that never saw it: a page's links are much like its own URL.
    out_of_fold: list[UrlClassifier]
    #: For each document, the log-odds of its first URL, as if that were new.
    logits: Floats


def fit_links(
    documents: Sequence[Document], labels: Labels, topics: tuple[str, ...], *, crossed: bool = True
) -> LinkTopics:
    """Unless `crossed`, `out_of_fold` repeats the classifier itself."""
    written = [_as_urls(document) for document in documents]
    counts = np.array([len(urls) for urls in written])
    owners = np.repeat(np.arange(len(documents)), counts)
    urls, labels_of_urls = [url for own in written for url in own], labels.take(owners)
    hosts = HostTable.of({})
    classifier, logits = fit_urls(urls, labels_of_urls, topics, hosts, _SETTINGS)
    out_of_fold = [classifier] * len(documents)
    for kept, held in labels.folds(2) if crossed and any(each.links for each in documents) else ():
        rows = np.flatnonzero(np.isin(owners, kept))
        own = [urls[row] for row in rows]
        unbiased = fit_urls(own, labels_of_urls.take(rows), topics, hosts, _SETTINGS)[0]
        for row in held:
            out_of_fold[row] = unbiased
    return LinkTopics(classifier, out_of_fold, logits[counts.cumsum() - counts])


def count_link_topics(document: Document, classifier: UrlClassifier) -> dict[str, int]:
    return classifier.count_topics(classifier.score(document.links).logits)


def _as_urls(document: Document) -> list[str]:
    start = Document(title=document.title, text=document.text[: 20 * _RUNS * _RUN_WORDS])
    words = split_words(start)
    spelled = map(words.spell, words.terms.starts.tolist(), words.terms.ends.tolist())
    long = list(dict.fromkeys(word for word in spelled if len(word) >= _SHORTEST_WORD))
    runs = [long[at : at + _RUN_WORDS] for at in range(0, len(long), _RUN_WORDS)][:_RUNS]
    urls = [f"{''.join(run[:_HOST_WORDS])}.com/{'-'.join(run[_HOST_WORDS:])}" for run in runs]
    return [document.url, *urls] if document.url or not urls else urls

"""From the files that a user names to one data set."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from rubricator.classifier.datasets import Corpus, Example
from rubricator.classifier.datasets.example import groups_of, topics_of
from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.dataset import Dataset, Split
from rubricator.classifier.evaluation.svmlight import read_svmlight


def load_vectors(train: Path, test: Path | None) -> Dataset:
    matrices, ids, labels = [], [], []
    for path in filter(None, (train, test)):
        matrix, own = read_svmlight(path)
        matrices.append(matrix)
        ids += [f"{path.name}, row {row}" for row in range(1, len(own) + 1)]
        labels += own
        if not own:
            raise InputError(f"{path} has no rows.")
    # Hashed features run to billions, and most of scipy spends memory on every column.
    used = np.unique(np.concatenate([matrix.indices for matrix in matrices]))
    content = vstack(
        [
            csr_array((m.data, np.searchsorted(used, m.indices), m.indptr), (m.shape[0], len(used)))
            for m in matrices
        ]
    )
    train_rows, test_rows = np.split(np.arange(len(ids)), [matrices[0].shape[0]])
    topics = sorted({topic for row in labels for topic in row}, key=float)
    return _dataset(content, ids, labels, topics, np.arange(len(ids)), Split(train_rows, test_rows))


def label_documents(
    train: Corpus | None, test: Corpus | None, known: Sequence[str] = ()
) -> Dataset:
    """A corpus with both splits gives only its role's; a lone `train` also gives its test split.

    With `known`, other topics are ignored.
    """
    trained, marked = _by_split(train)
    if test is None:
        tested = marked
    else:
        unmarked, marked_test = _by_split(test)
        trained, tested = trained or marked, marked_test or unmarked
    if (train and not trained) or (test and not tested):
        raise InputError("There is no labelled document to train on, or none to test on.")
    examples = trained + tested
    topics = [topic for topic in topics_of(examples) if not known or topic in known]
    if known and not topics:
        raise InputError(f"No document has one of the model's topics: {', '.join(known)}.")
    return _dataset(
        [example.document for example in examples],
        [example.id for example in examples],
        [example.topics or () for example in examples],
        topics,
        np.unique_inverse(groups_of(examples))[1],
        Split(*np.split(np.arange(len(examples)), [len(trained)])),
    )


def _by_split(corpus: Corpus | None) -> tuple[list[Example], list[Example]]:
    """The labelled examples that are not marked as the test split, and those that are."""
    labelled = [each for each in corpus.examples if each.topics is not None] if corpus else []
    return (
        [each for each in labelled if each.split != "test"],
        [each for each in labelled if each.split == "test"],
    )


def _dataset(
    content: Any,
    ids: list[str],
    labels: Sequence[Collection[str]],
    topics: list[str],
    groups: Any,
    split: Split,
) -> Dataset:
    if not topics:
        raise InputError("No document has a topic.")
    truth = np.zeros((len(labels), len(topics)), bool)
    columns = {topic: column for column, topic in enumerate(topics)}
    for row, names in enumerate(labels):
        truth[row, [columns[name] for name in names if name in columns]] = True
    return Dataset(content, ids, topics, truth, groups, split)

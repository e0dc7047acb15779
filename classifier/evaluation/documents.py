"""Documents under evaluation: as one of the representations, or before a finished model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from time import thread_time
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubricator.classifier.datasets import Example
from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.estimators import Prediction
from rubricator.classifier.evaluation.dataset import Dataset, Fitted, Split
from rubricator.classifier.evaluation.methods import RUBRIC
from rubricator.classifier.evaluation.outcome import Outcome, size_of
from rubricator.classifier.evaluation.trials import Mapper
from rubricator.classifier.model.model import Model
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.result import Result
from rubricator.classifier.training.choices import Features
from rubricator.classifier.training.own_topics import Training, train_model
from rubricator.classifier.training.solvers.labels import Rows
from rubricator.classifier.training.vectorizer import DocumentVectorizer

#: Documents sent to a worker at once: a tenth of a second's work.
_BATCH = 500


@dataclass(frozen=True, slots=True)
class Represented:
    default_method: ClassVar[str] = RUBRIC
    features: Features
    neighbours: Neighbourhood | None = None

    @property
    def name(self) -> str:
        scheme = f", {self.neighbours.scheme}" if self.neighbours else ""
        return self.features.representation + scheme

    def fit(self, data: Dataset, split: Split) -> Fitted:
        vectorizer = DocumentVectorizer(**asdict(self.features), neighbours=self.neighbours)
        truth = data.truth[split.train][:, split.topics]
        train = vectorizer.fit_transform(_documents(data, split.train), truth)

        def vectorise(rows: Rows) -> csr_array:
            return vectorizer.transform(_documents(data, rows))

        def terms(rows: Rows) -> NDArray[Any]:
            bags = vectorizer.bags(_documents(data, rows))
            return np.unique(np.concatenate([bag.keys for bag in bags]))

        return Fitted(train, vectorise, terms)

    def try_training(self, data: Dataset, split: Split) -> Outcome:
        topics, truth = np.array(data.topics)[split.topics].tolist(), data.truth[:, split.topics]
        examples = [
            Example(data.content[row], tuple(compress(topics, truth[row]))) for row in split.train
        ]
        trained = {example.document for example in examples}
        around = self.neighbours and self.neighbours.among(
            lambda page: page.document in trained or (page.topics is None and page.split != "test")
        )
        training, began = Training(self.features, closed=True, neighbours=around), thread_time()
        try:
            model = train_model(examples, training).model
        except InputError as error:
            raise InputError(f"`train --closed` cannot use these data: {error}") from error
        fitted = thread_time()
        results = list(map(model.classify, _documents(data, split.test)))
        costs = {
            "features": sum(rubric.vocabulary.size for rubric in model.parts.rubrics),
            "train_seconds": fitted - began,
            "predict_seconds": thread_time() - fitted,
            "model_bytes": size_of(model.parts),
        }
        return Outcome(split.test, truth[split.test], _prediction(results, topics), costs)


def _prediction(results: Sequence[Result], topics: Sequence[str]) -> Prediction:
    """A topic that no training row had scores 0."""
    scores = np.array([[result.scores.get(topic, 0.0) for topic in topics] for result in results])
    assigned = np.array([[topic in result.topics for topic in topics] for result in results])
    return Prediction(scores, assigned, scores)


def _documents(data: Dataset, rows: Rows) -> list[Document]:
    return [data.content[row] for row in rows]


def try_model(folder: Path, data: Dataset, mapper: Mapper = map) -> Outcome:
    """Classify the test rows as live traffic would be."""
    rows = data.split.test
    batches = (_documents(data, rows[at : at + _BATCH]) for at in range(0, len(rows), _BATCH))
    results, seconds = [], 0.0
    for batch, spent in mapper(partial(_classify, folder.absolute()), batches):
        results += batch
        seconds += spent
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    costs = {"model_bytes": size, "predict_seconds": seconds}
    return Outcome(rows, data.truth[rows], _prediction(results, data.topics), costs)


def _classify(folder: Path, documents: Sequence[Document]) -> tuple[list[Result], float]:
    # Loaded anew each time: a cluster's workers outlive the job, and the folder may change.
    model = Model.load(folder)
    model.classify(documents[0])  # Loads the compiled code.
    began = thread_time()
    return list(map(model.classify, documents)), thread_time() - began

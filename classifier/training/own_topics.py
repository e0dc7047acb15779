"""A model of a user's own topics."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rubricator.classifier.datasets.example import Example, topics_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.classifier.model.storage import Parts
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.result import THREATS
from rubricator.classifier.training.choices import Features
from rubricator.classifier.training.links import fit_links
from rubricator.classifier.training.ordinary import ordinary_examples
from rubricator.classifier.training.own_rubric import fit_own_rubric
from rubricator.classifier.training.quality import Quality, measure_topics, topics_to_keep
from rubricator.classifier.training.rubrics import Progress
from rubricator.classifier.training.training_set import TrainingSet

#: Pairs of topics grow with the square. A column of more labels is seldom one of topics.
MOST_TOPICS = 500


@dataclass(frozen=True, slots=True)
class Training:
    features: Features = field(default_factory=Features)
    #: The model whose word vectors the new one starts from.
    base: Path = SHIPPED
    #: Keep the base model's topics as well.
    add: bool = False
    #: Of those, take over the ones that the examples have, however the two compare.
    replace: bool = False
    #: Every document to be judged is like some example, so leave out the ordinary sample.
    closed: bool = False
    neighbours: Neighbourhood | None = None


@dataclass(frozen=True, slots=True)
class Trained:
    model: Model
    training: Training
    qualities: list[Quality]
    #: How many distinct documents it learnt from.
    documents: int
    #: The base model's topics that the new fit decides instead.
    replaced: list[str]


def train_model(
    examples: Sequence[Example],
    training: Training | None = None,
    progress: Progress = lambda step: None,
) -> Trained:
    """Examples that are unlabelled, empty or of the split "test" are left out."""
    training, examples = training or Training(), _usable(examples)
    # The ranker wants the topics that do not compete last.
    topics = tuple(sorted(topics_of(examples), key=lambda topic: topic in THREATS))
    _check(examples, topics, training)
    base = Model.load(training.base).parts
    if not training.add:
        base = Parts(base.lexicon, (), ())
    progress(f"Preparing {len(examples):,} examples of {len(topics)} topics")
    ordinary = () if training.closed else ordinary_examples()
    training_set = TrainingSet.of(
        examples, ordinary, topics, (*base.topics, *THREATS), base.lexicon
    )
    trainer = _Trainer(training_set, base, training, progress)
    parts = trainer.fit()
    qualities = [trainer.qualities[topic] for topic in topics]
    replaced = [each.topic for each in qualities if each.topic in base.topics and not each.kept]
    return Trained(Model(parts), training, qualities, len(examples), replaced)


def _usable(examples: Sequence[Example]) -> list[Example]:
    """A document that stands under several topics becomes one example of them all."""
    merged: dict[Document, Example] = {}
    for example in examples:
        document = example.document
        has_content = document.text or document.title or document.hidden or document.url
        if example.topics is not None and example.split != "test" and has_content:
            earlier = merged.get(document, example).topics or ()
            merged[document] = replace(example, topics=tuple({*earlier, *example.topics}))
    return list(merged.values())


def _check(examples: Sequence[Example], topics: Sequence[str], training: Training) -> None:
    if not topics:
        raise InputError(
            "No example has a topic. Those called ham or none, empty ones and those of the "
            "split test do not count."
        )
    if len(topics) > MOST_TOPICS:
        raise InputError(
            f"There are {len(topics):,} topics, and a model can have {MOST_TOPICS}. "
            "Is the right column taken for the topics? Name it with --label-field."
        )
    for topic in topics if training.closed else ():
        if all(topic in (example.topics or ()) for example in examples):
            raise InputError(f"Every example has the topic {topic}. Add others, or drop --closed.")


class _Trainer:
    def __init__(
        self, training_set: TrainingSet, base: Parts, training: Training, progress: Progress
    ) -> None:
        self.training_set, self.base = training_set, base
        self.training, self.progress = training, progress
        self.parts = base
        self.qualities: dict[str, Quality] = {}
        self.link_classifiers: dict[Document, UrlClassifier] = {}

    def fit(self) -> Parts:
        training_set = self.training_set
        mail, read = training_set.of_kind(Kind.MAIL), ~training_set.of_kind(Kind.URL)
        of_mail = [
            t
            for t in training_set.topics
            if t in THREATS and mail[training_set.examples_of(t)].all()
        ]
        general = [topic for topic in training_set.topics if topic not in of_mail]
        with_text = [topic for topic in general if read[training_set.examples_of(topic)].any()]
        self._refuse_known([topic for topic in general if topic not in with_text])
        # The base model's URL classifier has its lists of hosts, which no new one could replace.
        if new := [topic for topic in general if topic not in self.base.topics]:
            self._fit_urls(training_set.part(np.ones_like(read), new), with_text)
        if with_text:
            self.progress("Drawing near relatives")
            texts = training_set.part(read, with_text).with_relatives(self.base.lexicon)
            self._fit_rubric(texts, (Kind.PAGE, Kind.MAIL))
        if of_mail:
            self._fit_rubric(
                training_set.part(read & (mail | training_set.own), of_mail), (Kind.MAIL,)
            )
        return self.parts

    def _refuse_known(self, url_topics: Sequence[str]) -> None:
        for topic in set(url_topics) & set(self.base.topics):
            raise InputError(
                f"The base model knows {topic}, and bare URLs cannot retrain it. Put them in a "
                "list of the policy, or give the topic another name."
            )

    def _fit_urls(self, training_set: TrainingSet, with_text: Sequence[str]) -> None:
        self.progress("Learning to judge URLs")
        crossed = self.training.features.link_topics
        links = fit_links(
            training_set.documents, training_set.labels, training_set.topics, crossed=crossed
        )
        self.link_classifiers = dict(zip(training_set.documents, links.out_of_fold, strict=True))
        classifiers = (*self.parts.url_classifiers, links.classifier)
        self.parts = self.parts._replace(url_classifiers=classifiers)
        qualities = measure_topics(training_set, links.logits > links.classifier.cuts)
        self.qualities |= {each.topic: each for each in qualities if each.topic not in with_text}

    def _fit_rubric(
        self, training_set: TrainingSet, kinds: tuple[Kind, ...], contest: bool = True
    ) -> None:
        features, neighbours = self.training.features, self.training.neighbours
        rubric, assigned = fit_own_rubric(
            training_set,
            kinds,
            self.base,
            self.link_classifiers,
            features,
            neighbours,
            self.progress,
        )
        self.qualities |= {each.topic: each for each in measure_topics(training_set, assigned)}
        kept = {}
        known = set(training_set.topics) & set(self.base.topics)
        if contest and known and not self.training.replace:
            self.progress("Comparing with the base model")
            theirs = topics_to_keep(training_set, assigned, Model(self.base))
            kept = {each.topic: each for each in theirs}
            self.qualities |= kept
        if not kept:
            self.parts = self.parts._replace(rubrics=(*self.parts.rubrics, rubric))
        elif rest := [topic for topic in training_set.topics if topic not in kept]:
            self._fit_rubric(
                training_set.part(np.ones_like(training_set.own), rest), kinds, contest=False
            )

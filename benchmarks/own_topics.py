"""Users' own topics: what twenty examples a topic give, and how training time grows.

    python -m benchmarks.own_topics --data DIR [--representation NAME] [--validate]

Settings were chosen with --validate, which measures on unused parts of the training splits.
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.support.data import load_mail
from benchmarks.support.table import print_table
from rubricator.classifier.datasets import Example, load_corpus
from rubricator.classifier.document import Document
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.training.choices import Features
from rubricator.classifier.training.measures import Counts
from rubricator.classifier.training.own_topics import Training, train_model

EXAMPLES, MOST_TESTED = 20, 100
FORUMS = "poker dogtraining bitcoinmining realestate legaladvice autodetailing resumes disneyland"
#: Name, file, label field and topics.
TASKS = (
    ("Forum posts", "pages/reddit", "source_labels", FORUMS),
    ("Forum posts, one topic", "pages/reddit", "source_labels", "poker"),
    ("Recipe pages, one topic", "pages/recipes", None, "food"),
    ("University pages", "pages/webkb", "source_labels", "course faculty student project"),
    ("Reuters", "benchmarks/reuters21578-modapte", None, "earn acq crude trade grain ship coffee"),
    ("Russian news", "pages/fontanka", None, "sports politics finance vehicles arts technology"),
)
#: None of these has a part in the sample of ordinary documents.
UNRELATED = ("fundus", "product-pages", "curlie-industry", "ru-shops")
#: A forum, and forums on neighbouring subjects, of which training sees no example.
SIBLINGS = {
    "electronic-cigarette": "hookah cigars pipetobacco coffee gadgets",
    "motorcycles": "cars cartalk bicycletouring mechanicadvice",
    "coffee": "tea cooking beer cocktails",
    "buddhism": "christianity islam judaism anxiety",
    "scotch": "wine beer cigars mead tea",
    "diabetes": "nutrition loseit pharmacy supplements",
}
SHORT_WORDS = 20


class Task(NamedTuple):
    name: str
    topics: list[str]
    train: list[Example]
    test: list[Example]


def task_of(name: str, examples: list[Example], labels: list[str], validate: bool) -> Task:
    examples = random.Random(0).sample(examples, len(examples))
    train, test = [], []
    for label in labels:
        own = [each for each in examples if label in (each.topics or ("none",))]
        known = [each for each in own if each.split == "train"]
        held = known[EXAMPLES:] if validate else [each for each in own if each.split == "test"]
        train += known[:EXAMPLES]
        test += held[:MOST_TESTED]
    train = [replace(e, topics=tuple(t for t in e.topics or () if t in labels)) for e in train]
    present = {topic for each in train for topic in each.topics or ()}
    return Task(name, sorted(present), train, [each for each in test if each not in train])


def tasks(data: Path, validate: bool) -> Iterator[Task]:
    for name, file, field, topics in TASKS:
        examples = load_corpus(data / f"{file}.jsonl.xz", label_field=field).examples
        yield task_of(name, examples, topics.split(), validate)
    mail = [
        Example(read_mail(each.raw), ("spam",) if each.label == "spam" else (), split=split)
        for split in ("train", "test")
        for each in load_mail(data, "trec07", split)
    ]
    yield task_of("Spam and ham", mail, ["spam", "none"], validate)


def unrelated_pages(data: Path, validate: bool) -> list[Example]:
    examples = load_corpus(*(data / "pages" / f"{name}.jsonl.xz" for name in UNRELATED)).examples
    return [each for each in examples if (each.split == "train") == validate][
        :: 3 if validate else 1
    ]


def truth_of(examples: list[Example], topics: list[str]) -> np.ndarray:
    return np.array([[topic in (each.topics or ()) for topic in topics] for each in examples])


def figures(task: Task, scores: np.ndarray, assigned: np.ndarray) -> list[str]:
    """Of rows for the test examples and then for the unrelated pages."""
    truth = truth_of(task.test, task.topics)
    top = truth[np.arange(len(truth)), scores[: len(truth)].argmax(axis=1)].mean()
    return [
        f"{top:.2f}" if len(task.topics) > 1 else "",
        f"{Counts.of(truth, assigned[: len(truth)]).micro_f1:.2f}",
        f"{assigned[len(truth) :].mean():.1%}",
    ]


def ours(task: Task, documents: list[Document], features: Features) -> list[str]:
    results = list(map(train_model(task.train, Training(features)).model.classify, documents))
    scores = np.array([[result.scores[topic] for topic in task.topics] for result in results])
    assigned = np.array([[topic in result.topics for topic in task.topics] for result in results])
    return figures(task, scores, assigned)


def plain_svm(task: Task, documents: list[Document]) -> list[str]:
    truth = truth_of(task.train, task.topics)
    if truth.all():
        return ["", "", ""]
    svm = OneVsRestClassifier(LinearSVC(class_weight="balanced"))
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), svm)
    pipeline.fit([f"{each.document.title} {each.document.text}" for each in task.train], truth)
    scores = pipeline.decision_function([f"{each.title} {each.text}" for each in documents])
    scores = scores.reshape(len(documents), -1)
    return figures(task, scores, scores > 0)


def quality(data: Path, features: Features, validate: bool) -> None:
    unrelated, rows = unrelated_pages(data, validate), []
    for task in tasks(data, validate):
        others = (each for each in unrelated if not set(each.topics or ()) & set(task.topics))
        documents = [each.document for each in (*task.test, *others)]
        cells = zip(ours(task, documents, features), plain_svm(task, documents), strict=True)
        both = (f"{own} ({peer})" if peer else own for own, peer in cells)
        rows.append([task.name, len(task.topics), len(task.test), *both])
    print(f"{EXAMPLES} examples a topic. In brackets: TF-IDF and a linear SVM from scikit-learn.\n")
    header = ["Documents", "Topics", "Tested", "Top 1", "Micro-F1", "False alarms, per topic"]
    print_table(header, rows)


def shortened(example: Example) -> Example:
    words = f"{example.document.title} {example.document.text}".split()[:SHORT_WORDS]
    return replace(example, document=Document(text=" ".join(words)))


def near_relatives(data: Path, features: Features, validate: bool) -> None:
    posts = load_corpus(data / "pages/reddit.jsonl.xz", label_field="source_labels").examples
    rows = []
    for name, cut in (("Whole posts", lambda each: each), (f"{SHORT_WORDS} words", shortened)):
        found, alarms = [], []
        for forum, siblings in SIBLINGS.items():
            task = task_of(forum, posts, [forum], validate)
            others = task_of(forum, posts, siblings.split(), validate).test
            model = train_model(list(map(cut, task.train)), Training(features)).model
            found += [forum in model.classify(cut(each).document).topics for each in task.test]
            alarms += [forum in model.classify(cut(each).document).topics for each in others]
        rows.append([name, *(f"{np.mean(each):.1%} of {len(each)}" for each in (found, alarms))])
    print_table(["Documents", "Found", "False alarms on neighbouring subjects"], rows)


def growth(data: Path, features: Features) -> None:
    examples = load_corpus(data / "pages/reddit.jsonl.xz", label_field="source_labels").examples
    examples = [each for each in examples if each.split == "train"]
    common = [topics for topics, _ in Counter(each.topics for each in examples).most_common(100)]
    pool = [
        each for each in random.Random(0).sample(examples, len(examples)) if each.topics in common
    ]
    rows = []
    for size in (len(pool) // 10, len(pool)):
        began = time.process_time()
        trained = train_model(pool[:size], Training(features))
        rows.append([trained.documents, len(trained.qualities), time.process_time() - began])
    print_table(["Documents", "Topics", "CPU seconds to train"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--representation", default=Features().representation)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    features = Features(arguments.representation)
    quality(arguments.data, features, arguments.validate)
    near_relatives(arguments.data, features, arguments.validate)
    growth(arguments.data, features)


if __name__ == "__main__":
    main()

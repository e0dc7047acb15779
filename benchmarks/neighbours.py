"""The neighbour schemes on WebKB: train on the other universities, test on Washington.

    python -m benchmarks.neighbours --data DIR [--university cornell]

`auto` was designed on Cornell and Texas, each left out of the training universities in turn.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.support.table import print_table
from rubricator.classifier.datasets import Example, load_corpus
from rubricator.classifier.evaluation.methods import make_estimator
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.training.vectorizer import DocumentVectorizer

METHODS = ("svm", "naive-bayes", "centroids", "prind")
FIXED = ("same-dir", "same-server", "greedy", "modified")
SCHEMES = (("base", 1), *((scheme, depth) for scheme in (*FIXED, "auto") for depth in (1, 2)))
#: Nobody has struck out WebKB's noise. A page that this many link to stands in for it.
NOISY_FROM = 10


def noisy_pages(examples: list[Example]) -> list[str]:
    pages = Neighbourhood(examples, "greedy")
    linked = Counter(target for targets in pages.targets for target in targets)
    return [pages.documents[row].url for row, count in linked.items() if count >= NOISY_FROM]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--university", help="Validate on this one, and leave Washington out.")
    parser.add_argument("--method", action="append", help=f"Default: {', '.join(METHODS)}.")
    arguments = parser.parse_args()
    path, methods = arguments.data / "pages" / "webkb.jsonl.xz", arguments.method or METHODS
    examples = load_corpus(path, label_field="source_labels", ignore=["university:*"]).examples
    if arguments.university:
        examples = [each for each in examples if each.split == "train"]
        test = np.array([f"{arguments.university}.edu" in each.document.url for each in examples])
    else:
        test = np.array([each.split == "test" for each in examples])
    documents = np.array([each.document for each in examples])
    classes = np.array([each.topics for each in examples]).ravel()
    rows, struck_out = [], noisy_pages(examples)
    for scheme, depth in SCHEMES:
        around = Neighbourhood(
            examples, scheme, depth, struck_out if scheme == "modified" else None
        )
        vectorizer = DocumentVectorizer("stems", neighbours=around)
        train = vectorizer.fit_transform(documents[~test], classes[~test])
        held, cells = vectorizer.transform(documents[test]), []
        for method in methods:
            found = make_estimator(method).fit(train, classes[~test]).predict(held)
            macro = f1_score(classes[test], found, average="macro")
            cells.append(f"{(found == classes[test]).mean():.3f} / {macro:.3f}")
        rows.append([scheme, "" if scheme == "base" else depth, train.shape[1], *cells])
    commonest = max(Counter(classes[test]).values()) / test.sum()
    print(f"Accuracy / macro-F1 on {test.sum():,} pages, {commonest:.1%} of them of one class.\n")
    print_table(["Scheme", "Depth", "Features", *methods], rows)


if __name__ == "__main__":
    main()

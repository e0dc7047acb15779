"""fastText on a raw-text set, tuned on a fifth of the training documents."""

import re
import resource
import subprocess
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.isolation import require_isolation
from rubricator.classifier.datasets import load_corpus
from rubricator.classifier.evaluation.dataset import Dataset
from rubricator.classifier.evaluation.loading import label_documents
from rubricator.classifier.evaluation.measures import measure
from rubricator.classifier.training.measures import Counts, ranking_losses
from rubricator.classifier.training.solvers.labels import Rows

#: Loss and epochs.
SETTINGS = tuple(product(("one-vs-all", "softmax"), (25, 100)))
CUTS = np.linspace(0.02, 0.6, 30)
_LABEL = "__label__"


def run_fasttext(path: Path) -> dict[str, Any]:
    """Like `tuned-linear`, it gets one model for ranking, and another and a cut for assigning."""
    require_isolation()
    data, began = label_documents(load_corpus(path), None), _cpu()
    rows = np.random.default_rng(0).permutation(data.split.train)
    held, kept = np.split(rows, [len(rows) // 5])
    tried, truth = {each: _scores(data, kept, held, each) for each in SETTINGS}, data.truth[held]
    ranking = min(SETTINGS, key=lambda each: ranking_losses(truth, tried[each]).mean())
    assigning, cut = max(
        product(SETTINGS, CUTS),
        key=lambda pair: Counts.of(truth, tried[pair[0]] > pair[1]).micro_f1,
    )
    final = {each: _scores(data, rows, data.split.test, each) for each in {ranking, assigning}}
    figures = measure(data.truth[data.split.test], final[ranking], final[assigning] > cut)
    return {"name": "fastText", **figures, "cpu": _cpu() - began}


def _scores(data: Dataset, train: Rows, test: Rows, setting: tuple[str, int]) -> NDArray[Any]:
    def words(row: int) -> str:
        document = data.content[row]
        return " ".join(re.findall(r"\w+", f"{document.title} {document.text}".lower()))

    def labels(row: int) -> str:
        return "".join(f"{_LABEL}{topic} " for topic in np.flatnonzero(data.truth[row]))

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train").write_text("".join(f"{labels(row)}{words(row)}\n" for row in train))
        Path(folder, "test").write_text("".join(f"{words(row)}\n" for row in test))
        options = f"-loss {setting[0]} -epoch {setting[1]} -lr 0.5 -dim 50 -thread 1 -verbose 0"
        fit = f"fasttext supervised -input train -output model {options}"
        subprocess.run(fit.split(), cwd=folder, check=True)
        predict = ["fasttext", "predict-prob", "model.bin", "test", "-1"]
        lines = subprocess.check_output(predict, cwd=folder, text=True).splitlines()
    # Its smallest probabilities are all equal; let the commoner topic win such a tie.
    scores = np.tile(1e-9 * data.truth[train].mean(axis=0), (len(test), 1))
    for row, line in zip(scores, lines, strict=True):
        fields = line.replace(_LABEL, "").split()
        row[list(map(int, fields[::2]))] += list(map(float, fields[1::2]))
    return scores


def _cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

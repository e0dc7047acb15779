"""One function for each table. Our own figures all come from `rubricator evaluate`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import dump_svmlight_file
from sklearn.preprocessing import normalize

from benchmarks.papers.fasttext import run_fasttext
from benchmarks.support.table import print_table
from harness.command import COMMAND
from rubricator.classifier.evaluation.loading import load_vectors

Record = dict[str, Any]
MEASURES = {
    "coverage": ("Coverage", ".2f"),
    "ranking_loss": ("Ranking loss", ".5f"),
    "hamming_loss": ("Hamming loss", ".5f"),
    "average_precision": ("Average precision", ".3f"),
    "micro_f1": ("Micro-F1", ".3f"),
    "macro_f1": ("Macro-F1", ".3f"),
}
HEADINGS = [heading for heading, _ in MEASURES.values()]
PAGES = {"webkb": ["--label-field", "source_labels", "--ignore-label", "university:*"], "wcxb": []}
RIVALS = "literal,mmp,adaboost-mh,ml-knn,svm,tuned-linear"


def evaluate(*arguments: object) -> Record:
    """The command's JSON, with the CPU time and peak memory of its whole process."""
    command = [COMMAND, "evaluate", "--json", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    spent = {"cpu": usage.ru_utime + usage.ru_stime, "megabytes": usage.ru_maxrss // 1024}
    return dict(json.loads(output), **spent)


def _cells(*records: Record) -> list[str]:
    return [format(fmean(r[key] for r in records), form) for key, (_, form) in MEASURES.items()]


def _vectors(data: Path, name: str) -> list[object]:
    folder = data / "benchmarks"
    return ["--train", folder / f"{name}-train.svm.xz", "--test", folder / f"{name}-test.svm.xz"]


def rcv1(data: Path) -> None:
    subsets = [_vectors(data, f"rcv1subset{number}") for number in (1, 2, 3)]
    own = [evaluate(*files) for files in subsets]
    print_table(
        ["Subset", *HEADINGS, "CPU s", "Peak MB"],
        [[number, *_cells(r), r["cpu"], r["megabytes"]] for number, r in enumerate(own, 1)],
    )
    rivals = [evaluate(*files, "--method", RIVALS)["results"] for files in subsets]
    print_table(
        ["Mean of three", *HEADINGS, "Training s"],
        [
            [runs[0]["name"], *_cells(*runs), fmean(run["train_seconds"] for run in runs)]
            for runs in (own, *zip(*rivals, strict=True))
        ],
    )
    variants = evaluate(*subsets[0], "--method", "pairwise-no-shortcut,literal-shortcut")["results"]
    print_table(
        ["Subset 1", *HEADINGS[:2], "Prediction s"],
        [
            [r["name"], *_cells(r)[:2], r["predict_seconds"]]
            for r in (own[0], rivals[0][0], *variants)
        ],
    )


def linear(data: Path) -> None:
    texts = {
        name: data / "benchmarks" / f"{name}.jsonl.xz"
        for name in ("reuters21578-modapte", "ohsumed")
    }
    sets: dict[str, list[object]] = {name: ["--train", path] for name, path in texts.items()}
    sets |= {name: _vectors(data, name) for name in ("yahoo-arts", "yahoo-health")}
    rows = []
    for name, files in sets.items():
        runs = [evaluate(*files, "--method", method) for method in ("pairwise", "tuned-linear")]
        runs += [run_fasttext(texts[name])] if name in texts else []
        rows += [[name, r["name"], *_cells(r), r["cpu"], r.get("megabytes", "")] for r in runs]
    print_table(["Set", "Method", *HEADINGS, "CPU s", "Peak MB"], rows)


def scaling(data: Path) -> None:
    """RCV1's training stories, and ten copies of each with a different tenth of its words gone."""
    train, test = (data / "benchmarks" / f"rcv1subset{number}-train.svm.xz" for number in (1, 2))
    stories, rows = load_vectors(train, test), []
    with tempfile.TemporaryDirectory() as folder:

        def write(name: str, chosen: Any) -> Path:
            copies = csr_matrix(stories.content[chosen])
            copies.data *= np.random.default_rng(0).random(copies.nnz) > 0.1
            copies.eliminate_zeros()
            path = Path(folder, name)
            dump_svmlight_file(normalize(copies), stories.truth[chosen], str(path), multilabel=True)
            return path

        held = write("test", stories.split.test)
        for times in (1, 10):
            run = evaluate(
                "--train", write("train", np.tile(stories.split.train, times)), "--test", held
            )
            keys = "train_documents", "topic_count", "train_seconds", "megabytes"
            rows.append([run[key] for key in keys])
    print_table(["Documents", "Topics", "Training s", "Peak MB"], rows)


def representations(data: Path) -> None:
    for name, more in PAGES.items():
        path = data / "pages" / f"{name}.jsonl.xz"
        run = evaluate("--train", path, "--method", "ml-knn", "--representation", "paper", *more)
        costs = ["Features", "Model MB", "Training s", "Prediction s", "Wins less losses"]
        print(f"{run['train_documents']:,} pages to train on, {run['test_documents']:,} to test.\n")
        print_table(
            [name, *HEADINGS[1:2], "Micro-F1", *costs],
            [
                [
                    r["name"],
                    *(f"{r['ranking_loss']:.4f}", f"{r['micro_f1']:.3f}"),
                    *(r["features"], r["model_bytes"] / 1e6),
                    *(r["train_seconds"], r["predict_seconds"]),
                    run["comparison"]["order"][r["name"]],
                ]
                for r in run["results"]
            ],
        )


def neighbours(data: Path) -> None:
    subprocess.run([sys.executable, "-m", "benchmarks.neighbours", "--data", data], check=True)

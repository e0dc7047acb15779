"""An evaluation as JSON, and the same as tables for a terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from rubricator.classifier.datasets.tables import Record
from rubricator.classifier.evaluation.dataset import Dataset
from rubricator.classifier.evaluation.report import Evaluation, topic_figures, worst_mistakes
from rubricator.classifier.evaluation.stability import Stability
from rubricator.plugins.printable import printable
from rubricator.plugins.wording import counted

#: Key, heading and format of each column.
Columns = Sequence[tuple[str, str, str]]

_NAME = ("name", "", "")
_QUALITY = (
    _NAME,
    ("coverage", "Coverage", ".3f"),
    ("ranking_loss", "Ranking\nloss", ".4f"),
    ("hamming_loss", "Hamming\nloss", ".4f"),
    ("average_precision", "Average\nprecision", ".3f"),
    ("micro_f1", "Micro\nF1", ".3f"),
    ("macro_f1", "Macro\nF1", ".3f"),
    ("accuracy", "Accuracy", ".3f"),
)
_FEATURES = ("features", "Features", ",.0f")
_COSTS = (
    _NAME,
    _FEATURES,
    ("model_bytes", "Model, bytes", ",.0f"),
    ("train_seconds", "Training, CPU s", ".2f"),
    ("predict_seconds", "Prediction, CPU s", ".2f"),
)
_TOPICS = (
    ("topic", "Topic", ""),
    ("documents", "Documents", ",d"),
    ("precision", "Precision", ".3f"),
    ("recall", "Recall", ".3f"),
    ("f1", "F1", ".3f"),
)
_MISTAKES = (
    ("id", "Document", ""),
    ("missed", "Missed", ""),
    ("wrongly_given", "Wrongly given", ""),
)
_DIFFERENCES = (
    ("measure", "Measure", ""),
    ("better", "Better", ""),
    ("worse", "Worse", ""),
    ("by", "By", ".4f"),
    ("p_value", "p", ".2g"),
)
_STABILITY = (
    _NAME,
    ("training_share", "Training\nshare", ".1f"),
    ("topics", "Topics", "d"),
    ("accuracy", "Accuracy", ".3f"),
    ("deviation", "±", ".3f"),
    ("gains", "Gains", "d"),
    ("losses", "Losses", "d"),
    _FEATURES,
    ("vocabulary_overlap", "Vocabulary\noverlap", ".3f"),
)
#: A table is never squeezed to fit a window: that would cut digits off.
_WIDTH = 500


def as_record(
    evaluation: Evaluation, data: Dataset, mistakes: int, stability: list[Stability]
) -> Record:
    """The first candidate's figures stand at the top level too."""
    outcomes = evaluation.outcomes
    figures = [{"name": name, **each.measures(), **each.costs} for name, each in outcomes.items()]
    results = [
        {
            **own,
            "per_topic": [asdict(topic) for topic in topic_figures(outcome, data.topics)],
            "mistakes": [asdict(mistake) for mistake in worst_mistakes(outcome, data, mistakes)],
        }
        for own, outcome in zip(figures, outcomes.values(), strict=True)
    ]
    return {
        **figures[0],
        "train_documents": len(data.split.train),
        "test_documents": len(data.split.test),
        "topic_count": len(data.topics),
        "results": results,
        "comparison": evaluation.comparison and asdict(evaluation.comparison),
        "stability": [asdict(setting) for setting in stability],
    }


def print_tables(record: Record, *, per_topic: bool) -> None:
    results, comparison = record["results"], record["comparison"]
    _print(_heading(record), _QUALITY, results)
    _print("Cost", [column for column in _COSTS if column[0] in record], results)
    for result in results:
        if per_topic:
            _print(f"Topics: {result['name']}", _TOPICS, result["per_topic"])
        if result["mistakes"]:
            _print(f"Worst mistakes: {result['name']}", _MISTAKES, result["mistakes"])
    if comparison:
        real = [each for each in comparison["differences"] if each["significant"]]
        test = f"paired t-test over {comparison['folds']} folds"
        _print(f"{'S' if real else 'No s'}ignificant differences ({test})", _DIFFERENCES, real)
        order = [{"name": name, "points": points} for name, points in comparison["order"].items()]
        _print("Order", (_NAME, ("points", "Wins less losses", "d")), order)
    if record["stability"]:
        _print(f"Stability, against {record['name']}", _STABILITY, record["stability"])


def _heading(record: Record) -> str:
    train, test, topics = record["train_documents"], record["test_documents"], record["topic_count"]
    if not test:
        return f"{counted(topics, 'topic')}, cross-validated on {train:,} documents"
    trained = f"trained on {train:,} and " if train else ""
    return f"{counted(topics, 'topic')}, {trained}tested on {counted(test, 'document')}"


def _print(title: str, columns: Columns, records: Iterable[Record]) -> None:
    console = Console(width=_WIDTH)
    console.print(Text(printable(title), "bold"))
    table = Table(
        *(Column(heading, justify="right" if form else "left") for _, heading, form in columns),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for record in records:
        table.add_row(*(_cell(record[key], form) for key, _, form in columns))
    console.print(table if table.rows else "")


def _cell(value: Any, form: str) -> Text:
    return Text(printable(", ".join(value) if isinstance(value, list) else format(value, form)))

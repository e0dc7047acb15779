"""Precision-recall plots."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve

from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.outcome import Outcome

#: The commonest topics get a panel each; with the pooled one they fill a page.
MOST_TOPICS = 15
_COLUMNS = 4


def check_plot_path(path: Path) -> None:
    """Fail before the training rather than after it."""
    if path.suffix.lower()[1:] not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{path}: name the plot .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")


def plot_precision_recall(
    outcomes: Mapping[str, Outcome], topics: Sequence[str], path: Path
) -> None:
    """A panel for all topics pooled and one for each common topic, with a curve per candidate."""
    documents = next(iter(outcomes.values())).truth.sum(axis=0)
    common = [k for k in np.argsort(-documents, kind="stable")[:MOST_TOPICS] if documents[k]]
    panels = [("All topics", slice(None)), *((topics[k], k) for k in common)]
    columns = min(_COLUMNS, len(panels))
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(3.2 * columns, 3 * rows + 0.6), layout="constrained")
    for place, (title, column) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place, xlim=(0, 1), ylim=(0, 1.02))
        axes.set_title(title, parse_math=False)
        axes.set(xlabel="Recall", ylabel="Precision")
        axes.grid(alpha=0.3)
        for outcome in outcomes.values():
            precision, recall, _ = precision_recall_curve(
                outcome.truth[:, column].ravel(),
                outcome.prediction.confidences[:, column].ravel(),
                drop_intermediate=True,
            )
            axes.plot(recall, precision, drawstyle="steps-post")
    figure.legend(axes.lines, list(outcomes), loc="outside upper center", ncols=columns)
    figure.savefig(path)

"""The measures that an evaluation reports."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Mask
from rubricator.classifier.training.measures import Counts, ranking_losses, ratio, topic_places

#: The four by which the paper compares methods, and whether more is better.
PAPER_MEASURES = {
    "coverage": False,
    "ranking_loss": False,
    "hamming_loss": False,
    "average_precision": True,
}


def measure(truth: Mask, scores: NDArray[Any], assigned: Mask) -> dict[str, float]:
    places, true_places = topic_places(truth, scores)
    precisions = ratio((truth * true_places / places).sum(axis=1), truth.sum(axis=1))
    counts = Counts.of(truth, assigned)
    return {
        # Counted from 0, as in the paper: scikit-learn's `coverage_error` less 1.
        "coverage": float((truth * (places - 1)).max(axis=1).mean()),
        "ranking_loss": float(ranking_losses(truth, scores).mean()),
        "hamming_loss": float((truth != assigned).mean()),
        "average_precision": float(np.where(truth.any(axis=1), precisions, 1).mean()),
        "micro_f1": counts.micro_f1,
        "macro_f1": counts.macro_f1,
        "accuracy": float((truth == assigned).all(axis=1).mean()),
    }

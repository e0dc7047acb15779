"""The card's small data files in, Markdown out."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from rubricator.classifier.recipe.card.figures import mean
from rubricator.classifier.recipe.card.judging import Mask


def read_rows(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def counted(marks: Mask) -> str:
    """For rare events and small groups, where a share alone would hide how few it rests on."""
    return f"{marks.sum():,} of {len(marks):,} ({mean(marks):.2%})" if len(marks) else ""

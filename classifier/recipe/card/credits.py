"""Who made each source of data, and on what terms."""

from collections.abc import Iterable

from rubricator.classifier.errors import InputError
from rubricator.classifier.recipe.card.markdown import read_rows, table
from rubricator.classifier.recipe.sources import FORBIDDEN

_UNLICENSED = "none stated"


def check_credited(task: str, sources: Iterable[str]) -> None:
    credited = {row["source"] for row in read_rows("sources.tsv") if row["task"] == task}
    if missing := sorted(set(sources) - credited):
        raise InputError(
            f"{task}: no credit for {', '.join(missing)}. Add a row to recipe/card/sources.tsv."
        )


def credit_tables() -> dict[str, str]:
    groups: dict[str, list[dict[str, str]]] = {"pages": [], "urls": [], "mail": [], "unused": []}
    for row in read_rows("sources.tsv"):
        unused = row["source"] in FORBIDDEN or row["task"] == "benchmarks"
        groups["unused" if unused else row["task"]].append(row)
    header = "Source", "Contents", "Credit", "Copy used", "Stated licence"
    return {f"{name}_credits": table(header, map(_cells, rows)) for name, rows in groups.items()}


def _cells(row: dict[str, str]) -> tuple[str, ...]:
    licence = row["licence"].replace(_UNLICENSED, f"**⚠ {_UNLICENSED}**")
    return f"`{row['source']}`", row["contents"], row["credit"], row["copy"], licence

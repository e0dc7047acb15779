"""Who made each source of data, and on what terms."""

from rubricator.classifier.markdown import table
from rubricator.classifier.recipe.sources import FORBIDDEN, card_rows

_UNLICENSED = "none stated"


def credit_tables() -> dict[str, str]:
    groups: dict[str, list[dict[str, str]]] = {"pages": [], "urls": [], "mail": [], "unused": []}
    for row in card_rows("sources.tsv"):
        unused = row["source"] in FORBIDDEN or row["task"] in ("benchmarks", "mail-test")
        groups["unused" if unused else row["task"].replace("hosts", "urls")].append(row)
    header = "Source", "Contents", "Credit", "Copy used", "Stated licence"
    return {f"{name}_credits": table(header, map(_cells, rows)) for name, rows in groups.items()}


def _cells(row: dict[str, str]) -> tuple[str, ...]:
    licence = row["licence"].replace(_UNLICENSED, f"**⚠ {_UNLICENSED}**")
    return f"`{row['source']}`", row["contents"], row["credit"], row["copy"], licence

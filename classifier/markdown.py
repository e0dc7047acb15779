"""The Markdown table of model cards, the policy reference and the benchmarks."""

import math
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:,.{0 if abs(value) >= 100 else 3}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)

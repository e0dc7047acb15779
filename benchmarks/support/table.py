"""Prints results, to three significant digits."""

from collections.abc import Iterable, Sequence

from rubricator.classifier.markdown import table


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rounded = (
        [f"{cell:.3g}" if isinstance(cell, float) and abs(cell) < 100 else cell for cell in row]
        for row in rows
    )
    print(table(header, rounded), end="\n\n", flush=True)

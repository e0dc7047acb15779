"""The papers' tables on our data, and the default method beside its rivals.

    python -m benchmarks.papers --data DIR [TABLE ...]

All tables take about twenty minutes of CPU. `linear` needs Debian's fasttext, and root.
"""

import argparse
import os
from pathlib import Path

from benchmarks.papers import tables
from harness.isolation import isolate

TABLES = {
    "rcv1": tables.rcv1,
    "linear": tables.linear,
    "scaling": tables.scaling,
    "representations": tables.representations,
    "neighbours": tables.neighbours,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    arguments = parser.parse_args()
    names = arguments.tables or list(TABLES)
    if unknown := set(names) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()}")
    if "linear" in names:
        isolate()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    for name in names:
        print(f"## {name}\n", flush=True)
        TABLES[name](arguments.data)


if __name__ == "__main__":
    main()

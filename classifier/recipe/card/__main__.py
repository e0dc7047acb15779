"""Measures a model and writes its card: python -m rubricator.classifier.recipe.card DATA"""

import argparse
import json
import os
import sys
import zlib
from pathlib import Path
from string import Template

from rubricator.classifier.errors import ModelError, RubricatorError
from rubricator.classifier.markdown import table
from rubricator.classifier.model.folder import DESCRIPTION, SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.classifier.recipe.card import ABLATION
from rubricator.classifier.recipe.card.breakdowns import breakdowns
from rubricator.classifier.recipe.card.credits import credit_tables
from rubricator.classifier.recipe.card.figures import Measured
from rubricator.classifier.recipe.card.goals import goal_table, goals_of
from rubricator.classifier.recipe.card.judging import COLUMNS, judge_mail, judge_pages, judge_urls
from rubricator.classifier.recipe.card.reliability import (
    curves_of,
    plot_reliability,
    reliability_table,
)
from rubricator.classifier.recipe.card.weak_spots import weak_spots
from rubricator.classifier.recipe.teacher import TEACHER

CARD, PLOT = "README.md", "reliability.png"


def measure(folder: Path, data: Path) -> Measured:
    model = Model.load(folder)
    if set(model.topics) != set(COLUMNS):
        raise ModelError(f"{folder}: its topics are not the recipe's. Use `rubricator evaluate`.")
    return Measured(
        judge_pages(model, data / "pages"),
        judge_urls(model, data / "urls"),
        judge_mail(model, data / "mail"),
    )


def write_card(measured: Measured, folder: Path, plot: Path) -> None:
    goals, curves = goals_of(measured.headlines()), curves_of(measured)
    ablation = json.loads(ABLATION.read_bytes())
    template = Template(Path(__file__).with_name("template.md").read_text("utf-8"))
    card = template.substitute(
        breakdowns(measured) | credit_tables(),
        **{f"ablation_{name}": _ablation_table(rows) for name, rows in ablation.items()},
        **{task: f"{len(judged):,}" for task, judged in measured._asdict().items()},
        checksum=f"{zlib.crc32((folder / DESCRIPTION).read_bytes()):08x}",
        megabytes=f"{sum(path.stat().st_size for path in folder.rglob('*.npy')) / 1e6:.1f}",
        headlines=goal_table(goals),
        weak_spots=weak_spots(measured, goals, curves, ablation["unseen"]),
        plot=Path(os.path.relpath(plot.resolve(), folder.resolve())).as_posix(),
        reliability=reliability_table(curves),
        teacher=TEACHER,
    )
    plot_reliability(curves, plot)
    (folder / CARD).write_text(card, "utf-8")


def _ablation_table(rows: dict[str, dict[str, float]]) -> str:
    fullest = max(rows.values(), key=len)
    columns = list(fullest)
    cells = ((name, *(row.get(column, "") for column in columns)) for name, row in rows.items())
    return table(("", *columns), cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pages, urls and mail")
    parser.add_argument("--model", type=Path, help="a folder that recipe.build wrote")
    given = parser.parse_args()
    folder = given.model or SHIPPED
    plot = (given.model or Path("docs")) / PLOT
    if not plot.parent.is_dir():
        parser.error(f"there is no folder {plot.parent}; run this in the repository's root")
    try:
        measured = measure(folder, given.data)
    except RubricatorError as error:
        sys.exit(str(error))
    write_card(measured, folder, plot)
    print(json.dumps(measured.headlines()))
    print(f"Wrote {folder / CARD} and {plot}", file=sys.stderr)


if __name__ == "__main__":
    main()

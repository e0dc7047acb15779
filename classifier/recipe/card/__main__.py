"""Measures a model and writes its card: python -m rubricator.classifier.recipe.card DATA"""

import argparse
import json
import os
import sys
import zlib
from pathlib import Path
from string import Template

from rubricator.classifier.errors import ModelError, RubricatorError
from rubricator.classifier.model.folder import DESCRIPTION, SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.classifier.recipe.card.breakdowns import breakdowns
from rubricator.classifier.recipe.card.credits import credit_tables
from rubricator.classifier.recipe.card.figures import Measured, headline_table
from rubricator.classifier.recipe.card.judging import (
    COLUMNS,
    judge_links,
    judge_mail,
    judge_pages,
    judge_urls,
)
from rubricator.classifier.recipe.card.reliability import (
    curves_of,
    plot_reliability,
    reliability_table,
)
from rubricator.classifier.recipe.host_list import popular_hosts
from rubricator.classifier.recipe.teacher import TEACHER

CARD, PLOT = "README.md", "reliability.png"


def measure(folder: Path, data: Path) -> Measured:
    model = Model.load(folder)
    if set(model.topics) != set(COLUMNS):
        raise ModelError(f"{folder}: its topics are not the recipe's. Use `rubricator evaluate`.")
    return Measured(
        judge_pages(model, data / "pages"),
        judge_links(model, data / "pages"),
        judge_urls(model, data / "urls", popular_hosts(data)),
        judge_mail(model, data / "mail"),
    )


def write_card(measured: Measured, folder: Path, plot: Path) -> None:
    curves = curves_of(measured)
    template = Template(Path(__file__).with_name("template.md").read_text("utf-8"))
    card = template.substitute(
        breakdowns(measured) | credit_tables(),
        checksum=f"{zlib.crc32((folder / DESCRIPTION).read_bytes()):08x}",
        megabytes=f"{sum(path.stat().st_size for path in folder.rglob('*.npy')) / 1e6:.1f}",
        headlines=headline_table(measured.headlines()),
        plot=Path(os.path.relpath(plot.resolve(), folder.resolve())).as_posix(),
        reliability=reliability_table(curves),
        teacher=TEACHER,
    )
    plot_reliability(curves, plot)
    (folder / CARD).write_text(card, "utf-8")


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
    headlines = measured.headlines().items()
    print(json.dumps({task: {name: own[name].value for name in own} for task, own in headlines}))
    print(f"Wrote {folder / CARD} and {plot}", file=sys.stderr)


if __name__ == "__main__":
    main()

"""Measures what each part earns: python -m rubricator.classifier.recipe.ablation DATA"""

import json
from collections.abc import Iterable
from pathlib import Path

from rubricator.classifier.recipe.ablation.mail import MailTrial
from rubricator.classifier.recipe.ablation.topics import topic_variants
from rubricator.classifier.recipe.build import material_options, say
from rubricator.classifier.recipe.materials import Materials, gather


def write_ablation(materials: Materials, path: Path) -> None:
    tables = {"topics": _table(topic_variants(materials))}
    mail = MailTrial(materials)
    tables |= {"mail": _table(mail.variants()), "unseen": _table(mail.unseen_sources())}
    path.write_text(json.dumps(tables, indent=1) + "\n")


def _table(rows: Iterable[tuple[str, dict[str, float]]]) -> dict[str, dict[str, float]]:
    table = {}
    for name, figures in rows:
        table[name] = {column: round(float(value), 4) for column, value in figures.items()}
        say(f"{name}: {table[name]}")
    return table


def main() -> None:
    parser = material_options(__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("results.json"))
    given = parser.parse_args()
    write_ablation(gather(given.data, given.own_data, given.cache, frozenset(), say), given.output)
    say(f"Wrote {given.output}")


if __name__ == "__main__":
    main()

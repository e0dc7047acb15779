"""The headline figures beside their baselines and targets."""

from typing import NamedTuple

from rubricator.classifier.markdown import table
from rubricator.classifier.recipe.sources import card_rows


class Goal(NamedTuple):
    task: str
    figure: str
    baseline: str
    #: Such as "≥ 0.83" or "≤ 0.1%". It may be empty.
    target: str
    meaning: str
    value: float

    @property
    def shown(self) -> str:
        return f"{self.value:.3%}" if "%" in self.target else f"{self.value:.3f}"

    @property
    def missed(self) -> bool:
        if not self.target:
            return False
        side, number = self.target.split()
        bound = float(number.replace("%", "e-2"))
        return not (self.value >= bound if side == "≥" else self.value <= bound)


def goals_of(headlines: dict[str, dict[str, float]]) -> list[Goal]:
    rows = card_rows("goals.tsv")
    return [Goal(**row, value=headlines[row["task"]][row["figure"]]) for row in rows]


def goal_table(goals: list[Goal]) -> str:
    rows = (
        (
            goal.task,
            f"`{goal.figure}`",
            goal.baseline,
            goal.target,
            f"**{goal.shown}, missed**" if goal.missed else goal.shown,
            goal.meaning,
        )
        for goal in goals
    )
    return table(("Input", "Figure", "Baseline", "Target", "This model", "Meaning"), rows)

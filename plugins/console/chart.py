"""The geometry of the traffic chart. The template draws it as SVG, so it needs no script."""

import math
from typing import Any, NamedTuple

#: Widths are in per cent, so that the chart fits any screen and its labels keep their size.
WIDTH = 100
#: In pixels.
HEIGHT = 190
OUTCOMES = {"allow": "Allowed", "tag": "Tagged", "quarantine": "Quarantined", "block": "Blocked"}
#: From the axis up: what needs attention stands on a common base.
STACK = ("block", "quarantine", "tag", "allow")
#: By the number of bars, how far apart the labels are.
LABEL_STEPS = {60: 10, 24: 3, 168: 24, 30: 5}


class Piece(NamedTuple):
    action: str
    top: float
    height: float


class Bar(NamedTuple):
    left: float
    width: float
    pieces: list[Piece]
    #: Those of the same decisions that shadow mode would have treated otherwise.
    shadow_pieces: list[Piece]
    summary: str
    time: int
    until: int


class Chart(NamedTuple):
    bars: list[Bar]
    #: Each grid line's count and its distance from the top.
    lines: list[tuple[str, float]]
    label_step: int


def chart(series: list[dict[str, Any]]) -> Chart:
    step = _round_step(max(sum(point["actions"].values()) for point in series))
    scale, slot = HEIGHT / (4 * step), WIDTH / len(series)
    bars = []
    for number, point in enumerate(series):
        pieces = _stacked(point["actions"], scale), _stacked(point["shadow"], scale)
        said = summary(point["actions"], point["shadow"])
        left, width = round((number + 0.12) * slot, 3), round(0.76 * slot, 3)
        bars.append(Bar(left, width, *pieces, said, point["time"], point["until"]))
    lines = [(_brief(line * step), HEIGHT - line * HEIGHT / 4) for line in range(5)]
    return Chart(bars, lines, LABEL_STEPS[len(series)])


def summary(actions: dict[str, int], shadow: dict[str, int]) -> str:
    done = ", ".join(f"{n:,} {OUTCOMES[action].lower()}" for action, n in actions.items() if n)
    trials = (f"{n:,} would be {OUTCOMES[action].lower()}" for action, n in shadow.items() if n)
    return "; ".join((done, *trials))


def _brief(count: int) -> str:
    """A round number that fits beside the chart."""
    for size, letter in (10**6, "M"), (10**3, "k"):
        if count >= size:
            return f"{count / size:g}{letter}"
    return str(count)


def _stacked(counts: dict[str, int], scale: float) -> list[Piece]:
    top, pieces = float(HEIGHT), []
    for action in STACK:
        if count := counts[action]:
            # One block among thousands must still show.
            height = max(count * scale, 1)
            top -= height
            pieces.append(Piece(action, round(top, 1), round(height, 1)))
    return pieces


def _round_step(highest: int) -> int:
    """The smallest round number of which four reach `highest`."""
    power: int = 10 ** int(math.log10(max(highest / 4, 1)))
    return next(m * power for m in (1, 2, 3, 4, 5, 6, 8, 10) if 4 * m * power >= highest)

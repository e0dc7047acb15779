"""Stated probabilities against how often they come true."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rubricator.classifier.arrays import Floats, Mask
from rubricator.classifier.markdown import table
from rubricator.classifier.recipe.card.figures import (
    REAL_SITES,
    TALK,
    UNSEEN_PHISHING,
    Measured,
    mean,
)
from rubricator.classifier.recipe.card.judging import Judged
from rubricator.classifier.recipe.topics import BLOCKED, NEWER, TOPICS

EDGES = (0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1)
#: A band with fewer scores is listed, but not drawn.
LEAST_SCORES = 20


class Band(NamedTuple):
    scores: int
    stated: float
    observed: float


class Curve(NamedTuple):
    panel: str
    topics: str
    bands: list[Band]

    @property
    def solid(self) -> list[Band]:
        return [band for band in self.bands if band.scores >= LEAST_SCORES]


def bands_of(scores: Floats, truth: Mask) -> list[Band]:
    places = np.digitize(scores, EDGES[1:-1])
    members = (places == place for place in range(len(EDGES) - 1))
    return [Band(int(own.sum()), mean(scores[own]), mean(truth[own])) for own in members]


def curves_of(measured: Measured) -> list[Curve]:
    pages, _, urls, mail = measured
    sites, own_text = pages[pages.is_from(REAL_SITES)], pages[~pages.is_from(TALK)]
    older = [topic for topic in TOPICS if topic not in NEWER]
    labelled, others = urls.labelled, [topic for topic in older if topic not in BLOCKED]
    blocked = {topic: urls[urls.harmless | urls.has(topic)] for topic in BLOCKED}
    return [
        _curve("Pages", "real sites", dict.fromkeys(older, sites)),
        _curve("Pages", "adult, gambling", dict.fromkeys(("adult", "gambling"), own_text)),
        _curve("URLs", "adult, gambling, phishing", blocked),
        _curve("URLs", "other topics", dict.fromkeys(others, labelled)),
        _curve("Mail", "spam", {"spam": mail[~mail.is_from([UNSEEN_PHISHING])]}),
    ]


def _curve(panel: str, name: str, populations: dict[str, Judged]) -> Curve:
    scores = np.concatenate([judged.score(topic) for topic, judged in populations.items()])
    truth = np.concatenate([judged.has(topic) for topic, judged in populations.items()])
    return Curve(panel, name, bands_of(scores, truth))


def reliability_table(curves: list[Curve]) -> str:
    rows = (
        (f"{low} to {high}", *(_cell(curve.bands[place]) for curve in curves))
        for place, (low, high) in enumerate(pairwise(EDGES))
    )
    return table(("Score", *(f"{curve.panel}: {curve.topics}" for curve in curves)), rows)


def _cell(band: Band) -> str:
    return f"{band.stated:.3f} → {band.observed:.3f} ({band.scores:,})" if band.scores else ""


def plot_reliability(curves: list[Curve], path: Path) -> None:
    panels = list(dict.fromkeys(curve.panel for curve in curves))
    figure = Figure(figsize=(3.3 * len(panels), 3.4), layout="constrained")
    for place, panel in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), place, title=panel, xlabel="Stated probability")
        axes.plot((0, 1), (0, 1), color="grey", linestyle=":")
        for curve, marker in zip((c for c in curves if c.panel == panel), "os", strict=False):
            stated = [band.stated for band in curve.bands]
            # A gap in the line, which would otherwise pass through what was not measured.
            observed = [band.observed if band in curve.solid else np.nan for band in curve.bands]
            axes.plot(stated, observed, marker=marker, markersize=4, label=curve.topics)
        axes.legend(loc="lower right", fontsize="small", frameon=False)
    figure.axes[0].set_ylabel("Share that has the label")
    figure.savefig(path, dpi=90, metadata={"Software": None})

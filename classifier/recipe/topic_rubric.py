"""The shipped rubric of topics, for pages and mail."""

from dataclasses import replace

import numpy as np

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.features.representation import Representation
from rubricator.classifier.model.ranking.ranker import Ranker
from rubricator.classifier.model.rubric import Extra, Rubric
from rubricator.classifier.recipe.linked_pages import LINK_LISTS, STRAY_LINKS, TEXTLESS
from rubricator.classifier.recipe.noise import EXCERPTS, NOISE
from rubricator.classifier.recipe.page_data import (
    REAL_SITES,
    TALK,
    UNLABELLED,
    LabelledPage,
    page_labels,
    source_weights,
)
from rubricator.classifier.recipe.topics import BARRED, HARMS, NEWER, SENSITIVE, TOPICS
from rubricator.classifier.training.rubrics import (
    Examples,
    Progress,
    RubricSettings,
    Stages,
    fit_rubric,
)
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.ranker import RankerSettings
from rubricator.classifier.training.solvers.sparse import SparseSettings

SETTINGS = RubricSettings(
    representation=Representation(link_topics=False),
    extra=Extra.LINKS,
    most_terms=170_000,
    sparse=SparseSettings(cost=0.7, epochs=5),
    folds=5,
    ranker=RankerSettings(
        HeadSettings(
            hidden=128,
            decay=30,
            hidden_decay=10,
            dropout=0.1,
            hidden_dropout=0.2,
            epochs=10,
            rate=0.004,
        ),
        folds=5,
        floor=0.12,
        ceiling=0.22,
        unranked=len(NEWER),
    ),
)
#: The share of harmless pages that each of these topics may be assigned to.
FALSE_ALARMS = {"adult": 0.0003, "gambling": 0.0003} | dict.fromkeys(HARMS, 0.0007)
#: Their texts are short, and all that there is for Chinese, for thirty other languages, and for
#: several topics.
_EMPHASIS = {"thucnews": 4.0, "sib200": 2.5, "written-pages": 2.5}
#: Blank pages and harmless look-alikes are few, and each stands for many on the web.
_COUNTER_EXAMPLE = 6.0
_BARRED_CUT, _SENSITIVE_CUT = 0.35, 0.5
_LEAST_BLOCKING_CUT, _LEAST_HARM_CUT = 0.4, 0.25
#: Their words are another page's, or say nothing of their topic.
_FOR_HEADS_ONLY = frozenset({TEXTLESS, LINK_LISTS, STRAY_LINKS, EXCERPTS})


def topic_labels(pages: list[LabelledPage]) -> Labels:
    labels = page_labels(pages)
    weights = source_weights(pages, 2, 1.2, 0.35)[:, None] * _emphasis(pages)
    weights[[page.source in _FOR_HEADS_ONLY for page in pages]] = 0
    return labels.reweighted(labels.weights * weights)


def _emphasis(pages: list[LabelledPage]) -> Floats:
    emphasis = np.ones((len(pages), len(TOPICS)), np.float32)
    serious = np.isin(TOPICS, (*SENSITIVE, *HARMS))
    for row, page in enumerate(pages):
        emphasis[row] = _EMPHASIS.get(page.source, 1)
        if page.source in (NOISE, "written-pages") and not page.topics:
            emphasis[row] = _COUNTER_EXAMPLE
        elif page.source in (STRAY_LINKS, LINK_LISTS, "written-pages"):
            if not {*page.topics} & {*SENSITIVE, *HARMS}:
                emphasis[row, serious] = _COUNTER_EXAMPLE
        elif page.source == EXCERPTS:
            emphasis[row, ~serious] = _COUNTER_EXAMPLE
        elif page.source == "trend-queries":
            # Most are names. They would teach that a few unknown words mean entertainment.
            emphasis[row, ~serious] = 0.2
    return emphasis


def topic_stages(pages: list[LabelledPage]) -> Stages:
    """The heads learn what sites are like, and the tuning expects real sites above all."""
    labels = page_labels(pages)
    known = labels.weights.copy()
    sources = np.array([page.source for page in pages])
    sensitive = [TOPICS.index(topic) for topic in SENSITIVE]
    talk = np.flatnonzero(np.isin(sources, list(TALK)))
    known[np.ix_(talk, sensitive)] *= 1 - labels.targets[np.ix_(talk, sensitive)]
    known[sources == "written-terms"] = 0
    heads = known * source_weights(pages, 3, 1, 0.55)[:, None] * _emphasis(pages)
    real = np.isin(sources, list(REAL_SITES))
    tuning = heads * np.where(real, 1, 0.05)[:, None]
    # Real sites have too few pages on these to calibrate on.
    rare = [TOPICS.index(topic) for topic in FALSE_ALARMS]
    tuning[:, rare] = known[:, rare]
    tuning[np.strings.startswith(sources, "written")] = 0
    # Model-written pages are most of what there is on these.
    services = np.ix_(sources == "written-pages", np.isin(TOPICS, [*{*NEWER} - {*HARMS}]))
    tuning[services] = known[services]
    return Stages(floats(heads), floats(tuning))


def is_harmless(page: LabelledPage) -> bool:
    """Real, labelled, and of no sensitive topic."""
    unsure = page.source == UNLABELLED or page.source.startswith("written")
    return not (unsure or {*page.topics} & {*SENSITIVE, *HARMS})


def fit_topics(
    pages: list[LabelledPage], examples: Examples, progress: Progress
) -> tuple[Rubric, Floats]:
    rubric, logits = fit_rubric(
        examples, topic_labels(pages), TOPICS, SETTINGS, topic_stages(pages), progress
    )
    return replace(rubric, ranker=with_cuts(rubric.ranker, pages, logits)), logits


def with_cuts(ranker: Ranker, pages: list[LabelledPage], logits: Floats) -> Ranker:
    """A topic that is blocked somewhere needs more than to rank first. `logits` are out-of-fold."""
    scores, bounds = ranker.rank_logits(logits).probabilities, ranker.bounds.copy()
    harmless = np.array([is_harmless(page) for page in pages])
    # Forums are full of unlabelled abuse, so they cannot show what a false alarm is.
    sober = harmless & [
        page.source in REAL_SITES or page.source.endswith(("lookalikes", "queries", "sensitive"))
        for page in pages
    ]
    for column, topic in enumerate(TOPICS):
        if topic in FALSE_ALARMS:
            rows, least = (
                (sober, _LEAST_HARM_CUT) if topic in HARMS else (harmless, _LEAST_BLOCKING_CUT)
            )
            cut = np.quantile(scores[rows, column], 1 - FALSE_ALARMS[topic])
            bounds[:, column] = max(cut, least)
        elif topic in BARRED:
            bounds[:, column] = _SENSITIVE_CUT if topic in SENSITIVE else _BARRED_CUT
    return replace(ranker, bounds=bounds)

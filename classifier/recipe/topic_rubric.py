"""The shipped rubric of topics, for pages and mail."""

import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.model.rubric import Extra, Rubric
from rubricator.classifier.recipe.noise import NOISE
from rubricator.classifier.recipe.page_data import (
    REAL_SITES,
    TALK,
    UNLABELLED,
    LabelledPage,
    page_labels,
    source_weights,
)
from rubricator.classifier.recipe.topics import SENSITIVE, TOPICS
from rubricator.classifier.recipe.url_data import LabelledUrl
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
    extra=Extra.URL,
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
            epochs=8,
            rate=0.004,
        ),
        folds=5,
        floor=0.12,
        ceiling=0.22,
    ),
)
#: The share of harmless pages that each blocked topic may be assigned to.
FALSE_ALARMS = {"adult": 0.0003, "gambling": 0.0003}
#: Their texts are short, and all that there is for Chinese and for thirty other languages.
_ONLY_SOURCES_OF_A_LANGUAGE = {"thucnews": 4.0, "sib200": 2.5}
#: Blank pages and harmless look-alikes are few, and each stands for many on the web.
_COUNTER_EXAMPLE = 4.0
_LEAST_SENSITIVE_CUT = 0.4


def with_borrowed_urls(
    pages: list[LabelledPage], spare: list[LabelledUrl]
) -> Iterator[LabelledPage]:
    """Most sensitive pages come without a URL, and having one must not pass for harmless.

    Some get a URL of their topic and some a harmless one; so do the pages that look like them.
    Links are lent in the same way, as no sensitive page comes with any.
    """
    choose = random.Random(0)
    harmless = [entry.url for entry in spare if entry.harmless]
    of_topic = {topic: [e.url for e in spare if topic in e.topics] for topic in TOPICS}
    for page in pages:
        sensitive = {*page.topics} & {*SENSITIVE} and page.source not in TALK
        if page.document.url or not (sensitive or page.source in ("written-pages", UNLABELLED)):
            yield page
            continue
        own = of_topic[page.topics[0]] if page.topics else harmless
        url = choose.choice(choose.choice((own or harmless, harmless, [""])))
        links = []
        if choose.random() < 0.4:
            # A harmless page may link to a casino too, but not often.
            stray = of_topic[choose.choice(SENSITIVE)] or harmless
            links = choose.choices(harmless, k=choose.randint(0, 10))
            links += choose.choices(own or harmless, k=choose.randint(0, 8))
            links += choose.choices(stray, k=choose.random() < 0.05)
        yield replace(page, document=replace(page.document, url=url, links=tuple(links)))


def topic_labels(pages: list[LabelledPage]) -> Labels:
    labels = page_labels(pages)
    weights = source_weights(pages, 2, 1.2, 0.35)[:, None] * _emphasis(pages)
    return labels.reweighted(labels.weights * weights)


def _emphasis(pages: list[LabelledPage]) -> Floats:
    emphasis = np.ones((len(pages), len(TOPICS)), np.float32)
    for row, page in enumerate(pages):
        emphasis[row] = _ONLY_SOURCES_OF_A_LANGUAGE.get(page.source, 1)
        if page.source == NOISE and not page.topics:
            emphasis[row] = _COUNTER_EXAMPLE
        elif page.source == "written-pages" and not {*page.topics} & {*SENSITIVE}:
            emphasis[row, :2] = _COUNTER_EXAMPLE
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
    # Real sites have too few adult and gambling pages to calibrate on.
    tuning[:, :2] = known[:, :2]
    tuning[np.strings.startswith(sources, "written")] = 0
    return Stages(floats(heads), floats(tuning))


def is_harmless(page: LabelledPage) -> bool:
    """Real, labelled, and of no sensitive topic."""
    unsure = page.source == UNLABELLED or page.source.startswith("written")
    return not (unsure or {*page.topics} & {*SENSITIVE})


def fit_topics(
    pages: list[LabelledPage], examples: Examples, progress: Progress
) -> tuple[Rubric, Floats]:
    rubric, logits = fit_rubric(
        examples, topic_labels(pages), TOPICS, SETTINGS, topic_stages(pages), progress
    )
    scores = rubric.ranker.rank_logits(logits[[is_harmless(page) for page in pages]]).probabilities
    bounds = rubric.ranker.bounds.copy()
    for topic in SENSITIVE:
        column = TOPICS.index(topic)
        cut = (
            np.quantile(scores[:, column], 1 - FALSE_ALARMS[topic])
            if topic in FALSE_ALARMS
            else 0.5
        )
        bounds[:, column] = max(cut, _LEAST_SENSITIVE_CUT)
    return replace(rubric, ranker=replace(rubric.ranker, bounds=bounds)), logits

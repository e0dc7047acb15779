"""The headline figures. `goals.tsv` says what each one means."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.recipe.card.judging import Judged
from rubricator.classifier.recipe.topics import BLOCKED, TOPICS
from rubricator.classifier.result import THREATS

# These sets define figures, so they stay as they are when the recipe regroups its sources.
REAL_SITES = frozenset(
    {
        *("curlie-industry", "formasaurus", "homepage2vec-crowd", "hplt", "internet-places"),
        *("kaggle-websites", "product-pages", "recipes", "ru-shops", "wcxb"),
    }
)
MANY_LANGUAGES = frozenset({"sib200", "thucnews"})
TALK = frozenset({"gambling-comments-id", "reddit"})
LOOKALIKES = frozenset({"lingerie-products", "medquad-sensitive", "reddit-lookalikes"})
COMMERCIAL = frozenset({"brand-newsletters", "foff-inbox", "fund-mailings"})
UNSEEN_PHISHING = "phishing-pot"
#: Recall is compared at the cut that lets this share of harmless records be mistaken.
FALSE_ALARMS = 0.001


class Measured(NamedTuple):
    pages: Judged
    urls: Judged
    mail: Judged

    @property
    def sites(self) -> Judged:
        return self.pages[self.pages.is_from(REAL_SITES)].labelled

    def headlines(self) -> dict[str, dict[str, float]]:
        return {"pages": _pages(self), "urls": _urls(self.urls), "mail": _mail(self.mail)}


def mean(values: NDArray[Any] | list[float]) -> float:
    return float(np.mean(values)) if len(values) else math.nan


def mean_of_means(groups: Iterable[NDArray[Any]]) -> float:
    return mean([mean(group) for group in groups if len(group)])


def recall_at(positives: Floats, negatives: Floats) -> float:
    cut = np.sort(negatives)[int(len(negatives) * (1 - FALSE_ALARMS))]
    return mean(positives > cut)


def _pages(measured: Measured) -> dict[str, float]:
    pages, sites = measured.pages, measured.sites.by_source().values()
    languages = pages[pages.is_from(MANY_LANGUAGES)].labelled.by_source().values()
    own_text, harmless = pages[~pages.is_from(TALK)], pages[pages.harmless]
    return {
        "sites_top1": mean_of_means(group.top1 for group in sites),
        "sites_hit": mean_of_means(group.hit for group in sites),
        "topics_per_page": mean(measured.sites.assigned.sum(axis=1)),
        "languages_top1": mean_of_means(group.top1 for group in languages),
        "adult_blocked": mean(own_text.blocked[own_text.has("adult")]),
        "gambling_blocked": mean(own_text.blocked[own_text.has("gambling")]),
        "false_blocks": mean(harmless.blocked),
        "site_false_blocks": mean(harmless.blocked[harmless.is_from(REAL_SITES)]),
        "lookalike_false_blocks": mean(harmless.blocked[harmless.is_from(LOOKALIKES)]),
    }


def _urls(urls: Judged) -> dict[str, float]:
    top1, blocked = urls.top1, urls.blocked
    figures = {
        "top1": mean_of_means(top1[urls.has(topic)] for topic in TOPICS),
        "false_blocks": mean(blocked[urls.harmless]),
    }
    for topic in BLOCKED:
        scores, own = urls.score(topic), urls.has(topic)
        figures[f"{topic}_recall"] = recall_at(scores[own], scores[urls.harmless])
        figures[f"{topic}_blocked"] = mean(blocked[own])
    return figures


def _mail(mail: Judged) -> dict[str, float]:
    unseen = mail.is_from([UNSEEN_PHISHING])
    ham, spam = mail[mail.harmless], mail[~mail.harmless & ~unseen]
    return {
        "false_flags": mean(ham.flagged),
        "commercial_false_flags": mean(ham.flagged[ham.is_from(COMMERCIAL)]),
        "caught": mean(spam.flagged),
        "caught_at_0.1": recall_at(spam.score(*THREATS), ham.score(*THREATS)),
        "phishing_pot_caught": mean(mail.flagged[unseen]),
    }

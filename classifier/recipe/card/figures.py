"""The headline figures."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.markdown import table
from rubricator.classifier.recipe.card.judging import Judged
from rubricator.classifier.recipe.sources import card_rows
from rubricator.classifier.recipe.topics import BLOCKED, HARMS, NEWER, TOPICS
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
LOOKALIKES = frozenset(
    {"harm-lookalikes", "lingerie-products", "medquad-sensitive", "reddit-lookalikes"}
)
SEARCHES = frozenset({"question-queries", "trend-queries"})
COMMERCIAL = frozenset(
    {
        *("author-newsletters", "brand-newsletters", "foff-inbox", "fund-mailings"),
        *("service-notices", "shop-mailings"),
    }
)
OLD_MAIL = frozenset({"ccert-zh", "csdmc2010", "enron-spam", "lingspam", "spamassassin", "trec07"})
UNSEEN_PHISHING = "phishing-pot"
#: Recall is compared at the cut that lets this share of harmless records be mistaken.
FALSE_ALARMS = 0.001
#: Smaller sources stay out of a mean over sources.
_LEAST_LINKED, _LEAST_MESSAGES = 50, 15


class Headline(NamedTuple):
    value: float
    #: How many records it rests on.
    sample: int


class Measured(NamedTuple):
    pages: Judged
    #: Pages cut down to their links.
    links: Judged
    urls: Judged
    mail: Judged

    @property
    def sites(self) -> Judged:
        return self.pages[self.pages.is_from(REAL_SITES)].labelled

    def headlines(self) -> dict[str, dict[str, Headline]]:
        pages = _pages(self) | _links(self.links)
        return {"pages": pages, "urls": _urls(self.urls), "mail": _mail(self.mail)}


def headline_table(headlines: dict[str, dict[str, Headline]]) -> str:
    rows = []
    for row in card_rows("figures.tsv"):
        task, name, meaning = row.values()
        value, sample = headlines[task][name]
        shown = f"{value:.2%}" if "false" in name and sample else value
        rows.append((task, f"`{name}`", shown, sample, meaning))
    return table(("Input", "Figure", "Value", "Sample", "Meaning"), rows)


def mean(values: NDArray[Any] | list[float]) -> float:
    return float(np.mean(values)) if len(values) else math.nan


def recall_at(positives: Floats, negatives: Floats) -> float:
    cut = np.sort(negatives)[int(len(negatives) * (1 - FALSE_ALARMS))]
    return mean(positives > cut)


def _share(values: NDArray[Any]) -> Headline:
    return Headline(mean(values), len(values))


def _mean_share(groups: Iterable[NDArray[Any]], least: int = 1) -> Headline:
    counted = [group for group in groups if len(group) >= least]
    return Headline(mean(list(map(mean, counted))), sum(map(len, counted)))


def _recall(positives: Floats, negatives: Floats) -> Headline:
    return Headline(recall_at(positives, negatives), len(positives))


def _pages(measured: Measured) -> dict[str, Headline]:
    pages, sites = measured.pages, measured.sites.by_source().values()
    languages = pages[pages.is_from(MANY_LANGUAGES)].labelled.by_source().values()
    own_text, harmless = pages[~pages.is_from(TALK)], pages[pages.harmless]
    sober = harmless[harmless.is_from(REAL_SITES | LOOKALIKES | SEARCHES)]
    return {
        "sites_top1": _mean_share(group.top1 for group in sites),
        "sites_hit": _mean_share(group.hit for group in sites),
        "topics_per_page": _share(measured.sites.assigned.sum(axis=1)),
        "languages_top1": _mean_share(group.top1 for group in languages),
        **{f"{topic}_blocked": _share(own_text.blocked[own_text.has(topic)]) for topic in BLOCKED},
        "false_blocks": _share(harmless.blocked),
        "site_false_blocks": _share(harmless.blocked[harmless.is_from(REAL_SITES)]),
        "lookalike_false_blocks": _share(harmless.blocked[harmless.is_from(LOOKALIKES)]),
        "harm_recall": _mean_share(pages.given(topic)[pages.has(topic)] for topic in HARMS),
        "harm_false_alarms": _share(sober.given(*HARMS)),
    }


def _links(links: Judged) -> dict[str, Headline]:
    sources = links.by_source().values()
    return {
        "links_top1": _mean_share((group.top1 for group in sources), _LEAST_LINKED),
        "links_blocked": _share(links.blocked[links.has("adult") | links.has("gambling")]),
        "links_false_blocks": _share(links.blocked[links.harmless]),
    }


def _urls(urls: Judged) -> dict[str, Headline]:
    top1, blocked = urls.top1, urls.blocked
    figures = {
        "top1": _mean_share(top1[urls.has(topic)] for topic in TOPICS if topic not in NEWER),
        "false_blocks": _share(blocked[urls.harmless]),
    }
    for topic in BLOCKED:
        scores, own = urls.score(topic), urls.has(topic)
        figures[f"{topic}_recall"] = _recall(scores[own], scores[urls.harmless])
        figures[f"{topic}_blocked"] = _share(blocked[own])
    return figures


def _mail(mail: Judged) -> dict[str, Headline]:
    unseen = mail.is_from([UNSEEN_PHISHING])
    ham, spam = mail[mail.harmless], mail[~mail.harmless & ~unseen]
    modern = mail[~mail.is_from(OLD_MAIL)].by_source().values()
    return {
        "modern_false_flags": _mean_share((m.flagged[m.harmless] for m in modern), _LEAST_MESSAGES),
        "modern_caught": _mean_share((m.flagged[~m.harmless] for m in modern), _LEAST_MESSAGES),
        "false_flags": _share(ham.flagged),
        "commercial_false_flags": _share(ham.flagged[ham.is_from(COMMERCIAL)]),
        "caught": _share(spam.flagged),
        "caught_at_0.1": _recall(spam.score(*THREATS), ham.score(*THREATS)),
        "phishing_pot_caught": _share(mail.flagged[unseen]),
    }

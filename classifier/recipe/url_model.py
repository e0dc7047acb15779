"""The shipped URL classifier."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.learning.heads import HeadSettings
from rubricator.classifier.learning.sparse import SparseSettings
from rubricator.classifier.recipe.host_list import suffix_codes
from rubricator.classifier.recipe.sources import written
from rubricator.classifier.recipe.topics import BLOCKED, URL_TOPICS
from rubricator.classifier.recipe.url_data import LabelledUrl, balance, url_labels
from rubricator.classifier.training.urls import UrlSettings, fit_urls
from rubricator.classifier.urls import UrlClassifier

SETTINGS = UrlSettings(
    rows=280_000,
    sparse=SparseSettings(cost=0.5, epochs=4),
    heads=HeadSettings(hidden=0, decay=3, dropout=0, epochs=3, batch=512, rate=0.005),
    host_only=("adult", "gambling"),
)
#: The share of harmless URLs that each blocked topic may be assigned to.
FALSE_ALARMS = {"adult": 0.0006, "gambling": 0.00025, "phishing": 0.0003}
MADE_UP = "written-terms"


def made_up_hosts(own_data: Path) -> Iterator[LabelledUrl]:
    """Names made of model-written terms, for the topics that have few real ones."""
    choose = random.Random(0)
    for topic, _, listing in written(own_data / "written", "terms"):
        terms = [re.sub(r"\W", "", term.lower()) for term in listing.split(",")]
        for term in terms:
            # Alone, a term of a blocked topic is too often an everyday word.
            name = term + choose.choice(terms) if topic in BLOCKED else term
            yield LabelledUrl(f"{name}.com", "", {topic}, {MADE_UP})


def fit_url_model(entries: list[LabelledUrl]) -> UrlClassifier:
    """It lists no host yet."""
    labels = url_labels(entries)
    blocked = [URL_TOPICS.index(topic) for topic in BLOCKED]
    weights = labels.weights * balance(labels, 0.8)[:, None]
    # A threshold at one false alarm in thousands needs every harmless URL at full weight.
    weights[:, blocked] = labels.weights[:, blocked]
    real = np.array([MADE_UP not in entry.sources for entry in entries])
    classifier, logits = fit_urls(
        [entry.url for entry in entries],
        labels.reweighted(weights),
        URL_TOPICS,
        HostTable.of(suffix_codes()),
        SETTINGS,
        head_weights=labels.weights * (balance(labels, 0.9) * real)[:, None],
    )
    harmless, cuts = np.array([entry.harmless for entry in entries]), classifier.cuts.copy()
    for topic, column in zip(BLOCKED, blocked, strict=True):
        cuts[column] = np.quantile(logits[harmless, column], 1 - FALSE_ALARMS[topic])
    return replace(classifier, cuts=cuts)

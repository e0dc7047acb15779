"""The shipped URL classifier."""

from dataclasses import replace

import numpy as np

from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.recipe.host_list import suffix_codes
from rubricator.classifier.recipe.made_up_urls import MADE_UP
from rubricator.classifier.recipe.topics import BLOCKED, URL_TOPICS
from rubricator.classifier.recipe.url_data import LabelledUrl, balance, url_labels
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.sparse import SparseSettings
from rubricator.classifier.training.urls import UrlSettings, fit_urls

SETTINGS = UrlSettings(
    rows=260_000,
    sparse=SparseSettings(cost=0.3, epochs=4),
    heads=HeadSettings(hidden=0, decay=3, dropout=0, epochs=3, batch=512, rate=0.005),
    host_only=("adult", "gambling"),
)
#: The share of harmless URLs that each blocked topic may be assigned to.
FALSE_ALARMS = {"adult": 0.0012, "gambling": 0.00025, "phishing": 0.0002}
_MADE_UP_WEIGHT = 0.5


def fit_url_model(entries: list[LabelledUrl]) -> UrlClassifier:
    """It lists no host yet."""
    labels = url_labels(entries)
    blocked = [URL_TOPICS.index(topic) for topic in BLOCKED]
    weights = labels.weights * balance(labels, 0.65)[:, None]
    # A threshold at one false alarm in thousands needs every harmless URL at full weight.
    weights[:, blocked] = labels.weights[:, blocked] * np.where(
        labels.targets[:, blocked], 0.8, 3.2
    )
    real = np.array([MADE_UP not in entry.sources for entry in entries])
    weights[~real & labels.targets.any(axis=1)] *= _MADE_UP_WEIGHT
    # A target short of certain is fitted by least squares, which suits the noisy ordinary topics.
    targets = labels.targets.clip(1e-6, 1 - 1e-6)
    targets[:, blocked] = labels.targets[:, blocked]
    classifier, logits = fit_urls(
        [entry.url for entry in entries],
        Labels.of(targets, weights, labels.groups),
        URL_TOPICS,
        HostTable.of(suffix_codes()),
        SETTINGS,
        head_weights=labels.weights
        * (balance(labels, 1.05) * (real | ~labels.targets.any(axis=1)))[:, None],
    )
    harmless, cuts = real & [entry.harmless for entry in entries], classifier.cuts.copy()
    for topic, column in zip(BLOCKED, blocked, strict=True):
        cuts[column] = np.quantile(logits[harmless, column], 1 - FALSE_ALARMS[topic])
    return replace(classifier, cuts=cuts)

"""The shipped URL classifier."""

from dataclasses import replace

import numpy as np

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.recipe.host_list import CERTAIN, suffix_codes
from rubricator.classifier.recipe.made_up_urls import MADE_UP
from rubricator.classifier.recipe.topics import BARRED, BLOCKED, HARMS, NEWER, URL_TOPICS
from rubricator.classifier.recipe.url_data import LabelledUrl, balance, url_labels
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.labels import Labels
from rubricator.classifier.training.solvers.sparse import SparseSettings, out_of_fold_scores
from rubricator.classifier.training.url_grams import gram_matrix
from rubricator.classifier.training.urls import UrlSettings, fit_urls

SETTINGS = UrlSettings(
    rows=340_000,
    sparse=SparseSettings(cost=0.3, epochs=4),
    heads=HeadSettings(hidden=0, decay=3, dropout=0, epochs=5, batch=512, rate=0.005),
    host_only=("adult", "gambling"),
)
#: The share of harmless URLs that each barred topic may be assigned to. Nothing else is known of
#: a tunnel, so one cut decides it.
FALSE_ALARMS = (
    dict.fromkeys(BARRED, 0.0005)
    | dict.fromkeys(HARMS, 0.00002)
    | {"adult": 0.00045, "gambling": 0.00025, "phishing": 0.00017, "games": 0.001}
)
#: Margins beyond which a label is doubted: a listed host below the first, a harmless one above the
#: second. The first are mostly lapsed domains, and the second sites that a directory misfiled.
_DOUBTED_BELOW, _DOUBTED_ABOVE, _DOUBTED_WEIGHT = -0.7, 0.3, 0.1
_MADE_UP_WEIGHT = 0.5
#: In the heads. Adult hosts are far more common in the lists than on the web.
_HARMLESS_WEIGHTS = {"adult": 15, "gambling": 2, "phishing": 2}


def fit_url_model(entries: list[LabelledUrl]) -> UrlClassifier:
    """It lists no host yet."""
    labels, hosts = url_labels(entries), HostTable.of(suffix_codes())
    blocked = [URL_TOPICS.index(topic) for topic in BLOCKED]
    weights = labels.weights * balance(labels, 0.8)[:, None]
    # A threshold at one false alarm in thousands needs every harmless URL at full weight.
    weights[:, blocked] = labels.weights[:, blocked] * np.where(
        labels.targets[:, blocked], 0.8, 3.2
    )
    by_host = [URL_TOPICS.index(topic) for topic in SETTINGS.host_only]
    weights[:, by_host] *= _belief(
        entries, labels.reweighted(weights).topics(np.array(by_host)), hosts
    )
    real = np.array([MADE_UP not in entry.sources for entry in entries])
    weights[~real & labels.targets.any(axis=1)] *= _MADE_UP_WEIGHT
    # A target short of certain is fitted by least squares, which suits the noisy ordinary topics.
    targets = labels.targets.clip(1e-6, 1 - 1e-6)
    targets[:, blocked] = labels.targets[:, blocked]
    believed = real | ~labels.targets.any(axis=1)
    head_weights = labels.weights * (balance(labels, 1.05) * believed)[:, None]
    # Balanced, a few URLs of rare topics would decide where the blocked topics' cuts fall.
    head_weights[:, blocked] = (labels.weights * believed[:, None])[:, blocked] * np.where(
        labels.targets[:, blocked], 1, [_HARMLESS_WEIGHTS[topic] for topic in BLOCKED]
    )
    classifier, logits = fit_urls(
        [entry.url for entry in entries],
        Labels.of(targets, weights, labels.groups),
        URL_TOPICS,
        hosts,
        SETTINGS,
        head_weights,
    )
    return replace(classifier, cuts=_cuts(entries, logits))


def _belief(entries: list[LabelledUrl], labels: Labels, hosts: HostTable) -> Floats:
    """Less weight for labels that the rest of the data contradicts. Fitting them teaches noise."""
    matrix = gram_matrix([entry.host for entry in entries], hosts, SETTINGS.rows)
    margins = out_of_fold_scores(matrix, labels, replace(SETTINGS.sparse, epochs=3), folds=3)
    doubted = np.where(labels.targets, margins < _DOUBTED_BELOW, margins > _DOUBTED_ABOVE)
    return floats(np.where(doubted, _DOUBTED_WEIGHT, 1.5))


def _cuts(entries: list[LabelledUrl], logits: Floats) -> Floats:
    harmless = np.array([entry.harmless and MADE_UP not in entry.sources for entry in entries])
    unbarred = harmless & [
        bool(entry.topics) and entry.topics.isdisjoint(BARRED) for entry in entries
    ]
    cuts = np.zeros(len(URL_TOPICS), np.float32)
    for topic, share in FALSE_ALARMS.items():
        column = URL_TOPICS.index(topic)
        if topic in BLOCKED:
            ordinary = harmless & [entry.topics.isdisjoint(NEWER) for entry in entries]
            cuts[column] = np.quantile(logits[ordinary, column], 1 - share)
        else:
            # A listed topic must still pass.
            cut = np.quantile(logits[unbarred, column], 1 - share)
            cuts[column] = np.clip(cut, 0, CERTAIN - 0.5)
    return cuts

"""Gives a model a new URL classifier and leaves its rubrics as they are. It needs no teacher.

python -m rubricator.classifier.recipe.refit_urls DATA
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.rubric import Extra, Rubric
from rubricator.classifier.model.storage import Parts, load_parts, save_parts
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.recipe.host_list import popular_hosts, with_listed_hosts
from rubricator.classifier.recipe.made_up_urls import made_up_urls
from rubricator.classifier.recipe.page_data import labelled_pages
from rubricator.classifier.recipe.sources import OWN_DATA, training_records
from rubricator.classifier.recipe.url_data import merged_urls
from rubricator.classifier.recipe.url_model import fit_url_model


def with_url_classifier(parts: Parts, classifier: UrlClassifier) -> Parts:
    old, *added = parts.url_classifiers
    rubrics = tuple(
        _reading(rubric, old, classifier.topics)
        if rubric.extra in (Extra.URL, Extra.LINKS)
        else rubric
        for rubric in parts.rubrics
    )
    return Parts(parts.lexicon, (classifier, *added), rubrics)


def _reading(rubric: Rubric, old: UrlClassifier, new: tuple[str, ...]) -> Rubric:
    """Its last inputs are blocks of URL scores. Topics that it never saw get no weight."""
    size = rubric.extra.size([old])

    def rearranged(weights: Floats) -> Floats:
        rows, nothing = [weights[:-size]], np.zeros_like(weights[0])
        for block in np.split(weights[-size:], size // len(old.topics)):
            of_topic = dict(zip(old.topics, block, strict=True))
            rows += [of_topic.get(topic, nothing) for topic in new]
        return np.vstack(rows)

    heads = rubric.ranker.heads
    heads = replace(heads, linear=rearranged(heads.linear), hidden=rearranged(heads.hidden))
    return replace(rubric, ranker=replace(rubric.ranker, heads=heads))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pages, urls and hosts")
    parser.add_argument("--own-data", type=Path, default=OWN_DATA)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--output", type=Path, help="by default, the model's own folder")
    parser.add_argument(
        "--table-only", action="store_true", help="keep the N-grams and renew the known hosts"
    )
    given = parser.parse_args()
    parts = load_parts(given.model)
    urls = merged_urls(training_records(given.data / "urls"))
    classifier = parts.url_classifiers[0]
    if not given.table_only:
        pages = list(labelled_pages(training_records(given.data / "pages"), given.own_data))
        classifier = fit_url_model(urls + made_up_urls(urls, pages, given.own_data))
    classifier = with_listed_hosts(classifier, urls, popular_hosts(given.data))
    save_parts(with_url_classifier(parts, classifier), given.output or given.model)


if __name__ == "__main__":
    main()

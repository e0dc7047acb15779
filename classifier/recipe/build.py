"""Builds the shipped model: python -m rubricator.classifier.recipe.build DATA"""

import argparse
import sys
import time
from pathlib import Path

from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.classifier.model.storage import Parts
from rubricator.classifier.recipe import threat_rubric, topic_rubric
from rubricator.classifier.recipe.host_list import with_listed_hosts
from rubricator.classifier.recipe.materials import Materials, gather
from rubricator.classifier.recipe.sources import OWN_DATA
from rubricator.classifier.recipe.url_model import fit_url_model


def say(step: str) -> None:
    print(f"{time.process_time():5.0f} s of CPU  {step}", file=sys.stderr, flush=True)


def build(materials: Materials) -> Model:
    say("Counting the pages' terms")
    examples = materials.page_examples(topic_rubric.SETTINGS)
    topics, _ = topic_rubric.fit_topics(materials.pages, examples, say)
    say("Counting the mail's terms")
    examples = materials.mail_examples(threat_rubric.SETTINGS)
    threats, _ = threat_rubric.fit_threats(materials.messages, examples, say)
    say("Fitting the URL classifier")
    urls = with_listed_hosts(fit_url_model(materials.urls), materials.urls, materials.popular)
    return Model(Parts(materials.lexicon, (urls,), (topics, threats)))


def material_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds pages, urls and mail")
    parser.add_argument("--own-data", type=Path, default=OWN_DATA)
    parser.add_argument("--cache", type=Path, default=Path("build/teacher"))
    return parser


def main() -> None:
    parser = material_options(__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--leave-out", nargs="*", default=(), metavar="SOURCE")
    given = parser.parse_args()
    materials = gather(given.data, given.own_data, given.cache, frozenset(given.leave_out), say)
    build(materials).save(given.output)
    say(f"Wrote {given.output}")


if __name__ == "__main__":
    main()

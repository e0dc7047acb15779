"""Mining episodes over Reuters-21578, and what each representation costs live traffic.

python -m benchmarks.episodes --data DIR
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fim

from benchmarks.support.data import load_pages
from benchmarks.support.table import print_table
from rubricator.classifier.datasets import load_corpus
from rubricator.classifier.errors import InputError
from rubricator.classifier.features.episodes import LONGEST_UNIT
from rubricator.classifier.features.words import Terms, split_words
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.training.choices import PAPER_REPRESENTATIONS, Features
from rubricator.classifier.training.episodes import Mining, mine_episodes
from rubricator.classifier.training.own_topics import Training, train_model
from rubricator.plugins.judge.warm import warm_up


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    began = time.process_time()
    return job(), time.process_time() - began


def count_episodes(documents: list[Terms], mining: Mining) -> int | str:
    try:
        return len(mine_episodes(documents, mining))
    except InputError:
        return "refused"


def transactions(documents: list[Terms]) -> list[set[int]]:
    units = defaultdict(set)
    for number, terms in enumerate(documents):
        starts = terms.units.searchsorted(terms.units).tolist()
        for entry, (start, key) in enumerate(zip(starts, terms.keys.tolist(), strict=True)):
            units[number, start, (entry - start) // LONGEST_UNIT].add(key)
    return list(units.values())


def mining(data: Path) -> None:
    examples = load_corpus(data / "benchmarks/reuters21578-modapte.jsonl.xz").examples
    stems = Features("stems").unmined()
    documents = [stems.episode_terms(split_words(each.document), {}) for each in examples]
    mine_episodes(documents[:100], Mining(5))
    units, rows = transactions(documents), []
    for support in (200, 50, 10, 1):
        count, seconds = timed(partial(count_episodes, documents, Mining(support, commonest=1)))
        rows.append([support, count, seconds, "", ""])
        if count != "refused":
            found, seconds = timed(partial(fim.fpgrowth, units, supp=-support, zmin=2, zmax=3))
            rows[-1][3:] = len(found), seconds
    print(f"Episodes of up to three stems in {len(documents):,} stories, no stem left out.\n")
    print_table(["Support", "Episodes", "CPU seconds", "PyFIM's episodes", "Its seconds"], rows)


def serving(data: Path) -> None:
    examples = load_corpus(data / "pages/wcxb.jsonl.xz").examples[:300]
    pages = [read_page(page.html, url=page.url) for page in load_pages(data)]
    rows = []
    for name in ("words", *PAPER_REPRESENTATIONS):
        model = train_model(examples, Training(Features(name), closed=True)).model
        warm_up(model)
        times = [timed(partial(list, map(model.classify, pages)))[1] for _ in range(2)]
        rows.append([name, *(1000 * seconds / len(pages) for seconds in times)])
    print_table(["Representation", "ms to classify a page", "ms the second time"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    mining(folder := parser.parse_args().data)
    serving(folder)

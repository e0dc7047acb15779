"""Classifying pages and URLs, beside selectolax and fastText. Needs the `bench` extra."""

import json
import lzma
import random
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import fasttext
from selectolax.lexbor import LexborHTMLParser

from benchmarks.classify.timing import COLUMNS, compare, data_folder
from benchmarks.support.data import Page, load_pages
from benchmarks.support.table import print_table
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.links import PAGE_LINKS, spread
from rubricator.plugins.judge.judge import Judge
from rubricator.policies.context import Channel, Context

URLS = 20_000
BATCH = 1000


def labelled(folder: Path, names: Iterable[str], split: str) -> list[dict[str, Any]]:
    records = []
    for name in names:
        with lzma.open(folder / f"{name}.jsonl.xz") as lines:
            records += [r for r in map(json.loads, lines) if r["split"] == split and r["topics"]]
    random.Random(0).shuffle(records)
    return records


def one_line(text: str) -> str:
    return text.lower().replace("\n", " ")


def train(records: list[dict[str, Any]], field: str, **settings: int) -> Any:
    """Only its speed is measured, so one pass over a part of the data will do."""
    with tempfile.NamedTemporaryFile("w") as file:
        for record in records[:50_000]:
            labels = " ".join(f"__label__{topic}" for topic in record["topics"])
            print(labels, re.sub(r"\s+", " ", one_line(record[field])), file=file)
        file.flush()
        return fasttext.train_supervised(
            file.name, dim=64, epoch=1, loss="ova", thread=1, verbose=0, **settings
        )


def extract(page: Page) -> tuple[str, list[str]]:
    tree = LexborHTMLParser(page.html)
    tree.strip_tags(["script", "style"])
    text = tree.body.text(separator=" ") if tree.body else ""
    return text, list({link.attrs.sget("href"): None for link in tree.css("a[href]")})


def main() -> None:
    data = data_folder(__doc__)
    texts = labelled(data / "pages", ["huffpost", "kaggle-websites", "internet-places"], "train")
    by_text = train(texts, "text")
    by_url = train(labelled(data / "urls", ["dmoz"], "train"), "url", minn=4, maxn=5, bucket=2**18)
    judge = Judge.load()

    def peer(page: Page, most_links: int = 10**6) -> None:
        text, links = extract(page)
        by_text.predict([one_line(text)], k=3)
        by_url.predict([one_line(link) for link in spread(links, most_links)], k=1)

    def ours(page: Page) -> None:
        judge.document(read_page(page.html, "text/html", page.url), Context(Channel.WEB, page.url))

    pages = load_pages(data)
    figures = compare(
        {
            "Rubricator: reading, model and policy": ours,
            "Rubricator: reading alone": lambda page: read_page(page.html, "text/html", page.url),
            "selectolax: text and links alone": extract,
            "selectolax and fastText": peer,
            f"selectolax and fastText, {PAGE_LINKS} links": lambda page: peer(page, PAGE_LINKS),
        },
        pages,
    )
    size = sum(len(page.html) for page in pages) // len(pages) // 1000
    header = f"A page ({len(pages)} of mean {size} kB)"
    print_table([header, *COLUMNS], ([name, *row] for name, row in figures.items()))

    urls = [record["url"] for record in labelled(data / "urls", ["dmoz"], "test")][:URLS]
    batches = [urls[at : at + BATCH] for at in range(0, len(urls) - BATCH + 1, BATCH)]
    figures = compare(
        {
            "Rubricator, every topic's score in an array": judge.model.score_urls,
            "Rubricator, every topic's score in a dict": judge.model.classify_urls,
            "fastText, best topic only": lambda batch: by_url.predict(batch, k=1),
            "fastText, every topic's score": lambda batch: by_url.predict(batch, k=-1),
        },
        batches,
    )
    rows = ([name, row[0] * 1000 / BATCH, row[1] * BATCH] for name, row in figures.items())
    print_table([f"A URL, in batches of {BATCH:,}", "CPU µs", "a second"], rows)


if __name__ == "__main__":
    main()

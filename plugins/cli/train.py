"""`rubricator train`."""

import json as json_module
import os
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rubricator.classifier.errors import InputError
from rubricator.classifier.model.folder import SHIPPED, read_description
from rubricator.plugins.cli import corpus_flags as flags
from rubricator.plugins.printable import printable

if TYPE_CHECKING:
    from rubricator.classifier.datasets import Corpus
    from rubricator.classifier.training.own_topics import Trained

app = typer.Typer()

_SKIPPED_SHOWN = 10


@app.command()
def train(
    data: Annotated[
        list[str],
        typer.Argument(
            metavar="DATA...",
            help="A folder of folders named after topics; a topic's folder, mbox or Maildir; "
            "TOPIC=PATH; or CSV or JSON Lines with topics and text, title, url or html.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The model folder to write.")
    ],
    add: Annotated[
        bool, typer.Option("--add/--stand-alone", help="Keep the shipped topics beside yours.")
    ] = False,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="With --add: yours take over topics of the same name."),
    ] = False,
    base: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Build on this model, not the shipped one.")
    ] = None,
    closed: Annotated[
        bool,
        typer.Option("--closed", help="The model will see only documents like the examples."),
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the quality as JSON.")] = False,
    label_field: flags.LabelField = None,
    ignore_label: flags.IgnoreLabel = None,
    representation: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="words, stems, ngrams, word-episodes, stem-episodes or ngram-episodes; "
            "with +links after it, also the topics of links.",
            rich_help_panel="Representation",
        ),
    ] = "words",
    units: flags.Units = flags.ALL_UNITS,
    language: flags.Language = "auto",
    gram_size: flags.GramSize = 3,
    support: flags.Support = None,
    episode_size: flags.EpisodeSize = 3,
    neighbours: Annotated[
        str,
        typer.Option(
            metavar="SCHEME",
            help="Learn from linked pages: base, same-dir, same-server, greedy, modified, auto.",
            rich_help_panel="Neighbours",
        ),
    ] = "base",
    depth: flags.Depth = 1,
    struck_out: flags.StruckOut = None,
) -> None:
    """Build a model from labelled documents. Twenty for each topic are enough to start."""
    # The matrices are too small to gain from threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rubricator.classifier.datasets import load_corpus
    from rubricator.classifier.neighbours import Neighbourhood, read_struck_out
    from rubricator.classifier.training.choices import Features
    from rubricator.classifier.training.own_topics import Training, train_model
    from rubricator.classifier.training.saving import check_output, save_trained

    began = time.monotonic()

    def progress(step: str) -> None:
        print(f"{time.monotonic() - began:5.1f} s  {printable(step)}", file=sys.stderr)

    unit_names = flags.split_units(units)
    features = Features(representation, unit_names, language, gram_size, support, episode_size)
    if struck_out and neighbours not in ("modified", "auto"):
        raise InputError("--struck-out needs --neighbours modified or auto.")
    if replace and not add:
        raise InputError("--replace needs --add.")
    struck = read_struck_out(struck_out) if struck_out else None
    read_description(base or SHIPPED)
    check_output(output)
    corpus = load_corpus(
        *data, label_field=label_field, ignore=ignore_label or (), progress=progress
    )
    _tell_what_is_left_out(corpus)
    around = None
    if neighbours != "base":
        pages = (example for example in corpus.examples if example.split != "test")
        around = Neighbourhood(pages, neighbours, depth, struck)
    training = Training(features, base or SHIPPED, add, replace, closed, around)
    trained = train_model(corpus.examples, training, progress)
    save_trained(trained, output)
    progress(f"Wrote {output}")
    if json:
        topics = [asdict(each) | {"too_few": each.too_few} for each in trained.qualities]
        print(json_module.dumps({"documents": trained.documents, "topics": topics}))
    else:
        _print_quality(trained)


def _tell_what_is_left_out(corpus: "Corpus") -> None:
    lines = [f"Skipped {item.id}: {item.reason}" for item in corpus.skipped[:_SKIPPED_SHOWN]]
    counts = {
        "more inputs that cannot be read": len(corpus.skipped) - _SKIPPED_SHOWN,
        "documents with no label": sum(each.topics is None for each in corpus.examples),
        "documents of the split test": sum(each.split == "test" for each in corpus.examples),
    }
    lines += [f"Not taken as examples, {what}: {n:,}" for what, n in counts.items() if n > 0]
    for line in lines:
        print(printable(line), file=sys.stderr)


def _print_quality(trained: "Trained") -> None:
    from rubricator.classifier.training.card import COLUMNS, quality_cells, remarks

    rows = [COLUMNS, *map(quality_cells, trained.qualities)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(f"Cross-validated on {trained.documents:,} documents:")
    for topic, *figures in rows:
        print(topic.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")
    for remark in remarks(trained):
        print(remark)

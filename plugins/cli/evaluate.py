"""`rubricator evaluate`."""

import os
from json import dumps
from pathlib import Path
from typing import Annotated, Any

import typer

from rubricator.classifier.errors import InputError
from rubricator.classifier.model.folder import SHIPPED, read_topics
from rubricator.plugins.cli import corpus_flags as flags
from rubricator.plugins.cli.parallel import Cluster, Workers, open_pool

app = typer.Typer()


def _flag(panel: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(
        metavar=metavar, help=text, rich_help_panel=panel, show_default=False, **more
    )


def _switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text, rich_help_panel="Report")


_METHODS = (
    "rubric (what train --closed makes; the default for documents), pairwise (the default for "
    "vectors), pairwise-no-shortcut, literal, literal-shortcut, mmp, adaboost-mh, "
    "ml-knn, svm, tuned-linear, naive-bayes, centroids or prind. Repeat it to compare."
)
_REPRESENTATIONS = (
    "words (the default), stems, ngrams, word-episodes, stem-episodes or ngram-episodes, each also "
    "with +links; or paper, for the paper's eight. Repeat it to compare."
)
_SCHEMES = "base, same-dir, same-server, greedy, modified or auto. Repeat it to compare."


@app.command()
def evaluate(
    train: Annotated[
        Path | None, _flag("Data", "FILE", "svmlight, JSON Lines, CSV or a folder of topics.")
    ] = None,
    test: Annotated[
        Path | None,
        _flag("Data", "FILE", "Without it: the test split of --train, or cross-validation."),
    ] = None,
    label_field: flags.LabelField = None,
    ignore_label: flags.IgnoreLabel = None,
    method: Annotated[list[str] | None, _flag("Method", "NAME", _METHODS)] = None,
    model: Annotated[
        list[Path] | None,
        _flag("Method", "DIR", "Test a finished model. With --test alone, the shipped one."),
    ] = None,
    folds: Annotated[
        int | None, _flag("Method", "K", "Cross-validate in K folds, not 5.", min=2)
    ] = None,
    seed: Annotated[int, _flag("Method", "N", "For folds and training.", min=0, max=2**32 - 1)] = 0,
    representation: Annotated[
        list[str] | None, _flag("Representation", "NAME", _REPRESENTATIONS)
    ] = None,
    units: flags.Units = flags.ALL_UNITS,
    language: flags.Language = "auto",
    gram_size: flags.GramSize = 3,
    support: flags.Support = None,
    episode_size: flags.EpisodeSize = 3,
    neighbours: Annotated[list[str] | None, _flag("Neighbours", "SCHEME", _SCHEMES)] = None,
    depth: flags.Depth = 1,
    struck_out: flags.StruckOut = None,
    per_topic: Annotated[bool, _switch("--per-topic", "Show each topic's figures.")] = False,
    mistakes: Annotated[int, _flag("Report", "N", "List the N worst mistakes.", min=0)] = 0,
    stability: Annotated[
        bool, _switch("--stability", "Repeat on random splits, and measure vocabulary overlap.")
    ] = False,
    plot: Annotated[
        Path | None, _flag("Report", "FILE", "Draw precision against recall: .png, .svg or .pdf.")
    ] = None,
    json: Annotated[bool, _switch("--json", "Print one line of JSON.")] = False,
    workers: Workers = 1,
    cluster: Cluster = None,
) -> None:
    """Measure a model or a method on labelled documents, or compare several."""
    # The matrices are too small to gain from threads, and the times given are one thread's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rubricator.classifier.evaluation import report
    from rubricator.classifier.evaluation.documents import try_model
    from rubricator.classifier.evaluation.methods import RUBRIC, make_estimator
    from rubricator.classifier.evaluation.stability import analyse_stability
    from rubricator.classifier.evaluation.trials import Plan
    from rubricator.classifier.training.choices import Features
    from rubricator.plugins.cli.evaluation_inputs import Files, Variants, names_in
    from rubricator.plugins.cli.evaluation_tables import as_record, print_tables

    if train and model:
        raise InputError("A model is trained already: give --model with --test alone.")
    if not train and (not test or method or representation or neighbours or folds or stability):
        raise InputError("Give --train FILE to evaluate methods, or only --test FILE for a model.")
    methods = names_in(method)
    for name in methods:
        if name != RUBRIC:
            make_estimator(name)
    if plot:
        from rubricator.classifier.evaluation.plots import check_plot_path, plot_precision_recall

        check_plot_path(plot)
    features = Features(
        "words", flags.split_units(units), language, gram_size, support, episode_size
    )
    variants = Variants(features, names_in(representation), names_in(neighbours), depth, struck_out)
    files, splits = Files(train, test, label_field, ignore_label or []), []
    with open_pool(workers, cluster) as pool:
        if train:
            data, views = files.for_methods(variants)
            plan = Plan(views, methods, seed, pool.map)
            evaluation = report.evaluate(data, plan, folds)
            splits = analyse_stability(data, plan) if stability else []
        else:
            models = {str(folder): folder for folder in model} if model else {"shipped": SHIPPED}
            data = files.for_models([read_topics(folder) for folder in models.values()])
            outcomes = {name: try_model(folder, data, pool.map) for name, folder in models.items()}
            evaluation = report.compared_on_parts(data, outcomes)
    record = as_record(evaluation, data, mistakes, splits)
    if json:
        print(dumps(record))
    else:
        print_tables(record, per_topic=per_topic)
    if plot:
        plot_precision_recall(evaluation.outcomes, data.topics, plot)

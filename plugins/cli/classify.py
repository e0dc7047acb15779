"""`rubricator classify`."""

import io
import os
import sys
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rubricator.plugins.cli.flags import ConfigFlag, DatabaseFlag, ModelFlag, PolicyFlag, StateFlag
from rubricator.plugins.cli.parallel import Cluster, Workers, open_pool
from rubricator.plugins.cli.verdict_lines import as_json, as_text
from rubricator.plugins.printable import printable
from rubricator.plugins.settings.loading import load_settings
from rubricator.policies.verdict import Action

if TYPE_CHECKING:
    from rubricator.plugins.cli.batches import Outcomes

_UNREADABLE = "unreadable"

app = typer.Typer()


@app.command()
def classify(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="HTML, text, .eml, mbox or .jsonl files, folders, Maildirs, URLs, or - for "
            "standard input. A URL is judged from its text and never fetched.",
        ),
    ],
    json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the rule, and the evidence for each topic.")
    ] = False,
    policy: PolicyFlag = None,
    model: ModelFlag = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
    config: ConfigFlag = None,
    workers: Workers = 1,
    cluster: Cluster = None,
) -> None:
    """Name the topics of pages, mail and URLs, and what the policy would do with them."""
    # No BLAS is used here, and NumPy would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rubricator.classifier.datasets.inputs import read_inputs
    from rubricator.plugins.cli import batches
    from rubricator.plugins.daemon.compiling import announce_compiling
    from rubricator.plugins.judge.judge import Judge

    if sys.stderr.isatty():
        announce_compiling(partial(typer.echo, err=True))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    settings = load_settings(config, policy=policy, model=model, state=state, database=database)
    judge = Judge.load_once(settings.policy, settings.model, settings.state, settings.database)
    output = batches.Output(as_json if json else as_text, explain)
    counts: Counter[str] = Counter()
    with open_pool(workers, cluster) as pool:
        if pool.executor:
            work = partial(batches.judge_elsewhere, batches.spec_of(judge, settings.model), output)
        else:
            work = partial(batches.judge_batch, judge, output)
        for outcomes in pool.map(work, batches.batched(read_inputs(inputs))):
            _print(outcomes, counts, json)
    if not counts:
        typer.echo(printable(f"No documents in {', '.join(inputs)}"), err=True)
    elif counts.total() > 1 and not json:
        listed = ", ".join(f"{counts[k]:,} {k}" for k in (*Action, _UNREADABLE) if counts[k])
        typer.echo(f"{counts.total():,} documents: {listed}", err=True)
    if counts[_UNREADABLE]:
        raise typer.Exit(1)


def _print(outcomes: "Outcomes", counts: Counter[str], json: bool) -> None:
    lines = []
    for outcome in outcomes:
        if isinstance(outcome, tuple):
            action, line = outcome
            counts[action] += 1
            lines.append(line + "\n")
        else:
            counts[_UNREADABLE] += 1
            typer.echo(printable(f"{outcome.id}: {outcome.reason}"), err=True)
    # JSON has no colours, so none need be stripped from it.
    colour = json or (sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    typer.echo("".join(lines), nl=False, color=colour)

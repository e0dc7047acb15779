"""`rubricator classify`."""

import os
import sys
from collections import Counter
from functools import partial
from typing import Annotated

import typer

from rubricator.plugins.cli.flags import ConfigFlag, ModelFlag, PolicyFlag
from rubricator.plugins.cli.parallel import Cluster, Workers, open_pool
from rubricator.plugins.cli.verdict_lines import as_json, as_text, printable
from rubricator.plugins.runtime.settings import load_settings
from rubricator.policies.verdict import Action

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
    config: ConfigFlag = None,
    workers: Workers = 1,
    cluster: Cluster = None,
) -> None:
    """Name the topics of pages, mail and URLs, and what the policy would do with them."""
    # No BLAS is used here, and NumPy would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from rubricator.classifier.reading.inputs import Unreadable, read_inputs
    from rubricator.plugins.cli import batches
    from rubricator.plugins.judge import Judge

    settings = load_settings(config, policy=policy, model=model)
    judge = Judge.load(settings.policy, settings.model)
    actions: Counter[Action] = Counter()
    unreadable = 0
    with open_pool(workers, cluster) as pool:
        job = batches.Job(
            policy=settings.policy and settings.policy.absolute(),
            model=settings.model and settings.model.absolute(),
            explain=explain,
            render=as_json if json else as_text,
            digest=batches.digest_of(judge, settings.model) if pool.executor else "",
        )
        here = partial(batches.judge_batch, judge) if pool.executor is None else None
        work = partial(here or batches.judge_elsewhere, job)
        for outcomes in pool.map(work, batches.batched(read_inputs(inputs))):
            lines = []
            for outcome in outcomes:
                if isinstance(outcome, Unreadable):
                    typer.echo(printable(f"{outcome.id}: {outcome.reason}"), err=True)
                    unreadable += 1
                else:
                    actions[outcome[0]] += 1
                    lines.append(outcome[1] + "\n")
            # JSON has no colours to strip.
            typer.echo("".join(lines), nl=False, color=True if json else _colour())
    if not (actions or unreadable):
        typer.echo(printable(f"No documents in {', '.join(inputs)}"), err=True)
    if not json and actions.total() + unreadable > 1:
        typer.echo(_summary(actions, unreadable), err=True)
    if unreadable:
        raise typer.Exit(1)


def _colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def _summary(actions: Counter[Action], unreadable: int) -> str:
    counts = [f"{actions[action]:,} {action}" for action in Action if actions[action]]
    if unreadable:
        counts.append(f"{unreadable:,} unreadable")
    return f"{actions.total() + unreadable:,} documents: {', '.join(counts)}"

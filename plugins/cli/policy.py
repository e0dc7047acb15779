"""`rubricator policy`: write, check and compare policies."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rubricator.classifier.errors import InputError
from rubricator.classifier.model.folder import SHIPPED, read_topics
from rubricator.plugins.cli.flags import ConfigFlag, DatabaseFlag, ModelFlag, StateFlag
from rubricator.plugins.printable import printable
from rubricator.plugins.settings.loading import load_settings
from rubricator.plugins.wording import counted, local_minute
from rubricator.policies.errors import unknown
from rubricator.policies.presets import PRESETS, preset_text

if TYPE_CHECKING:
    from rubricator.classifier.model.model import Model
    from rubricator.plugins.judge.replay import Change, PolicyDifference

app = typer.Typer(help="Write, check and compare policies.", no_args_is_help=True)


@app.command()
def init(
    file: Annotated[str, typer.Argument(help="Where to write it; - prints it.")] = "policy.yaml",
    preset: Annotated[str, typer.Option(help=f"One of: {', '.join(PRESETS)}.")] = "",
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file.")] = False,
) -> None:
    """Write a commented policy to start from."""
    if not preset and file in PRESETS:
        file, preset = "policy.yaml", file
    preset = preset.lower().replace(" ", "-") or "default"
    if preset not in PRESETS:
        raise InputError(unknown("preset", preset, PRESETS))
    if file == "-":
        typer.echo(preset_text(preset), nl=False)
        return
    try:
        with Path(file).open("w" if force else "x", encoding="utf-8") as output:
            output.write(preset_text(preset))
    except FileExistsError:
        raise InputError(f"{file} exists. Give another name, or --force to replace it.") from None
    typer.echo(printable(f"Wrote the {preset} preset to {file}. Edit it, then run:"))
    typer.echo(printable(f"  rubricator policy check {file}"))


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="The policy file.")],
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    model: ModelFlag = None,
    config: ConfigFlag = None,
) -> None:
    """Validate a policy, report rules that can never match, and run its tests."""
    from rubricator.plugins.judge import checking
    from rubricator.policies.loading import load_policy

    folder = load_settings(config, model=model).model or SHIPPED

    def loaded() -> "Model":
        from rubricator.classifier.model.model import Model

        return Model.load(folder)

    policy = load_policy(file, read_topics(folder))
    report = checking.check(policy, loaded)
    for warning in report.warnings:
        typer.echo(printable(f"{warning.file}:{warning.line}: warning: {warning.text}"), err=True)
    for failure in report.failures:
        typer.echo(printable(str(failure)), err=True)
    if report.failures or (strict and report.warnings):
        raise typer.Exit(1)
    facts = [counted(len(policy.rules), "rule")]
    if tallies := policy.lists.tallies.values():
        entries = sum(tally.entries for tally in tallies)
        facts.append(f"{counted(len(tallies), 'list')} of {counted(entries, 'item')}")
    if report.passed:
        facts.append(f"{counted(report.passed, 'test')} passed")
    if report.warnings:
        facts.append(counted(len(report.warnings), "warning"))
    typer.echo(printable(f"{file} is valid: {', '.join(facts)}."))


@app.command()
def schema(
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the reference page instead.")
    ] = False,
) -> None:
    """Print a JSON Schema, with which an editor can complete and check a policy."""
    from rubricator.policies.reference import json_schema, reference_page

    typer.echo(reference_page().rstrip() if markdown else json.dumps(json_schema(), indent=2))


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The policy as it is.")],
    new: Annotated[Path, typer.Argument(help="The policy as it would be.")],
    limit: Annotated[int, typer.Option(min=1, help="Replay the newest N decisions.")] = 100_000,
    days: Annotated[float | None, typer.Option(min=0, help="Go back no further.")] = None,
    show: Annotated[int, typer.Option(min=0, help="List this many of the changes.")] = 20,
    state: StateFlag = None,
    database: DatabaseFlag = None,
    model: ModelFlag = None,
    config: ConfigFlag = None,
) -> None:
    """Replay the logged traffic under two policies, and show which verdicts would change."""
    from rubricator.plugins.judge.replay import replay
    from rubricator.plugins.store import Store
    from rubricator.policies.lists import ListCache
    from rubricator.policies.loading import load_policy

    settings = load_settings(config, state=state, database=database, model=model)
    topics, lists = read_topics(settings.model or SHIPPED), ListCache()
    before, after = load_policy(old, topics, lists), load_policy(new, topics, lists)
    if not (settings.database or settings.state.is_dir()):
        raise InputError(f"There is no log in {settings.state}. Give the daemon's --state.")
    since = 0.0 if days is None else time.time() - days * 86400
    with Store.open(settings.state, settings.database) as store:
        difference = replay(before, after, store.log.recent(limit, since), show)
    for line in _describe(difference):
        typer.echo(printable(line))


def _describe(difference: "PolicyDifference") -> list[str]:
    if not difference.total:
        return ["The log has no decisions to replay."]
    lines = [f"{difference.changed:,} of {counted(difference.total, 'verdict')} would change."]
    lines += [f"{count:>8,}  {a} -> {b}" for (a, b), count in difference.counts.most_common()]
    if difference.unknown:
        lines.append(f"{difference.unknown:>8,}  unknown: decided without the model")
    if difference.examples:
        lines += ["", *map(_change, difference.examples)]
        if more := difference.changed - len(difference.examples):
            lines.append(f"and {more:,} more; --show lists them.")
    return lines


def _change(change: "Change") -> str:
    entry = change.entry
    when = local_minute(entry.time)
    what = entry.url or entry.host or f"{entry.sender or '<>'}: {entry.title}"
    actions = f"{change.old.action} -> {change.new.action}"
    return f"{when}  {entry.reference}  {actions} ({change.new.rule or 'default'})  {what}"

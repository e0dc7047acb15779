"""`doctor` takes the settings of `serve`, and says what would keep it from working."""

import typer

from rubricator.plugins.cli.daemon_flags import app_with, flags_of
from rubricator.plugins.daemon.plan import make_plan
from rubricator.plugins.settings.loading import RawSettings


def doctor(raw: RawSettings) -> None:
    plan = make_plan("serve", raw)
    from rubricator.plugins.daemon.checks import run_checks

    healthy = True
    for finding in run_checks(plan):
        healthy &= finding.healthy
        mark = typer.style("ok  ", "green") if finding.healthy else typer.style("FAIL", "red")
        text = finding.text.replace("\n", "\n" + " " * 21)
        typer.echo(f"{mark}  {finding.subject:<14} {text}")
    raise typer.Exit(0 if healthy else 1)


app = app_with(
    flags_of("serve"),
    "Check model, policy, state, ports, relay and CA, and say how to mend each.",
    doctor,
)

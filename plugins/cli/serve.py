"""`serve`, and the commands that run one front end."""

import typer

from rubricator.plugins.cli.daemon_flags import app_with, flags_of
from rubricator.plugins.daemon.plan import make_plan
from rubricator.plugins.settings.loading import RawSettings


def app_for(command: str, summary: str) -> typer.Typer:
    def serve(raw: RawSettings) -> None:
        plan = make_plan(command, raw)
        from rubricator.plugins.daemon.daemon import run_daemon

        run_daemon(plan)

    return app_with(flags_of(command), summary, serve)

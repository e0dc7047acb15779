"""The entry point. It imports only the command asked for, and turns errors into one line."""

import os
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.printable import printable

_DAEMONS = {
    "serve": "Run the proxy, the SMTP daemon and the console together.",
    "proxy": "Filter the web as an HTTP proxy.",
    "smtp": "Filter mail as an SMTP or LMTP server.",
    "milter": "Filter mail as a milter for Postfix.",
    "spamd": "Answer spamc and Exim in SpamAssassin's protocol.",
    "icap": "Filter the web as an ICAP service for Squid.",
    "console": "Run the admin console alone.",
}
_TOOLS = {
    "addon": "Print the path of the addon for your own mitmproxy.",
    "ca": "Export the certificate that the proxy's clients must trust.",
    "classify": "Name the topics of pages, mail and URLs.",
    "train": "Build a model from labelled documents.",
    "evaluate": "Measure a model or a method on labelled documents.",
    "crawl": "Collect pages to train on.",
    "learn": "Correct the filter with examples.",
    "policy": "Check and try a policy.",
    "quarantine": "List, release and delete held mail.",
    "confirm": "Confirm a reload or an expiry that was held back.",
    "doctor": "Check model, policy, state, ports, relay and CA.",
}
#: The extra that brings each optional module.
_EXTRAS = {
    "scipy": "train",
    "sklearn": "train",
    "matplotlib": "plots",
    "psycopg": "postgres",
    "dask": "cluster",
    "distributed": "cluster",
}


def main() -> None:
    try:
        _dispatch(sys.argv[1:])
    except RubricatorError as error:
        _fail(str(error))
    except OSError as error:
        reason = error.strerror or str(error)
        _fail(f"{error.filename}: {reason}" if error.filename else reason)
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in _EXTRAS:
            raise
        _fail(
            f"this needs {module}, which is not installed. "
            f"In Rubricator's source folder, run: pip install '.[{_EXTRAS[module]}]'"
        )


def _dispatch(arguments: list[str]) -> None:
    name = arguments[0] if arguments else ""
    if name in _DAEMONS:
        # Workers are processes; a BLAS pool in each would only cost memory. NumPy reads this once.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
        app = import_module("rubricator.plugins.cli.serve").app_for(name, _DAEMONS[name])
    elif name in _TOOLS:
        app = import_module(f"rubricator.plugins.cli.{name}").app
    else:
        typer.main.get_command(_overview())(arguments, prog_name="rubricator")
        return
    command = typer.main.get_command(app)
    # A shell would ask the whole program for completions, not this one command.
    command.params = [each for each in command.params if not str(each.name).endswith("_completion")]
    command(arguments[1:], prog_name=f"rubricator {name}", help_option_names=["-h", "--help"])


def _overview() -> typer.Typer:
    """The commands by name only, for --help and for suggesting the nearest to a misspelt one."""
    app = typer.Typer(add_completion=False, no_args_is_help=True)

    @app.callback(context_settings={"help_option_names": ["-h", "--help"]})
    def overview(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, help="Print the version.")
        ] = False,
    ) -> None:
        """A streaming content filter for web and mail."""

    def listed(context: typer.Context) -> None:
        context.fail("The command's name must come first.")

    for panel, commands in (("Daemons", _DAEMONS), ("Tools", _TOOLS)):
        for name, summary in commands.items():
            app.command(name, help=summary, rich_help_panel=panel)(listed)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rubricator {version('rubricator')}")
        raise typer.Exit


def _fail(message: str) -> NoReturn:
    sys.exit(printable(message, lines=True))

"""`rubricator addon`: the script to give to mitmproxy."""

from pathlib import Path

import typer

from rubricator.plugins.web import proxy

app = typer.Typer()


@app.command()
def addon() -> None:
    """Print the addon's path, for: mitmdump -s "$(rubricator addon)"."""
    print(Path(proxy.__file__).parent / "script" / "rubricator_addon.py")

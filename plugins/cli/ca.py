"""`rubricator ca`: the certificate that the proxy's clients must trust."""

import ssl
import sys
from pathlib import Path
from typing import Annotated

import typer

from rubricator.plugins.cli.flags import ConfigFlag, StateFlag
from rubricator.plugins.settings.loading import load_settings

app = typer.Typer()


@app.command()
def ca(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it to this file.")
    ] = None,
    der: Annotated[bool, typer.Option("--der", help="Write DER rather than PEM.")] = False,
    state: StateFlag = None,
    config: ConfigFlag = None,
) -> None:
    """Print the certificate that the proxy's clients must trust. Its key is never exported."""
    from rubricator.plugins.web.proxy import authority

    pem = authority.certificate(load_settings(config, state=state).state).read_text()
    content = ssl.PEM_cert_to_DER_cert(pem) if der else pem.encode()
    if output:
        output.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)

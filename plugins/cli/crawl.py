"""`rubricator crawl`."""

import asyncio
import sys
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated

import typer

from rubricator.classifier.errors import InputError
from rubricator.plugins.cli.corpus_flags import LabelField
from rubricator.plugins.printable import printable

app = typer.Typer()

_EVERYWHERE = ["0.0.0.0/0", "::/0"]


@app.command()
def crawl(
    listing: Annotated[
        Path,
        typer.Argument(
            metavar="LIST",
            help="Lines of a URL and its topics; or CSV or JSON Lines with url and topics.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The .jsonl corpus. If it exists, resume."
        ),
    ],
    depth: Annotated[
        int, typer.Option(metavar="N", min=0, help="Follow links this far, for neighbours.")
    ] = 1,
    max_pages: Annotated[
        int, typer.Option(metavar="N", min=1, help="Stop when the corpus has this many.")
    ] = 10_000,
    delay: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="Between two requests to one host.")
    ] = 1.0,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.1, help="For one request.")
    ] = 30.0,
    allow_private: Annotated[
        bool,
        typer.Option("--allow-private", help="Also fetch from private and loopback addresses."),
    ] = False,
    allow_network: Annotated[
        list[str] | None,
        typer.Option(metavar="CIDR", help="Also fetch from this private network. Repeatable."),
    ] = None,
    label_field: LabelField = None,
) -> None:
    """Collect pages to train on. It obeys robots.txt, and can be stopped and resumed."""
    from rubricator.plugins.crawl import crawler
    from rubricator.plugins.crawl.seeds import read_seeds

    networks = _EVERYWHERE if allow_private else allow_network or []
    try:
        allowed = tuple(ip_network(network, strict=False) for network in networks)
    except ValueError as error:
        raise InputError(f"--allow-network: {error}, such as 10.1.0.0/16.") from error
    seeds = read_seeds(listing, label_field)
    bounds = crawler.CrawlBounds(depth, max_pages, delay, timeout, allowed)
    try:
        tally = asyncio.run(crawler.crawl(seeds, output, bounds, _report))
    except KeyboardInterrupt:
        print("Stopped. The same command resumes.", file=sys.stderr)
        raise typer.Exit(130) from None
    total = tally.earlier + tally.fetched
    print(f"{output} holds {total:,} pages: {tally.fetched:,} new; {tally.failed:,} not fetched.")
    if tally.cut_short:
        print("URLs are still waiting. To go on, run it again with a larger --max-pages.")
    if not total:
        raise typer.Exit(1)


def _report(url: str, problem: str) -> None:
    print(printable(f"skipped {url}: {problem}" if problem else f"fetched {url}"), file=sys.stderr)

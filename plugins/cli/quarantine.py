"""`quarantine`: list, show, release, delete and expire held mail."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.cli.flags import ConfigFlag, DatabaseFlag, StateFlag
from rubricator.plugins.printable import printable
from rubricator.plugins.settings.common import LONGEST_DAYS
from rubricator.plugins.settings.loading import build, from_flag, gather, load_settings
from rubricator.plugins.settings.mail import SmtpOptions
from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import UnavailableError
from rubricator.plugins.store.rows import Held, State
from rubricator.plugins.wording import counted, local_minute

app = typer.Typer(help="List, show, release, delete and expire held mail.", no_args_is_help=True)

References = Annotated[list[str], typer.Argument(metavar="REFERENCE...", show_default=False)]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print a line of JSON for each message.")]

#: Messages read from the database at a time.
_STEP = 1000


@app.command("list")
def list_messages(
    words: Annotated[
        list[str] | None, typer.Argument(help="Parts of the subject or of an address.")
    ] = None,
    released: Annotated[bool, typer.Option("--released", help="Released mail too.")] = False,
    as_json: JsonFlag = False,
    config: ConfigFlag = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
) -> None:
    """List held messages, newest first."""
    with _open(config, state, database) as store:
        held = None
        for held in _matching(store, " ".join(words or ()), released):
            print(json.dumps(asdict(held)) if as_json else _line(held))
        if held is None:
            nothing = "No held message matches" if words else "No message is held"
            print(f"{nothing} in {store.database.backend.name}.", file=sys.stderr)


@app.command()
def show(
    reference: str,
    raw: Annotated[bool, typer.Option("--raw", help="Write the message's own bytes.")] = False,
    config: ConfigFlag = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
) -> None:
    """Show a message as plain text, with its links and attachments named."""
    with _open(config, state, database) as store:
        held, message = store.quarantine.get(reference), store.quarantine.message(reference)
    if not raw:
        print(*_description(held, message), sep="\n")
    elif sys.stdout.isatty():
        print(printable(message.decode(errors="replace"), lines=True))
    else:
        sys.stdout.buffer.write(message)


@app.command()
def release(
    references: References,
    again: Annotated[
        bool, typer.Option("--again", help="Also if an earlier release was cut short.")
    ] = False,
    relay: Annotated[
        str | None, typer.Option(metavar="H:P", help="Hand it to this SMTP server.")
    ] = None,
    maildir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Put it in this Maildir.")
    ] = None,
    config: ConfigFlag = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
) -> None:
    """Send messages to their recipients, through the next hop of the daemon that held them."""
    from rubricator.plugins.mail.quarantine.release import release as release_one

    flags = {"relay": relay, "maildir": maildir}
    raw = gather(config, {("smtp", k): from_flag(k, v) for k, v in flags.items() if v})
    if relay and maildir:
        raise RubricatorError("Give --relay or --maildir, not both.")
    if maildir:
        raw.pop(("smtp", "relay"), None)
    options = build(SmtpOptions, raw)
    with _open(config, state, database) as store:
        _for_each(references, lambda each: release_one(store, each, options, again=again))


@app.command()
def delete(
    references: References,
    config: ConfigFlag = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
) -> None:
    """Delete messages for good."""

    def delete_one(reference: str) -> str:
        store.quarantine.delete(reference)
        return f"{reference} is deleted."

    with _open(config, state, database) as store:
        _for_each(references, delete_one)


@app.command()
def expire(
    older_than: Annotated[
        int | None,
        typer.Option(
            metavar="DAYS", min=0, max=LONGEST_DAYS, help="Instead, all held longer than this."
        ),
    ] = None,
    config: ConfigFlag = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
) -> None:
    """Delete the messages whose time is up. A running daemon does this by itself."""
    with _open(config, state, database) as store:
        by_age = partial(store.quarantine.expire_some, older_than)
        deleted = sum(iter(store.mail_expiry.step if older_than is None else by_age, 0))
        if older_than is None and (held := store.mail_expiry.held):
            raise RubricatorError(
                f"Held back: {held.effect} {held.advice} "
                f"To go ahead, run `rubricator confirm {held.key}`, then this again."
            )
    print(f"Deleted {counted(deleted, 'message')}.")


def _open(config: Path | None, state: Path | None, database: str | None) -> Store:
    settings = load_settings(config, state=state, database=database)
    if not (settings.database or settings.state.is_dir()):
        raise RubricatorError(
            f"{settings.state}: there is no such state folder. "
            "Give the --state, --database or --config that the daemon runs with."
        )
    return Store.open(settings.state, settings.database)


def _matching(store: Store, text: str, released: bool) -> Iterator[Held]:
    before = None
    while found := store.quarantine.newest(_STEP, before, text, released=released):
        yield from found
        before = found[-1].time


def _for_each(references: list[str], act: Callable[[str], str]) -> None:
    """One that fails is reported, and the rest still run."""
    failed = False
    for reference in dict.fromkeys(references):
        try:
            print(printable(act(reference)), flush=True)
        except UnavailableError:
            raise
        except RubricatorError as error:
            print(printable(str(error)), file=sys.stderr)
            failed = True
    raise typer.Exit(failed)


def _line(held: Held) -> str:
    state = "" if held.state is State.HELD else f"[{held.state}] "
    return printable(
        f"{held.reference}  {local_minute(held.time)}  {held.sender or '<>'} -> "
        f"{','.join(held.recipients)}  {state}{held.subject}"
    )


def _description(held: Held, message: bytes) -> Iterator[str]:
    from rubricator.plugins.mail.quarantine.preview import preview

    shown = preview(message)
    since, until = local_minute(held.time), local_minute(held.expires)
    facts = [
        ("Reference", held.reference),
        (
            "State",
            f"{held.state} since {since}, until {until}",
        ),
        ("Failed", held.problem),
        ("Rule", held.rule),
        ("Topics", ", ".join(held.topics)),
        ("Sender", held.sender or "<>"),
        ("From", shown.author),
        ("Reply to", shown.reply_to),
        ("To", ", ".join(held.recipients)),
        ("Subject", held.subject),
        *(("Attachment", name) for name in shown.attachments),
        *(("Link", f"{says} -> {target}" if says else target) for says, target in shown.links),
    ]
    yield from (f"{name + ':':12}{printable(value)}" for name, value in facts if value)
    yield f"\n{printable(shown.text, lines=True)}"
    if shown.hidden:
        yield f"\nHidden from the reader:\n{printable(shown.hidden, lines=True)}"
    if shown.partial:
        yield "\nThe message is longer than this. --raw gives all of it."

"""`rubricator learn`: make, list and undo corrections."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from rubricator.classifier.errors import InputError
from rubricator.classifier.model.folder import SHIPPED, read_topics
from rubricator.plugins.cli.flags import ConfigFlag, DatabaseFlag, ModelFlag, StateFlag
from rubricator.plugins.printable import printable
from rubricator.plugins.settings.loading import load_settings
from rubricator.plugins.store import Store
from rubricator.plugins.wording import counted, local_minute
from rubricator.policies.errors import unknown

if TYPE_CHECKING:
    from rubricator.classifier.corrections.corrections import TopicLabels

app = typer.Typer()

TopicsFlag = list[str] | None


@app.command()
def learn(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[INPUT]...", help="Files, mailboxes, folders or URLs, as for classify."
        ),
    ] = None,
    spam: Annotated[bool, typer.Option("--spam", help="It is spam.")] = False,
    ham: Annotated[bool, typer.Option("--ham", help="It is neither spam nor phishing.")] = False,
    topic: Annotated[TopicsFlag, typer.Option(metavar="T", help="It is on this topic.")] = None,
    not_topic: Annotated[
        TopicsFlag, typer.Option(metavar="T", help="It is not on this topic.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="REF", help="Correct the logged decision with this reference."),
    ] = None,
    list_: Annotated[bool, typer.Option("--list", help="List the corrections.")] = False,
    undo: Annotated[
        str | None, typer.Option(metavar="N", help="Remove corrections: 7, or 7-9, or 3,7-9.")
    ] = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
    model: ModelFlag = None,
    config: ConfigFlag = None,
) -> None:
    """Correct the filter. Running daemons take it up within seconds."""
    settings = load_settings(config, state=state, database=database, model=model)
    labelled = bool(spam or ham or topic or not_topic)
    given = bool(inputs or reference)
    if labelled + list_ + (undo is not None) != 1 or labelled != given:
        raise InputError(
            "Give --spam, --ham, --topic T or --not-topic T with an INPUT or a --reference; "
            "or --list; or --undo N."
        )
    labels: TopicLabels = {}
    if labelled:
        labels = _labels(
            spam, ham, topic or [], not_topic or [], read_topics(settings.model or SHIPPED)
        )
    with Store.open(settings.state, settings.database) as store:
        if list_:
            _list(store)
        elif undo is not None:
            _undo(store, undo)
        else:
            _learn(store, labels, inputs or [], reference or [])


def _labels(
    spam: bool, ham: bool, yes: list[str], no: list[str], known: tuple[str, ...]
) -> "TopicLabels":
    from rubricator.plugins.judge.learning import HAM, SPAM

    valid = {name.lower(): name for name in known}
    wanted = [(name, True) for name in [*yes, *(SPAM if spam else ())]]
    # A model of the user's own may know spam without knowing phishing.
    wanted += [(name, False) for name in no + [n for n in HAM if ham and (n in valid or n in SPAM)]]
    labels: dict[str, bool] = {}
    for name, present in wanted:
        if name.lower() not in valid:
            raise InputError(unknown("topic", name.lower(), valid))
        if labels.setdefault(valid[name.lower()], present) != present:
            raise InputError(f"It cannot both be and not be {name}. Give one of the two.")
    return labels


def _learn(store: Store, labels: "TopicLabels", inputs: list[str], references: list[str]) -> None:
    from rubricator.classifier.datasets.inputs import Unreadable, read_inputs
    from rubricator.plugins.judge import learning

    batches = [learning.correct_entry(store.log.get(each), labels) for each in references]
    failed = False
    for item in read_inputs(inputs):
        try:
            if isinstance(item, Unreadable):
                raise InputError(item.reason)
            batches.append(learning.correct_document(item.read(), labels, str(item.id)))
        except InputError as error:
            typer.echo(printable(f"{item.id}: {error}"), err=True)
            failed = True
        learning.check_room(len(batches) * len(labels))
    if not batches:
        raise InputError("Nothing was learnt: there is no document to read.")
    numbers = learning.save(store, [correction for batch in batches for correction in batch])
    count = counted(len(batches), "document")
    said = ", ".join(_said(topic, present) for topic, present in labels.items())
    typer.echo(
        printable(f"Learnt {count} as {said}. To take it back, use --undo {_spans(numbers)}")
    )
    if failed:
        raise typer.Exit(1)


def _list(store: Store) -> None:
    rows = store.corrections.all()
    for row in rows:
        when = local_minute(row.time)
        said = _said(row.topic, row.present)
        typer.echo(printable(f"{row.id:>5}  {when}  {row.kind:<4}  {said:<14}  {row.label}"))
    if not rows:
        typer.echo(printable(f"There are no corrections in {store.state}."), err=True)


def _undo(store: Store, text: str) -> None:
    from rubricator.plugins.judge.learning import MAX_CORRECTIONS

    numbers: dict[int, None] = {}
    for part in text.split(","):
        span = re.fullmatch(r"\s*(\d{1,18})(?:-(\d{1,18}))?\s*", part)
        named = range(int(span[1]), int(span[2] or span[1]) + 1) if span else ()
        if not 0 < len(named) <= MAX_CORRECTIONS:
            raise InputError(f"--undo takes numbers from --list, such as 7 or 7-9, not {text!r}.")
        numbers.update(dict.fromkeys(named))
    store.corrections.remove(list(numbers))
    typer.echo(f"Removed {counted(len(numbers), 'correction')}.")


def _said(topic: str, present: bool) -> str:
    return topic if present else f"not {topic}"


def _spans(numbers: list[int]) -> str:
    """3,7-9 for 3, 7, 8 and 9."""
    known = set(numbers)
    firsts = [n for n in sorted(known) if n - 1 not in known]
    lasts = [n for n in sorted(known) if n + 1 not in known]
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))

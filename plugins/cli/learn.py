"""`rubricator learn`: make, list and undo corrections."""

import re
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from rubricator.classifier.corrections.correction import CorrectionScope, TopicLabels
from rubricator.classifier.errors import InputError
from rubricator.classifier.model.folder import SHIPPED, read_topics
from rubricator.plugins.cli.flags import ConfigFlag, DatabaseFlag, ModelFlag, PolicyFlag, StateFlag
from rubricator.plugins.printable import printable
from rubricator.plugins.settings.common import Settings
from rubricator.plugins.settings.loading import load_settings
from rubricator.plugins.store import Store
from rubricator.plugins.wording import counted, local_minute
from rubricator.policies.errors import PolicyError, unknown

if TYPE_CHECKING:
    from rubricator.classifier.datasets.inputs import Inputs
    from rubricator.plugins.judge.learning import Statement
    from rubricator.policies.policy import Policy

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
    scope: Annotated[
        CorrectionScope | None,
        typer.Option(case_sensitive=False, help="How far it holds. The default is the narrowest."),
    ] = None,
    recipient: Annotated[
        str, typer.Option(metavar="ADDRESS", help="It holds for this recipient's mail alone.")
    ] = "",
    author: Annotated[
        str, typer.Option(metavar="NAME", help="Who says so. The default is your login name.")
    ] = "",
    list_: Annotated[bool, typer.Option("--list", help="List the corrections.")] = False,
    undo: Annotated[
        str | None, typer.Option(metavar="N", help="Remove corrections: 7, or 7-9, or 3,7-9.")
    ] = None,
    state: StateFlag = None,
    database: DatabaseFlag = None,
    policy: PolicyFlag = None,
    model: ModelFlag = None,
    config: ConfigFlag = None,
) -> None:
    """Correct the filter. Running daemons take it up within seconds."""
    settings = load_settings(config, state=state, database=database, policy=policy, model=model)
    labelled = bool(spam or ham or topic or not_topic)
    given = bool(inputs or reference)
    if labelled + list_ + (undo is not None) != 1 or labelled != given:
        raise InputError(
            "Give --spam, --ham, --topic T or --not-topic T with an INPUT or a --reference; "
            "or --list; or --undo N."
        )
    labels: TopicLabels = {}
    if labelled:
        topics = read_topics(settings.model or SHIPPED)
        labels = _labels(spam, ham, topic or [], not_topic or [], topics)
    with Store.open(settings.state, settings.database) as store:
        if list_:
            _list(store)
        elif undo is not None:
            _undo(store, undo)
        else:
            from rubricator.plugins.judge.learning import Statement, login_name

            statement = Statement(labels, author or login_name(), scope, recipient)
            _learn(store, statement, inputs or [], reference or [], _policy(settings, topics))


def _labels(
    spam: bool, ham: bool, yes: list[str], no: list[str], known: tuple[str, ...]
) -> TopicLabels:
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


def _learn(
    store: Store, statement: "Statement", inputs: list[str], references: list[str], policy: "Policy"
) -> None:
    from rubricator.classifier.datasets.inputs import Unreadable
    from rubricator.plugins.judge import causes, learning
    from rubricator.plugins.judge.entries import context_of
    from rubricator.policies.context import Channel, Context

    entries = [store.log.get(each) for each in references]
    batches = [learning.correct_entry(entry, statement) for entry in entries]
    contexts = [context_of(entry) for entry in entries]
    failed = False
    for item in _documents(inputs, statement.labels):
        try:
            if isinstance(item, Unreadable):
                raise InputError(item.reason)
            document = item.read()
            batches.append(learning.correct_document(document, statement, str(item.id)))
            contexts += [Context(Channel.WEB, document.url)] if document.url else []
        except InputError as error:
            typer.echo(printable(f"{item.id}: {error}"), err=True)
            failed = True
        learning.check_room(len(batches) * len(statement.labels))
    if not batches:
        raise InputError("Nothing was learnt: there is no document to read.")
    numbers = learning.save(store, [correction for batch in batches for correction in batch])
    learnt = (
        f"Learnt {counted(len(batches), 'document')} as {causes.said(statement.labels.items())}"
    )
    if len(batches) == 1:
        learnt += f", for {causes.reach_of(batches[0][0])}"
    typer.echo(printable(f"{learnt}. To take it back, use --undo {_spans(numbers)}"))
    for context in contexts if not all(statement.labels.values()) else ():
        if lists := causes.lists_in_the_way(policy, context):
            typer.echo(printable(causes.list_warning(lists, context.url or context.host)))
    if failed:
        raise typer.Exit(1)


def _documents(arguments: list[str], labels: TopicLabels) -> "Inputs":
    from rubricator.classifier.datasets.inputs import read_inputs
    from rubricator.classifier.result import THREATS
    from rubricator.plugins.cli.mail_folders import MailFolders

    threats = [labels[topic] for topic in THREATS if topic in labels]
    for argument in arguments:
        folders = MailFolders(argument, as_spam=any(threats))
        left_out: Counter[str] = Counter()
        for item in read_inputs([argument]):
            if threats and (folder := folders.leaves_out(str(item.id))):
                left_out[folder] += 1
            else:
                yield item
        for folder, count in left_out.items():
            seems = "wanted mail" if any(threats) else "junk or trash"
            note = f"Left out {counted(count, 'message')} in {folder}, which seems to hold {seems}."
            typer.echo(
                printable(f"{note} To learn them, name their own folder or files."), err=True
            )


def _policy(settings: Settings, topics: tuple[str, ...]) -> "Policy":
    """For its lists. A fault in it must not stand in the way of a correction."""
    from rubricator.policies.loading import load_policy

    path = settings.policy or settings.state / "policy.yaml"
    if settings.policy or path.exists():
        try:
            return load_policy(path, topics)
        except PolicyError as error:
            typer.echo(printable(f"The policy's lists could not be checked: {error}"), err=True)
    return load_policy(None, topics)


def _list(store: Store) -> None:
    from rubricator.plugins.judge.causes import reach_of, said

    rows = store.corrections.all()
    for row in rows:
        when, what = local_minute(row.time), said([(row.topic, row.present)])
        notes = reach_of(row) + (row.author and f"; by {row.author}")
        line = f"{row.id:>5}  {when}  {row.kind:<4}  {what:<14}  {row.label}  ({notes})"
        typer.echo(printable(line))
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


def _spans(numbers: list[int]) -> str:
    """3,7-9 for 3, 7, 8 and 9."""
    known = set(numbers)
    firsts = [n for n in sorted(known) if n - 1 not in known]
    lasts = [n for n in sorted(known) if n + 1 not in known]
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))

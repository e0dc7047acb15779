"""Corrections on their way into the store, and out of it into a judge."""

import getpass
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rubricator.classifier.corrections.correction import (
    CorrectedTopic,
    CorrectionScope,
    TopicLabels,
)
from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.corrections.origins import mailbox_of, origin_of, site_of
from rubricator.classifier.corrections.sketch import (
    DOMAIN,
    PLACE_BYTES,
    PLACES,
    places_of,
    sketch_of,
)
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.reading.urls import with_scheme
from rubricator.classifier.result import Sketch
from rubricator.plugins.state import DATABASE_FILE
from rubricator.plugins.store import Store
from rubricator.plugins.store.rows import Correction, Entry, Held, PlaceSample
from rubricator.policies.context import Channel
from rubricator.policies.normalise import public_part
from rubricator.policies.tokens import masked_in

#: Every worker holds them all and searches them for each document. `--ham` makes two.
MAX_CORRECTIONS = 20_000

SPAM: TopicLabels = {"spam": True}
HAM: TopicLabels = {"spam": False, "phishing": False}

WEB_SCOPES = (CorrectionScope.PAGE, CorrectionScope.SECTION, CorrectionScope.SITE)
MAIL_SCOPES = (CorrectionScope.MESSAGE, CorrectionScope.SENDER)


@dataclass(frozen=True, slots=True)
class Statement:
    """What somebody says of a document, and how far it is to hold."""

    labels: TopicLabels
    author: str = ""
    #: None for the narrowest that mends the case.
    scope: CorrectionScope | None = None
    #: Mail only: the one person for whom it holds.
    recipient: str = ""


@dataclass(frozen=True, slots=True)
class _Corrected:
    """What is known of the document, be it at hand or in the log."""

    kind: Kind
    sketch: Sketch
    label: str
    origin: str
    url: str = ""
    reference: str = ""


def login_name() -> str:
    """Of the account that this process runs as, if it has one."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def correct_document(document: Document, statement: Statement, name: str) -> list[Correction]:
    title = masked_in(document.title, document.url)
    label = title or (public_part(document.url) if document.url else name)
    sketch, origin = sketch_of(document), origin_of(document)
    return _corrections(_Corrected(document.kind, sketch, label, origin, document.url), statement)


def correct_held(store: Store, held: Held, statement: Statement) -> list[Correction]:
    """From the message itself, which may outlast its row in the log."""
    document = read_mail(store.quarantine.message(held.reference))
    made = correct_document(document, statement, held.sender)
    return [replace(each, reference=held.reference) for each in made]


def correct_entry(entry: Entry, statement: Statement) -> list[Correction]:
    if entry.sketch is None:
        lists = ", ".join(entry.facts.get("lists", ()))
        raise InputError(
            f"{entry.reference} was decided {f'by the list {lists}' if lists else 'by a rule'}, "
            "without the model, so there is nothing to correct. "
            f"Change the {'list or the ' if lists else ''}policy instead."
        )
    if entry.channel == Channel.MAIL:
        kind, label, url = Kind.MAIL, entry.title or entry.sender, ""
        origin = mailbox_of(entry.facts.get("author", ""))
    else:
        kind = Kind.PAGE if entry.sketch.vector else Kind.URL
        label = entry.url or entry.host
        url = entry.url or (f"[{entry.host}]" if ":" in entry.host else entry.host)
        origin = url and site_of(url)
    corrected = _Corrected(kind, entry.sketch, label, origin, url, entry.reference)
    return _corrections(corrected, statement)


def _corrections(corrected: _Corrected, statement: Statement) -> list[Correction]:
    scope = statement.scope or _narrowest(corrected)
    _check(corrected, scope, statement)
    kind, sketch = corrected.kind, corrected.sketch
    places = b"".join(_places(corrected, scope))
    if kind is not Kind.MAIL and (scope is not CorrectionScope.PAGE or not any(sketch.vector)):
        kind, sketch = Kind.URL, Sketch(b"", b"")
    return [
        Correction(
            topic=topic,
            present=present,
            kind=str(kind),
            sketch=sketch,
            scope=str(scope),
            origin=corrected.origin,
            places=places,
            recipient=mailbox_of(statement.recipient),
            author=statement.author,
            label=corrected.label,
            reference=corrected.reference,
        )
        for topic, present in statement.labels.items()
    ]


def _check(corrected: _Corrected, scope: CorrectionScope, statement: Statement) -> None:
    is_mail = corrected.kind is Kind.MAIL
    if scope not in (scopes := MAIL_SCOPES if is_mail else WEB_SCOPES):
        what = "a message" if is_mail else "a page"
        raise InputError(f"The scope for {what} is one of: {', '.join(scopes)}.")
    if statement.recipient and not is_mail:
        raise InputError("Only a message can be corrected for one recipient.")
    if scope not in (CorrectionScope.PAGE, CorrectionScope.MESSAGE):
        if not corrected.origin or (scope is CorrectionScope.SITE and "/*" in corrected.origin):
            raise InputError(
                f"It has no {'From address' if is_mail else 'URL'} to name its {scope}."
            )
    elif not (corrected.url or any(corrected.sketch.vector)):
        raise InputError("It has no words to learn from. Allow or block it in the policy instead.")


def _narrowest(corrected: _Corrected) -> CorrectionScope:
    if corrected.kind is not Kind.URL:
        return CorrectionScope.MESSAGE if corrected.kind is Kind.MAIL else CorrectionScope.PAGE
    shown, whole = _shown_and_whole(corrected)
    if whole:
        return CorrectionScope.PAGE
    # What misled the model in an address is also in all that lies below it.
    is_front = shown == places_of(with_scheme(corrected.origin))[-1]
    return CorrectionScope.SITE if is_front else CorrectionScope.SECTION


def _shown_and_whole(corrected: _Corrected) -> tuple[bytes, bytes]:
    """The place of the address as the log shows it and, if it had a query string, with that."""
    # A logged URL has lost its query string and its secrets, but its sketch has hashes of them.
    hashes = corrected.sketch.fingerprint
    places = _split(hashes if corrected.kind is Kind.URL else hashes[PLACES])
    places = places or tuple(places_of(corrected.url))
    depth = len(places_of(corrected.url.partition("?")[0]))
    return places[:depth][-1], places[-1] if len(places) > depth else b""


def _places(corrected: _Corrected, scope: CorrectionScope) -> list[bytes]:
    if not corrected.url:
        return []
    if scope is CorrectionScope.SITE:
        return places_of(with_scheme(corrected.origin))[-1:]
    shown, whole = _shown_and_whole(corrected)
    return [shown, whole] if scope is CorrectionScope.PAGE else [shown]


def _split(places: bytes) -> tuple[bytes, ...]:
    return tuple(places[at : at + PLACE_BYTES] for at in range(0, len(places), PLACE_BYTES))


def check_room(count: int) -> None:
    if count > MAX_CORRECTIONS:
        raise InputError(
            f"Nothing was learnt: that would make over {MAX_CORRECTIONS:,} corrections. "
            "Undo old ones, or build a model from the documents with `rubricator train`."
        )


def questions_of(row: Correction) -> tuple[Hashable, ...]:
    """What a correction answers, and the same as database 1 would have kept it."""
    item = corrected_topic(row)
    if item.kind is Kind.URL or item.scope is CorrectionScope.SENDER:
        return (item.question,)
    first = Sketch(item.sketch.vector, item.sketch.fingerprint[: DOMAIN.stop])
    return item.question, replace(item, sketch=first, origin="", places=()).question


def save(store: Store, corrections: Sequence[Correction]) -> list[int]:
    """Keep all or none. Returns the numbers by which to undo them.

    One that is stored already keeps its number, and one that says the opposite is replaced.
    """
    wanted = {questions_of(each): each for each in corrections}
    with store.corrections.changing() as table:
        rows = table.all()
        stored: dict[Hashable, list[Correction]] = {}
        for row in rows:
            stored.setdefault(questions_of(row)[0], []).append(row)
        last_words = {(row.topic, at): row.present for row in rows for at in _split(row.places)}
        kept, outdated, new = [], set(), []
        for questions, each in wanted.items():
            earlier = [row for question in questions for row in stored.get(question, ())]
            outdated |= {row.id for row in earlier}
            latest = stored.get(questions[0], [])[-1:]
            since = [last_words.get((each.topic, at)) for at in _split(each.places)]
            if latest and {latest[0].present, *since} == {each.present}:
                kept.append(latest[0].id)
            else:
                new.append(each)
        outdated -= set(kept)
        check_room(len(rows) - len(outdated) + len(new))
        table.remove(sorted(outdated))
        return sorted({*kept, *table.add(new)})


def corrected_topic(row: Correction) -> CorrectedTopic:
    return CorrectedTopic(
        Kind(row.kind),
        row.sketch,
        row.topic,
        row.present,
        CorrectionScope(row.scope),
        row.origin,
        _split(row.places),
        row.recipient,
        row.id,
    )


def load_corrections(store: Store) -> Corrections:
    return Corrections(map(corrected_topic, store.corrections.all()))


def stored_learning(state: Path, database: str | None) -> tuple[Corrections, list[PlaceSample]]:
    """For a single command. Where there is none it makes no database, nor waits for SQLAlchemy."""
    if not database and not (state / DATABASE_FILE).exists():
        return Corrections(), []
    with Store.open(state, database) as store:
        return load_corrections(store), store.neighbours.changes()[1]

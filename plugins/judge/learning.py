"""Corrections on their way into the store, and out of it into a judge."""

from collections.abc import Sequence
from pathlib import Path

from rubricator.classifier.corrections.corrections import CorrectedTopic, Corrections, TopicLabels
from rubricator.classifier.corrections.sketch import sketch_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.result import Sketch
from rubricator.plugins.state import DATABASE_FILE
from rubricator.plugins.store import Store
from rubricator.plugins.store.rows import Correction, Entry
from rubricator.policies.context import Channel
from rubricator.policies.normalise import public_part
from rubricator.policies.verdict import Stage

#: Every worker holds them all and searches them for each document. `--ham` makes two.
MAX_CORRECTIONS = 20_000

SPAM: TopicLabels = {"spam": True}
HAM: TopicLabels = {"spam": False, "phishing": False}


def correct_document(document: Document, labels: TopicLabels, name: str) -> list[Correction]:
    label = document.title or (public_part(document.url) if document.url else name)
    return corrections_for(document.kind, sketch_of(document), labels, label)


def correct_entry(entry: Entry, labels: TopicLabels) -> list[Correction]:
    if entry.sketch is None:
        raise InputError(
            f"{entry.reference} was decided without the model, so there is nothing to correct. "
            "Change the policy instead."
        )
    if entry.channel == Channel.MAIL:
        kind, label = Kind.MAIL, entry.title or entry.sender
    else:
        kind = Kind.PAGE if entry.stage == Stage.CONTENT else Kind.URL
        label = entry.url or entry.host
    return corrections_for(kind, entry.sketch, labels, label, entry.reference)


def corrections_for(
    kind: Kind, sketch: Sketch, labels: TopicLabels, label: str, reference: str = ""
) -> list[Correction]:
    if kind is not Kind.URL and not any(sketch.vector):
        raise InputError("It has no words to learn from. Allow or block it in the policy instead.")
    return [
        Correction(
            topic=topic,
            present=present,
            kind=str(kind),
            sketch=sketch,
            label=label,
            reference=reference,
        )
        for topic, present in labels.items()
    ]


def check_room(count: int) -> None:
    if count > MAX_CORRECTIONS:
        raise InputError(
            f"Nothing was learnt: that would make over {MAX_CORRECTIONS:,} corrections. "
            "Undo old ones, or build a model from the documents with `rubricator train`."
        )


def save(store: Store, corrections: Sequence[Correction]) -> list[int]:
    """Keep all or none. Returns the numbers by which to undo them."""
    check_room(len(corrections) + len(store.corrections.all()))
    return store.corrections.add(corrections)


def learn_from_entry(store: Store, entry: Entry, labels: TopicLabels) -> list[int]:
    return save(store, correct_entry(entry, labels))


def load_corrections(store: Store) -> Corrections:
    rows = store.corrections.all()
    return Corrections(
        CorrectedTopic(Kind(row.kind), row.sketch, row.topic, row.present) for row in rows
    )


def stored_corrections(state: Path, database: str | None) -> Corrections:
    """For a single command. Where there is no database it makes none, nor waits for SQLAlchemy."""
    if not database and not (state / DATABASE_FILE).exists():
        return Corrections()
    with Store.open(state, database) as store:
        return load_corrections(store)

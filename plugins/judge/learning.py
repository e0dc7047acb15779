"""Corrections on their way into the store, and out of it into a judge."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rubricator.classifier.corrections import Corrections, Lesson
from rubricator.classifier.document import Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.result import Sketch
from rubricator.plugins.store.rows import Correction, Entry
from rubricator.policies.context import Channel
from rubricator.policies.verdict import Basis

if TYPE_CHECKING:
    from rubricator.plugins.store import Store

#: Topic -> whether the document is on that topic.
Labels = Mapping[str, bool]

SPAM: Labels = {"spam": True}
HAM: Labels = {"spam": False, "phishing": False}


def corrections_for(
    kind: Kind, sketch: Sketch, labels: Labels, label: str, reference: str = ""
) -> list[Correction]:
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


def learn_from_entry(store: "Store", entry: Entry, labels: Labels) -> list[int]:
    """Correct a logged decision. Returns the numbers by which to undo that."""
    if entry.sketch is None:
        raise InputError(
            f"{entry.reference} was decided without the model, so there is nothing to correct. "
            "Change the policy instead."
        )
    if entry.channel == Channel.MAIL:
        kind, label = Kind.MAIL, entry.title or entry.sender
    else:
        kind = Kind.PAGE if entry.stage == Basis.CONTENT else Kind.URL
        label = entry.url or entry.host
    return store.corrections.add(
        corrections_for(kind, entry.sketch, labels, label, entry.reference)
    )


def load_corrections(store: "Store") -> Corrections:
    rows = store.corrections.all()
    return Corrections(Lesson(Kind(row.kind), row.sketch, row.topic, row.present) for row in rows)

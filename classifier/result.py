"""What the classifier says of a document."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

THREATS = ("spam", "phishing")

EvidenceKind = Literal["word", "episode", "link", "url", "sign"]


@dataclass(frozen=True, slots=True)
class Sketch:
    """All that a correction needs of a document. Its text cannot be read back from it.

    Both parts depend on the document alone, so they outlive a change of model.
    """

    #: Signed counts; the cosine of two grows with the words that the documents share.
    vector: bytes
    #: Hashes that find near copies. `sketch.py` has the layout of both.
    fingerprint: bytes


class Amendment(NamedTuple):
    """What users' corrections did to one topic of a result."""

    topic: str
    present: bool
    #: The correction that settled it; 0 if many together moved its score over the cut.
    number: int = 0


class Loan(NamedTuple):
    """A topic that a thin page or a picture has from the pages seen around it."""

    topic: str
    score: float
    #: Where they were seen: "directory" or "site".
    place: str
    #: So many had the topic, of so many that are remembered.
    pages: int
    of: int


@dataclass(frozen=True, slots=True)
class Result:
    #: The calibrated probability of every topic of the model.
    scores: dict[str, float]
    #: The topics assigned, likeliest first. It may be empty.
    topics: tuple[str, ...] = ()
    #: How many of the `link_count` links that were judged have each topic.
    link_topics: dict[str, int] = field(default_factory=dict)
    link_count: int = 0
    partial: bool = False
    amendments: tuple[Amendment, ...] = ()


@dataclass(frozen=True, slots=True)
class Evidence:
    """One thing in a document, and how far it moved a topic's log-odds."""

    kind: EvidenceKind
    text: str
    weight: float

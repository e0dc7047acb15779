"""What the classifier says of a document."""

from dataclasses import dataclass, field
from typing import Literal

THREATS = ("spam", "phishing")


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


@dataclass(frozen=True, slots=True)
class Evidence:
    """One thing in a document, and how far it moved a topic's log-odds."""

    kind: Literal["word", "episode", "link", "url", "sign"]
    text: str
    weight: float

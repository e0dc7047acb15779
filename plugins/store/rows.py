"""What the store holds, as plain values. Times are seconds since the epoch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from rubricator.classifier.result import Evidence, Result, Sketch

#: Sites and directories whose pages are remembered, in the store and in each worker.
MOST_PLACES = 20_000
#: From a place's first page. The log is never kept for less.
SAMPLE_SECONDS = 24 * 3600


@dataclass(slots=True, kw_only=True)
class Entry:
    """One decision: enough to explain it, to correct it and to replay it under another policy."""

    reference: str
    time: float
    channel: str
    #: What was really done.
    action: str
    rule: str = ""
    #: What a rule in shadow mode would have done, and that rule.
    shadow_action: str = ""
    shadow_rule: str = ""
    #: The log drops its credentials, query string and fragment.
    url: str = ""
    host: str = ""
    #: A page's title or a message's subject.
    title: str = ""
    client: str = ""
    user: str = ""
    sender: str = ""
    recipients: tuple[str, ...] = ()
    #: What had been read when the decision fell: "url", "content", "unread" or "error".
    stage: str = ""
    #: None if the classifier was not asked, or failed.
    result: Result | None = None
    unscanned: bool = False
    sketch: Sketch | None = None
    #: By topic. The log keeps it only for what was not allowed.
    evidence: dict[str, list[Evidence]] = field(default_factory=dict)
    #: Whatever else a replay needs, as JSON values.
    facts: dict[str, Any] = field(default_factory=dict)
    #: The log sets these two.
    node: str = ""
    id: int = 0

    @property
    def topics(self) -> tuple[str, ...]:
        """The topics that counted: the policy's lists may add to the classifier's."""
        return tuple(self.facts.get("topics", self.result.topics if self.result else ()))


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """Somebody's word that a document has a topic, or has it not."""

    topic: str
    present: bool
    #: The document's kind: "page", "mail" or "url".
    kind: str
    sketch: Sketch
    #: How far it holds: "page", "section" or "site"; "message" or "sender".
    scope: str = "message"
    #: The document's site or From address. Database 1 did not keep it.
    origin: str = ""
    #: Hashes of the addresses that it settles, end to end.
    places: bytes = b""
    #: The one person for whose mail it holds; empty for everyone.
    recipient: str = ""
    #: Who made it.
    author: str = ""
    #: How a person knows the document: its subject, URL or file name.
    label: str = ""
    #: The decision that was corrected, if there was one.
    reference: str = ""
    #: The store sets these two.
    time: float = 0.0
    id: int = 0


class PlaceSample(NamedTuple):
    """Some of the pages that were seen on a site, or in one of its directories."""

    #: A hash of its name.
    place: int
    #: When the first of them was seen.
    since: float
    #: `judge/memory/samples.py` has the format.
    pages: str

    def is_current(self, now: float) -> bool:
        return abs(now - self.since) < SAMPLE_SECONDS

    @staticmethod
    def after(
        old: "PlaceSample | None",
        place: int,
        pages: str,
        now: float,
        merge: Callable[[str, str], str],
    ) -> "PlaceSample":
        """The place's sample once it has taken in these pages."""
        if old and old.is_current(now):
            return PlaceSample(place, old.since, merge(old.pages, pages))
        return PlaceSample(place, now, pages)


class State(StrEnum):
    HELD = "held"
    RELEASING = "releasing"
    #: The releasing process died, so nobody knows whether the next hop took the message.
    INTERRUPTED = "interrupted"
    RELEASED = "released"


@dataclass(frozen=True, slots=True, kw_only=True)
class Held:
    """A quarantined message's envelope, and why it is held."""

    reference: str
    #: Empty for the null sender.
    sender: str
    #: Those who have yet to get it; once it is released, those who got it last.
    recipients: tuple[str, ...]
    subject: str = ""
    rule: str = ""
    topics: tuple[str, ...] = ()
    #: Whatever else the next hop needs, such as ESMTP parameters, as JSON values.
    envelope: dict[str, Any] = field(default_factory=dict)
    #: Where it would have gone, from `release.route_of`. Empty if a milter held it.
    next_hop: dict[str, str] = field(default_factory=dict)
    #: The store sets the rest, beginning with the address and the name in the From field.
    author: str = ""
    author_name: str = ""
    time: float = 0.0
    expires: float = 0.0
    size: int = 0
    node: str = ""
    state: State = State.HELD
    #: Why the last release failed.
    problem: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    """A request, sent from a block page, to look at a decision again."""

    reference: str
    note: str = ""
    client: str = ""
    user: str = ""
    #: The store sets it.
    time: float = 0.0

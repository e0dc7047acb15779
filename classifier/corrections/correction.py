"""One correction: what it says, and how far it reaches."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from rubricator.classifier.document import Kind
from rubricator.classifier.result import Sketch

#: Topic -> whether the document is on that topic.
TopicLabels = Mapping[str, bool]


class CorrectionScope(StrEnum):
    #: One address, and near copies of the page on its site.
    PAGE = "page"
    #: An address and all below it.
    SECTION = "section"
    SITE = "site"
    #: A message, and near copies from its sender.
    MESSAGE = "message"
    SENDER = "sender"


@dataclass(frozen=True, slots=True)
class CorrectedTopic:
    """That a document has a topic, which is a report, or has it not, which is a clearing."""

    kind: Kind
    sketch: Sketch
    topic: str
    present: bool
    scope: CorrectionScope
    #: From `origin_of`. If it is empty, the sketch's hash of a domain stands in.
    origin: str = ""
    #: Hashes from `places_of`: the addresses that it settles, whatever they show.
    places: tuple[bytes, ...] = ()
    #: The one person for whom it acts; empty for everyone.
    recipient: str = ""
    number: int = 0

    @property
    def question(self) -> Hashable:
        """Equal for two corrections that repeat or contradict each other."""
        about: Hashable = self.origin, self.sketch, self.places
        if self.kind is Kind.URL:
            about = self.places
        elif self.scope is CorrectionScope.SENDER:
            about = self.origin
        return self.topic, self.scope, self.recipient, about


@dataclass(frozen=True, slots=True)
class Arrival:
    """What is known of a message apart from its content."""

    #: For each recipient, the names by which a correction may know them.
    recipients: tuple[tuple[str, ...], ...] = ()
    #: Whether checks proved the From address true or false; None if they did neither.
    genuine: bool | None = None

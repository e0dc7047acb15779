"""Which parts of a multipart/alternative or multipart/related a mail program shows."""

from dataclasses import dataclass, field
from enum import IntEnum


class Rank(IntEnum):
    """How readily programs show a text."""

    NOTHING = 0
    OTHER = 1
    PLAIN = 2
    HTML = 3


@dataclass(slots=True, eq=False)
class Choice:
    """One of a multipart's own parts, with all that is inside it."""

    group: "Rivals"
    rank: Rank = Rank.NOTHING
    #: Its first text of that rank.
    text: str = ""
    #: What is shown in its place. None if it is shown itself.
    beaten_by: "Choice | None" = None

    def offer(self, text: str, rank: Rank) -> None:
        choice: Choice | None = self
        while choice and rank > choice.rank:
            choice.rank, choice.text = rank, text
            choice = choice.group.outer


@dataclass(slots=True, eq=False)
class Rivals:
    outer: Choice | None
    is_related: bool
    choices: list[Choice] = field(default_factory=list)
    #: The part that `start` names (RFC 2387 3.2).
    root: Choice | None = None

    def settle(self) -> None:
        """Call it once all is read, and on an outer group first."""
        if self.outer and self.outer.beaten_by:
            for choice in self.choices:
                choice.beaten_by = self.outer.beaten_by
        elif self.is_related:
            # Only the root is meant to be shown, but some programs look further for HTML.
            for choice in self.choices:
                root = self.root or self.choices[0]
                if choice is not root and choice.rank <= root.rank:
                    choice.beaten_by = root
        elif self.choices:
            # The HTML, or else the last that can be shown (RFC 2046 5.1.4).
            best = max(reversed(self.choices), key=lambda choice: choice.rank)
            for choice in self.choices:
                choice.beaten_by = None if choice is best else best

"""What is to be done with a document, and why."""

from dataclasses import dataclass
from enum import StrEnum

from rubricator.classifier.result import THREATS, Amendment, Loan, Result, Sketch


class Action(StrEnum):
    """From the mildest to the strictest."""

    ALLOW = "allow"
    TAG = "tag"
    QUARANTINE = "quarantine"
    BLOCK = "block"

    @property
    def strictness(self) -> int:
        return list(Action).index(self)


class Stage(StrEnum):
    """How much was known of a document when it was judged."""

    #: The request alone, which no content could overrule.
    URL = "url"
    CONTENT = "content"
    #: The request alone, for good: a bare URL, a tunnel, or a body that is not text.
    UNREAD = "unread"
    #: The site made a page, or a part of it, unreadable.
    UNREADABLE = "unreadable"
    #: The content could not be classified, by a fault of ours.
    ERROR = "error"


# Not frozen, because that would take half of the time of deciding.
@dataclass(slots=True)
class Verdict:
    #: What to do. Shadow mode is already accounted for, and the web never gets `quarantine`.
    action: Action
    #: The name of the rule that decided; None if `default` or `on_error` did.
    rule: str | None = None
    #: The administrator's own words for the person affected: one line, perhaps empty.
    message: str = ""
    #: Every topic assigned, by the model, a correction or a list.
    topics: tuple[str, ...] = ()
    #: The topics for which the rule matched.
    matched: tuple[str, ...] = ()
    #: Names this verdict in the log: letters and digits. Only live traffic has one.
    reference: str = ""
    stage: Stage = Stage.CONTENT
    #: Text to put in front of a message's subject; empty for none.
    subject_tag: str = ""
    #: What would have been done, and by which rule, but for shadow mode.
    shadow_action: Action | None = None
    shadow_rule: str | None = None
    #: The scores behind it; None if the model was not asked.
    result: Result | None = None
    #: The document's sketch, if corrections needed one. The log need not make it again.
    sketch: Sketch | None = None
    #: The lists that decided. The judge fills it in for what it logs or examines.
    lists: tuple[str, ...] = ()
    #: How the site or sender kept the document from being read; empty if they did not.
    unreadable: str = ""
    #: The topics that it has from its neighbours. They are among those of `result`.
    neighbours: tuple[Loan, ...] = ()

    @property
    def blocks(self) -> bool:
        return self.action is Action.BLOCK

    @property
    def intended(self) -> Action:
        """The action if shadow mode were off."""
        return self.shadow_action or self.action

    @property
    def unscanned(self) -> bool:
        return self.stage is Stage.ERROR

    @property
    def partial(self) -> bool:
        """A limit was reached, so only a part of the document was judged."""
        return bool(self.unreadable) or (self.result is not None and self.result.partial)

    @property
    def shortfall(self) -> str:
        """The value of `X-Rubricator-Scan`; empty if the whole document was read."""
        return "unscanned" if self.unscanned else "partial" if self.partial else ""

    @property
    def scores(self) -> dict[str, float]:
        return self.result.scores if self.result else {}

    @property
    def amendments(self) -> tuple[Amendment, ...]:
        return self.result.amendments if self.result else ()

    @property
    def spam(self) -> bool:
        """Whether a message earns `X-Spam-Flag: YES`. What the policy allows never does."""
        found = self.topics + self.matched
        return self.action is not Action.ALLOW and any(threat in found for threat in THREATS)

    @property
    def spam_score(self) -> float:
        """The probability of spam or of phishing, whichever is higher."""
        return max(self.scores.get(threat, 0.0) for threat in THREATS)

    @property
    def reason(self) -> str:
        """Why it was not allowed, in a sentence for the person affected."""
        if self.matched:
            *others, last = self.matched
            topics = f"{', '.join(others)} and {last}" if others else last
            return f"It was classified as {topics}."
        if self.stage is Stage.UNREADABLE:
            return f"It could not be checked: {self.unreadable or 'the site made it unreadable'}."
        if self.rule is not None:
            return f'It falls under the rule "{self.rule}".'
        if self.unscanned:
            return "It could not be checked."
        return "No rule of the policy allows it."

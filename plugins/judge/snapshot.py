"""What a judge decides with. A reload replaces all of it at once.

This module imports no compiled code, so that a policy can be checked without waiting for it.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from rubricator.classifier.corrections.correction import Arrival
from rubricator.classifier.corrections.origins import mailbox_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.reading.urls import host_in
from rubricator.classifier.reading.wrappers import inner_url, may_wrap
from rubricator.classifier.result import Loan, Result, Sketch
from rubricator.plugins.judge.memory.lending import (
    WEIGHTS,
    Neighbours,
    Weights,
    fullness,
    is_code,
    loans,
    with_loans,
)
from rubricator.policies.authentication import vouches_for
from rubricator.policies.context import Context
from rubricator.policies.normalise import plain_address
from rubricator.policies.policy import Policy

if TYPE_CHECKING:
    from rubricator.classifier.corrections.corrections import Corrections
    from rubricator.classifier.model.model import Model

#: A URL is asked about before its response and again if that is not text.
_REMEMBERED_URLS = 256
_UNKNOWN = Arrival()


class Snapshot:
    """A policy, a model and corrections that are in force together."""

    def __init__(
        self, policy: Policy, model: Callable[[], "Model"], corrections: "Corrections | None" = None
    ) -> None:
        """`model` is called only when a verdict needs it."""
        self.policy, self.corrections, self._load_model = policy, corrections, model
        self._cuts = cache(lambda kind: self.model.cuts(kind))
        self._of_url = lru_cache(_REMEMBERED_URLS)(
            lambda url: self.model.classify(Document(Kind.URL, url))
        )
        self._is_listed = lru_cache(_REMEMBERED_URLS)(lambda host: self.model.lists(host))

    @cached_property
    def model(self) -> "Model":
        return self._load_model()

    def classify(
        self, document: Document, ready: Result | None = None, context: Context | None = None
    ) -> tuple[Result, Sketch | None]:
        """The model's result, or a `ready` one, with corrections and lists laid over it."""
        result, sketch = ready or self._own(document), None
        if self.corrections and self.corrections.items:
            arrival = self._arrival(context) if context and document.mail else _UNKNOWN
            cuts = self._cuts(document.kind)
            result, sketch = self.corrections.apply(document, result, cuts, arrival)
        return self.policy.count_listed_links(result, document.links), sketch

    def _own(self, document: Document) -> Result:
        bare = document.kind is Kind.URL
        return self._of_url(document.url) if bare else self.model.classify(document)

    def lend(
        self,
        document: Document,
        ready: Result | None,
        neighbours: Neighbours,
        weights: Weights = WEIGHTS,
    ) -> tuple[Result, list[Loan]]:
        """The model's result, or a `ready` one, with the topics that a thin document is lent."""
        own, url, full = ready or self._own(document), document.url, fullness(document)
        if full == 1 or (document.kind is Kind.URL and is_code(url)):
            return own, []
        lent = loans(own, full, neighbours, weights)
        if lent and own.topics:
            from rubricator.classifier.model.padding import GUARDED

            if not GUARDED.isdisjoint(own.topics):
                # Good company is no excuse, as `news` is in a rule that lets pupils read of drugs.
                lent = [loan for loan in lent if loan.topic in GUARDED]
        host = host_in(url)
        if not lent or self._is_listed(host_in(inner_url(url) or url) if may_wrap(host) else host):
            return own, []
        return with_loans(own, lent), lent

    def audiences(
        self, document: Document, context: Context, result: Result | None
    ) -> list[Context]:
        """The policy's audiences, split where some have corrected this message for themselves."""
        audiences = self.policy.audiences(context)
        if not (result and any(map(self._correcting_names, context.recipients))):
            return audiences

        @cache
        def amendments(name: str) -> Hashable:
            alone = replace(context, recipients=(name,))
            return self.classify(document, result, alone)[0].amendments

        found: dict[Hashable, list[str]] = {}
        for number, audience in enumerate(audiences):
            for name in audience.recipients:
                key = number, amendments(name if self._correcting_names(name) else "")
                found.setdefault(key, []).append(name)
        return [replace(context, recipients=tuple(names)) for names in found.values()]

    def _correcting_names(self, recipient: str) -> tuple[str, ...]:
        """The names under which a recipient has corrections of their own, the most exact last."""
        if not (self.corrections and self.corrections.personal):
            return ()
        address = mailbox_of(recipient)
        local, at, domain = address.rpartition("@") if "@" in address else (address, "", "")
        user = local.partition("+")[0]
        names = dict.fromkeys((user, f"{user}{at}{domain}", address))
        return tuple(name for name in names if name in self.corrections.personal)

    def _arrival(self, context: Context) -> Arrival:
        # With no envelope, as in spamd, the user is the one whose mail it is.
        recipients = tuple(map(self._correcting_names, context.recipients or (context.user,)))
        genuine = None
        if checks := context.authentication:
            if vouches_for(checks, plain_address(context.author)):
                genuine = True
            elif any(each.method == "dmarc" and each.result == "fail" for each in checks):
                genuine = False
        return Arrival(recipients if all(recipients) else (), genuine)

"""What a judge decides with. A reload replaces all of it at once.

This module imports no compiled code, so that a policy can be checked without waiting for it.
"""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from rubricator.classifier.document import Document, Kind
from rubricator.classifier.result import Result, Sketch
from rubricator.policies.policy import Policy

if TYPE_CHECKING:
    from rubricator.classifier.corrections.corrections import Corrections
    from rubricator.classifier.model.model import Model

#: A URL is asked about before its response and again if that is not text.
_REMEMBERED_URLS = 256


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

    @cached_property
    def model(self) -> "Model":
        return self._load_model()

    def classify(
        self, document: Document, ready: Result | None = None
    ) -> tuple[Result, Sketch | None]:
        """The model's result, or a `ready` one, with corrections and lists laid over it."""
        result, sketch = ready, None
        if result is None:
            bare = document.kind is Kind.URL
            result = self._of_url(document.url) if bare else self.model.classify(document)
        if self.corrections and self.corrections.items:
            result, sketch = self.corrections.apply(document, result, self._cuts(document.kind))
        return self.policy.count_listed_links(result, document.links), sketch

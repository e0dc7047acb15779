"""What a judge decides with. A reload replaces all of it at once."""

from functools import lru_cache

from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.model import Model
from rubricator.classifier.result import Result, Sketch
from rubricator.policies.context import Context
from rubricator.policies.policy import Policy, Scope

#: A URL is asked about before its response and again if that is not text.
_REMEMBERED_URLS = 256


class Snapshot:
    """A policy, a model and corrections that are in force together."""

    def __init__(self, policy: Policy, model: Model, corrections: Corrections) -> None:
        self.policy, self.model, self.corrections = policy, model, corrections
        self._cuts = {kind: model.cuts(kind) for kind in Kind}
        self.guess = lru_cache(_REMEMBERED_URLS)(self._guess)

    def _guess(self, url: str) -> Result:
        document = Document(Kind.URL, url)
        return self.amend(document, self.model.classify(document))[0]

    def guess_if_asked(self, scope: Scope, context: Context) -> Result | None:
        if not self.policy.asks_model(scope):
            return None
        return self.guess(context.url or front_page(context.host))

    def amend(self, document: Document, result: Result) -> tuple[Result, Sketch | None]:
        """Lay corrections and lists over the model's result. The sketch, if made, is for reuse."""
        result, sketch = self.corrections.apply(document, result, self._cuts[document.kind])
        return self.policy.count_listed_links(result, document.links), sketch


def front_page(host: str) -> str:
    return f"https://[{host.strip('[]')}]/" if ":" in host else f"https://{host}/"

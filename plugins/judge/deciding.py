"""The one way to a verdict, for live traffic, the commands and the console alike.

It is pure: it reads no clock, store or network, makes no reference and logs nothing. Whatever
else should bear on a verdict is gathered by the caller and handed in as plain values.
"""

from functools import lru_cache

from rubricator.classifier.document import Document, Kind
from rubricator.classifier.result import Loan, Result
from rubricator.plugins.judge.memory.lending import Neighbours
from rubricator.plugins.judge.snapshot import Snapshot
from rubricator.policies.content import with_topics
from rubricator.policies.context import Context
from rubricator.policies.verdict import Action, Stage, Verdict

_READ = (Stage.CONTENT, Stage.UNREADABLE)


def decide(
    snapshot: Snapshot,
    document: Document,
    context: Context,
    stage: Stage | None = None,
    result: Result | None = None,
    neighbours: Neighbours = (),
) -> Verdict:
    """Raises what the model raises. A `result` stands in for the model's own.

    Without a `stage` the document goes through those that it would in live traffic: a bare URL
    stays unread, and a page is read unless its URL is refused first. `neighbours` never refuse
    a request, since its page may have text enough of its own.
    """
    policy, sketch = snapshot.policy, None
    if stage is None and document.kind is Kind.PAGE and context.url:
        read = decide(snapshot, document, context, Stage.CONTENT, result, neighbours)
        if read.intended is Action.BLOCK:
            return read
        request = decide(snapshot, bare_url(context), context, Stage.URL)
        return request if request.stage is Stage.URL and request.blocks else read
    stage = stage or (Stage.UNREAD if document.kind is Kind.URL else Stage.CONTENT)
    if document.unreadable and stage is Stage.CONTENT and document.kind is Kind.PAGE:
        stage = Stage.UNREADABLE
    scopes = policy.scopes(context)
    lent: list[Loan] = []
    if stage is Stage.ERROR:
        result = None
    elif result or stage in _READ or any(map(policy.asks_model, scopes)):
        if neighbours and stage is not Stage.URL:
            result, lent = snapshot.lend(document, result, neighbours)
        result, sketch = snapshot.classify(document, result, context)
        if document.unreadable and document.kind is Kind.MAIL:
            # No mail program writes a message that exhausts the reader.
            result = with_topics(result, ("spam",))
    verdict = policy.decide(scopes, stage, result)
    verdict.sketch, verdict.unreadable = sketch, document.unreadable
    if lent and result:
        # Corrections have had the last word.
        verdict.neighbours = tuple([loan for loan in lent if loan.topic in result.topics])
    return verdict


def bare_url(context: Context) -> Document:
    """All that is known of a request unread. A tunnel stands for its host's front page."""
    if context.url:
        return _document_of(context.url)
    host = f"[{context.host.strip('[]')}]" if ":" in context.host else context.host
    return _document_of(f"https://{host}/")


@lru_cache(maxsize=64)  # A request is judged before its response, and again after it.
def _document_of(url: str) -> Document:
    return Document(Kind.URL, url)

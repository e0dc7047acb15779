"""Classifies a document, asks the policy, and logs the verdict.

The methods that front ends call never raise: if reading or classifying fails, `on_error` decides.
They are thread-safe, because a reload replaces the whole snapshot at once and each call uses one.
"""

import asyncio
import logging
import secrets
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, TypeVarTuple

from rubricator.classifier.corrections.corrections import Corrections, Lesson
from rubricator.classifier.corrections.corrections import warm_up as warm_up_corrections
from rubricator.classifier.corrections.sketch import sketch_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.result import Evidence, Result, Sketch
from rubricator.plugins.judge.entries import entry_of
from rubricator.plugins.judge.learning import stored_corrections
from rubricator.plugins.judge.snapshot import Snapshot, front_page
from rubricator.plugins.judge.sources import JudgeFiles
from rubricator.policies.context import Channel, Context
from rubricator.policies.lists import ListCache
from rubricator.policies.loading import parse_policy
from rubricator.policies.normalise import public_part
from rubricator.policies.policy import Policy, with_headers
from rubricator.policies.verdict import Action, Basis, Verdict

if TYPE_CHECKING:
    from rubricator.plugins.store import Store

logger = logging.getLogger(__name__)

Returned = TypeVar("Returned")
Arguments = TypeVarTuple("Arguments")

#: A job of up to this size takes about a millisecond, which a thread would not repay.
INLINE_BYTES = 256 * 1024


class Judge:
    def __init__(self, policy: Policy, model: Model, store: "Store | None" = None) -> None:
        self.snapshot = Snapshot(policy, model, Corrections())
        self.store = store
        self.sources: JudgeFiles | None = None
        #: Why the latest change to the policy or the model was refused; empty if it was not.
        self.problem = ""
        self._adopting = threading.Lock()
        self._tried_lists = ListCache()

    @classmethod
    def load(
        cls,
        policy: Path | None = None,
        model: Path | None = None,
        state: Path | None = None,
        *,
        lasting: bool = False,
    ) -> Self:
        """If `lasting` or given a `state`, a judge for a daemon: it can outlive its files."""
        sources = JudgeFiles(policy, model, state)
        judge = cls(*sources.load(lasting=lasting or state is not None))
        judge.sources = sources
        if lasting or state:
            warm_up_corrections()
        return judge

    @classmethod
    def load_once(
        cls, policy: Path | None, model: Path | None, state: Path, database: str | None = None
    ) -> Self:
        """A judge for one command, that decides as the daemon of `state` would."""
        judge = cls(*JudgeFiles(policy, model, state).load(lasting=False))
        judge.adopt(corrections=stored_corrections(state, database))
        return judge

    def adopt(
        self,
        *,
        policy: Policy | None = None,
        model: Model | None = None,
        corrections: Corrections | None = None,
    ) -> None:
        with self._adopting:
            old = self.snapshot
            self.snapshot = Snapshot(
                policy or old.policy, model or old.model, corrections or old.corrections
            )

    @property
    def policy_file(self) -> Path | None:
        """Where an edited policy is to be saved."""
        return self.sources.policy_file if self.sources else self.policy.path

    @property
    def policy(self) -> Policy:
        return self.snapshot.policy

    @property
    def model(self) -> Model:
        return self.snapshot.model

    @property
    def lessons(self) -> tuple[Lesson, ...]:
        return self.snapshot.corrections.lessons

    @property
    def contact(self) -> str:
        return self.snapshot.policy.settings.contact

    async def run(
        self, size: int, function: Callable[[*Arguments], Returned], *arguments: *Arguments
    ) -> Returned:
        """Call `function`: in a thread, if `size` bytes would hold up other connections."""
        if size <= INLINE_BYTES:
            return function(*arguments)
        return await asyncio.to_thread(function, *arguments)

    def url(self, context: Context, *, log: bool = True) -> Verdict | None:
        """Allow or block a request before it is sent; None if the response must decide."""
        snapshot = self.snapshot
        scope = snapshot.policy.scope(context)
        try:
            guess = snapshot.guess_if_asked(scope, context)
        except Exception:
            logger.exception("could not classify a URL, so its content will decide")
            guess = None
        verdict = snapshot.policy.decide_early(scope, guess, "")
        if verdict:
            verdict.reference = _reference()
            if log:
                self.record(verdict, context)
        return verdict

    def page(self, document: Document, context: Context, *, log: bool = True) -> Verdict:
        snapshot = self.snapshot
        try:
            result, sketch = snapshot.amend(document, snapshot.model.classify(document))
        except Exception as error:
            return self.failed(context, error, log=log)
        scope = snapshot.policy.scope(context)
        verdict = snapshot.policy.decide(scope, Basis.CONTENT, result, _reference())
        if log:
            self.record(verdict, context, document, sketch)
        return verdict

    def unread(self, context: Context, *, log: bool = True) -> Verdict:
        """For a response with no text, or a tunnel that stays encrypted."""
        snapshot = self.snapshot
        scope = snapshot.policy.scope(context)
        try:
            guess = snapshot.guess_if_asked(scope, context)
        except Exception as error:
            return self.failed(context, error, log=log)
        verdict = snapshot.policy.decide(scope, Basis.UNREAD, guess, _reference())
        # A page's images and scripts, passing by default, would drown the log.
        routine = verdict.action is Action.ALLOW and not (verdict.rule or verdict.shadow_action)
        if log and not (routine and context.url):
            self.record(verdict, context)
        return verdict

    def decrypts(self, host: str) -> bool:
        snapshot = self.snapshot
        guessed: tuple[str, ...] = ()
        if snapshot.policy.never_decrypt.topics:
            try:
                guessed = snapshot.guess(front_page(host)).topics
            except Exception:
                logger.exception("could not classify a host, so only lists keep it encrypted")
        return not snapshot.policy.leaves_encrypted(host, guessed)

    def audience(self, context: Context) -> Hashable:
        """Equal for recipients that the policy treats alike."""
        policy = self.snapshot.policy
        return frozenset(policy.audience(context, name, acting=True) for name in context.recipients)

    def mail(self, raw: bytes, context: Context, *, log: bool = True) -> Verdict:
        """If the policy treats the recipients differently, the strictest verdict."""
        policy, context, document, result, sketch = self._read(raw, context)
        basis = Basis.CONTENT if result else Basis.ERROR
        verdict = policy.decide_for_all(context, basis, result, _reference())
        if log:
            self.record(verdict, context, document, sketch)
        return verdict

    def mail_each(self, raw: bytes, context: Context, *, log: bool = True) -> dict[str, Verdict]:
        """A verdict for each recipient. Those treated alike share one, and its row in the log."""
        policy, context, document, result, sketch = self._read(raw, context)
        basis = Basis.CONTENT if result else Basis.ERROR
        audiences: dict[Hashable, list[str]] = {}
        for recipient in context.recipients:
            audiences.setdefault(policy.audience(context, recipient), []).append(recipient)
        verdicts = {}
        for recipients in audiences.values():
            theirs = replace(context, recipients=tuple(recipients))
            verdict = policy.decide_for_all(theirs, basis, result, _reference())
            if log:
                self.record(verdict, theirs, document, sketch)
            verdicts.update(dict.fromkeys(recipients, verdict))
        return {recipient: verdicts[recipient] for recipient in context.recipients}

    def _read(
        self, raw: bytes, context: Context
    ) -> tuple[Policy, Context, Document | None, Result | None, Sketch | None]:
        snapshot = self.snapshot
        document = result = sketch = None
        try:
            document = read_mail(raw)
            context = with_headers(snapshot.policy, context, document, raw)
            result, sketch = snapshot.amend(document, snapshot.model.classify(document))
        except Exception:
            logger.exception("could not classify a message, so on_error decides")
        return snapshot.policy, context, document, result, sketch

    def failed(self, context: Context, error: BaseException, *, log: bool = True) -> Verdict:
        """For a document that could not be read or classified."""
        verdict = self.snapshot.policy.decide_for_all(context, Basis.ERROR, None, _reference())
        logger.error("could not classify %s", verdict.reference, exc_info=error)
        if log:
            self.record(verdict, context)
        return verdict

    def record(
        self,
        verdict: Verdict,
        context: Context,
        document: Document | None = None,
        sketch: Sketch | None = None,
    ) -> None:
        """Log a verdict. Only one that was made with `log=False` needs this call."""
        if self.store is None:
            return
        evidence: dict[str, list[Evidence]] = {}
        if verdict.result:
            document = document or Document(Kind.URL, context.url or front_page(context.host))
            try:
                sketch = sketch or sketch_of(document)
                if verdict.action is not Action.ALLOW:
                    # Evidence is made of pieces of the URL too, and must not keep its secrets.
                    evidence = self.explain(_without_secrets(document), verdict)
            except Exception:
                logger.exception("logging %s without its evidence", verdict.reference)
        self.store.log.add(entry_of(verdict, context, document, sketch, evidence))

    def document(self, document: Document, context: Context | None = None) -> Verdict:
        """Judge a document of any kind, outside live traffic: nothing is logged or caught."""
        return self.decide(document, self.model.classify(document), context)

    def decide(
        self, document: Document, result: Result, context: Context | None = None, raw: bytes = b""
    ) -> Verdict:
        """The same, given the model's result. A message's `raw` bytes say how it authenticated."""
        snapshot = self.snapshot
        channel = Channel.MAIL if document.kind is Kind.MAIL else Channel.WEB
        context = with_headers(
            snapshot.policy, context or Context(channel, document.url), document, raw
        )
        return snapshot.policy.decide_for_all(
            context, Basis.CONTENT, snapshot.amend(document, result)[0], ""
        )

    def explain(self, document: Document, verdict: Verdict) -> dict[str, list[Evidence]]:
        """Evidence for the topics that decided, or else for those assigned."""
        model = self.model
        topics = [topic for topic in verdict.matched or verdict.topics if topic in model.topics]
        return model.explain(document, topics) if topics else {}

    def validate(self, text: str) -> Policy:
        """Load a text as if it were saved as the policy, but leave the one in force."""
        return parse_policy(text, self.model.topics, self.policy_file, self._tried_lists)


def _reference() -> str:
    return secrets.token_hex(8)


def _without_secrets(document: Document) -> Document:
    return replace(document, url=public_part(document.url)) if document.url else document

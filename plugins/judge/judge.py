"""The judge of live traffic: it puts each case to `decide`, names the verdict and logs it.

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

from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.corrections.sketch import sketch_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.result import Evidence, Result
from rubricator.plugins.judge.causes import deciding_lists
from rubricator.plugins.judge.deciding import bare_url, decide
from rubricator.plugins.judge.entries import entry_of
from rubricator.plugins.judge.learning import stored_learning
from rubricator.plugins.judge.memory.lending import Neighbours, fullness
from rubricator.plugins.judge.memory.memory import SiteMemory
from rubricator.plugins.judge.shells import Shells
from rubricator.plugins.judge.snapshot import Snapshot
from rubricator.plugins.judge.sources import JudgeFiles
from rubricator.policies.content import NOTHING
from rubricator.policies.context import Channel, Context
from rubricator.policies.lists import ListCache
from rubricator.policies.loading import parse_policy
from rubricator.policies.normalise import public_part
from rubricator.policies.policy import Policy, with_headers
from rubricator.policies.verdict import Action, Stage, Verdict

if TYPE_CHECKING:
    from rubricator.plugins.store import Store

logger = logging.getLogger(__name__)

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
#: A verdict, and the recipients whom it is for.
Ruling = tuple[Verdict, frozenset[str]]

#: A job of up to this size takes about a millisecond, which a thread would not repay.
INLINE_BYTES = 256 * 1024


class Judge:
    def __init__(self, policy: Policy, model: Model, store: "Store | None" = None) -> None:
        self.snapshot = Snapshot(policy, lambda: model)
        self.store = store
        self.memory = SiteMemory()
        self.shells = Shells()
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
        guarded: bool = False,
    ) -> Self:
        sources = JudgeFiles(policy, model, state, guarded=guarded)
        judge = cls(*sources.load())
        judge.sources = sources
        return judge

    @classmethod
    def load_once(
        cls, policy: Path | None, model: Path | None, state: Path, database: str | None = None
    ) -> Self:
        """A judge for one command, that decides as the daemon of `state` would."""
        judge = cls.load(policy, model, state)
        corrections, samples = stored_learning(state, database)
        judge.adopt(corrections=corrections)
        judge.memory = SiteMemory(samples)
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
            newest = model or old.model
            self.snapshot = Snapshot(
                policy or old.policy, lambda: newest, corrections or old.corrections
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
    def contact(self) -> str:
        return self.snapshot.policy.settings.contact

    async def run(
        self, size: int, function: Callable[[*Arguments], T], *arguments: *Arguments
    ) -> T:
        """Call `function`: in a thread, if `size` bytes would hold up other connections."""
        if size <= INLINE_BYTES:
            return function(*arguments)
        return await asyncio.to_thread(function, *arguments)

    def url(self, context: Context, *, log: bool = True) -> Verdict | None:
        """Allow or block a request before it is sent; None if the response must decide."""
        snapshot, document = self.snapshot, bare_url(context)
        try:
            verdict = decide(snapshot, document, context, Stage.URL)
        except Exception:
            logger.exception("could not classify a URL, so it counts as having no topic")
            verdict = decide(snapshot, document, context, Stage.URL, NOTHING)
        if verdict.stage is not Stage.URL:
            return None
        return self._issue(verdict, context, document, log)

    def document(self, document: Document, context: Context, *, log: bool = True) -> Verdict:
        """For a page that `url` has let through, or the part of it that has arrived."""
        return self._judge(document, context, Stage.CONTENT, log)

    def unread(self, context: Context, *, log: bool = True) -> Verdict:
        """For a response with no text, or a tunnel that stays encrypted."""
        return self._judge(bare_url(context), context, Stage.UNREAD, log)

    def _judge(self, document: Document, context: Context, stage: Stage, log: bool) -> Verdict:
        try:
            neighbours = self._neighbours(document, context)
            verdict = decide(self.snapshot, document, context, stage, None, neighbours)
        except Exception as error:
            return self.failed(context, error, log=log)
        return self._issue(verdict, context, document, log)

    def _neighbours(self, document: Document, context: Context) -> Neighbours:
        """A tunnel has none: refusing it would overrule every page of its site."""
        if not context.url or fullness(document) == 1:
            return ()
        return self.memory.recall(context.url)

    def mail(self, raw: bytes, context: Context, *, log: bool = True) -> Verdict:
        """If the policy treats the recipients differently, the strictest verdict."""
        return self._mail(raw, context, log, apart=False)[0][0]

    def mail_each(self, raw: bytes, context: Context, *, log: bool = True) -> list[Ruling]:
        """The mildest first. Recipients treated alike share a verdict, and its row in the log."""
        rulings = self._mail(raw, context, log, apart=len(context.recipients) > 1)
        return sorted(rulings, key=_strictness) if len(rulings) > 1 else rulings

    def _mail(self, raw: bytes, context: Context, log: bool, *, apart: bool) -> list[Ruling]:
        """The message is read and classified once, however many the audiences."""
        snapshot, document, result = self.snapshot, Document(Kind.MAIL), None
        try:
            document = read_mail(raw)
            context = with_headers(snapshot.policy, context, document, raw)
            result = snapshot.model.classify(document)
        except Exception:
            logger.exception("could not classify a message, so on_error decides")
        stage, rulings = Stage.CONTENT if result else Stage.ERROR, []
        for theirs in snapshot.audiences(document, context, result) if apart else [context]:
            try:
                verdict = self._issue(
                    decide(snapshot, document, theirs, stage, result), theirs, document, log
                )
            except Exception as error:
                verdict = self.failed(theirs, error, log=log)
            rulings.append((verdict, frozenset(theirs.recipients)))
        return rulings

    def failed(self, context: Context, error: BaseException, *, log: bool = True) -> Verdict:
        """For a document that could not be read or classified."""
        blank = Document()
        verdict = self._issue(
            decide(self.snapshot, blank, context, Stage.ERROR), context, blank, log
        )
        logger.error("could not classify %s", verdict.reference, exc_info=error)
        return verdict

    def examine(
        self, document: Document, context: Context, raw: bytes = b"", result: Result | None = None
    ) -> Verdict:
        """Outside live traffic: nothing is logged, and there are scores even if no rule needs them.

        A message's `raw` bytes say how it authenticated. `result` is the model's, if it is at hand.
        """
        snapshot = self.snapshot
        try:
            context = with_headers(snapshot.policy, context, document, raw)
            result = result or snapshot.model.classify(document)
            neighbours = self._neighbours(document, context)
            verdict = decide(snapshot, document, context, None, result, neighbours)
            verdict.lists = deciding_lists(snapshot.policy, verdict, context, document)
            return verdict
        except Exception as error:
            return self.failed(context, error, log=False)

    def _issue(self, verdict: Verdict, context: Context, document: Document, log: bool) -> Verdict:
        verdict.reference = secrets.token_hex(8)
        # A page's images and scripts, passing by default, would drown the log.
        routine = verdict.action is Action.ALLOW and not (verdict.rule or verdict.shadow_action)
        if log and not (routine and context.url and verdict.stage is Stage.UNREAD):
            self.record(verdict, context, document)
        return verdict

    def record(self, verdict: Verdict, context: Context, document: Document | None = None) -> None:
        """Log a verdict and remember its page. Only one made with `log=False` needs this call."""
        if self.store is None:
            return
        document = document or bare_url(context)
        verdict.lists = deciding_lists(self.policy, verdict, context, document)
        evidence: dict[str, list[Evidence]] = {}
        if verdict.result:
            try:
                # A request that gives its site two names could have one's page pass as the other's.
                if document.kind is Kind.PAGE and not context.other_urls:
                    self.memory.remember(document, verdict.result)
                verdict.sketch = verdict.sketch or sketch_of(document)
                if verdict.action is not Action.ALLOW:
                    # Evidence is made of pieces of the URL too, and must not keep its secrets.
                    evidence = self.explain(_without_secrets(document), verdict)
            except Exception:
                logger.exception("logging %s without its evidence", verdict.reference)
        self.store.log.add(entry_of(verdict, context, document, evidence))

    def decrypts(self, host: str) -> bool:
        snapshot = self.snapshot
        topics: tuple[str, ...] = ()
        if snapshot.policy.never_decrypt.topics:
            try:
                topics = snapshot.classify(bare_url(Context(Channel.WEB, host=host)))[0].topics
            except Exception:
                logger.exception("could not classify a host, so only lists keep it encrypted")
        return not snapshot.policy.leaves_encrypted(host, topics)

    def audience(self, context: Context) -> Hashable:
        """Equal for recipients that the policy treats alike."""
        policy = self.snapshot.policy
        return frozenset(policy.audience(context, name) for name in context.recipients)

    def explain(
        self, document: Document, verdict: Verdict, *, every: bool = False
    ) -> dict[str, list[Evidence]]:
        """Evidence for the topics that decided; for all assigned if none did, or with `every`."""
        model = self.model
        if verdict.stage is Stage.URL:
            document = Document(Kind.URL, document.url)
        topics = verdict.matched + verdict.topics if every else verdict.matched or verdict.topics
        known = [topic for topic in dict.fromkeys(topics) if topic in model.topics]
        return model.explain(document, known) if known else {}

    def validate(self, text: str) -> Policy:
        """Load a text as if it were saved as the policy, but leave the one in force."""
        return parse_policy(text, self.model.topics, self.policy_file, self._tried_lists)


def _strictness(ruling: Ruling) -> int:
    return ruling[0].action.strictness


def _without_secrets(document: Document) -> Document:
    return replace(document, url=public_part(document.url)) if document.url else document

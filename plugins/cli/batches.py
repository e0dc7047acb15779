"""Judging inputs a batch at a time. This is what runs in each worker, local or remote."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from uuid import UUID, uuid4

from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.folder import SHIPPED
from rubricator.classifier.reading.inputs import Form, Input, Unreadable
from rubricator.classifier.result import Evidence, Result
from rubricator.plugins.judge.judge import Judge, with_headers
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Action, Verdict

#: A batch is a few hundredths of a second of work: enough to repay sending it, and little memory.
BATCH_INPUTS = 256
BATCH_BYTES = 4_000_000

Batch = list[Input | Unreadable]
Explanation = dict[str, list[Evidence]]
#: Turns an id, its verdict and the evidence, if asked for, into what is printed.
Render = Callable[[str | int | float, Verdict, Explanation | None], str]


@dataclass(frozen=True)
class Job:
    policy: Path | None
    model: Path | None
    explain: bool
    render: Render
    #: Of the policy and model where the command was given. Every worker must find the same.
    digest: str
    #: A cluster's workers outlive a run, and must not keep its lists for the next.
    run: UUID = field(default_factory=uuid4)


def digest_of(judge: Judge, model: Path | None) -> str:
    from importlib.metadata import version

    digest = hashlib.sha256(f"{version('rubricator')} {judge.policy.text}".encode())
    for file in sorted((model or SHIPPED).glob("*")):
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()


def batched(inputs: Iterable[Input | Unreadable]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for item in inputs:
        batch.append(item)
        size += item.size if isinstance(item, Input) else 0
        if len(batch) == BATCH_INPUTS or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def judge_elsewhere(job: Job, batch: Batch) -> list[tuple[Action, str] | Unreadable]:
    return judge_batch(_judge_for(job), job, batch)


@lru_cache(maxsize=2)
def _judge_for(job: Job) -> Judge:
    cure = "Every worker needs the same release, and the same policy and model at the same paths."
    try:
        judge = Judge.load(job.policy, job.model)
    except RubricatorError as error:
        raise RubricatorError(f"On a worker: {error} {cure}") from None
    if digest_of(judge, job.model) != job.digest:
        raise RubricatorError(f"A worker has another policy or model. {cure}")
    return judge


def judge_batch(judge: Judge, job: Job, batch: Batch) -> list[tuple[Action, str] | Unreadable]:
    """Each input's action and output, or why it has none."""
    urls = [item.bare_url for item in batch if isinstance(item, Input) and item.bare_url]
    guesses = dict(zip(urls, judge.model.classify_urls(urls), strict=True)) if urls else {}
    return [
        _judge(judge, job, item, guesses) if isinstance(item, Input) else item for item in batch
    ]


def _judge(judge: Judge, job: Job, item: Input, guesses: dict[str, Result]) -> tuple[Action, str]:
    evidence: Explanation | None = {} if job.explain else None
    try:
        document = item.read()
        result = guesses[document.url] if item.bare_url else judge.model.classify(document)
        verdict = judge.decide(document, result, _context(judge, item, document))
        if job.explain:
            topics = dict.fromkeys(verdict.matched + verdict.topics)
            known = [topic for topic in topics if topic in judge.model.topics]
            evidence = judge.model.explain(document, known)
    except Exception as error:
        channel = Channel.MAIL if item.form is Form.MAIL else Channel.WEB
        verdict = judge.failed(Context(channel), error, log=False)
    return verdict.action, job.render(item.id, verdict, evidence)


def _context(judge: Judge, item: Input, document: Document) -> Context | None:
    if document.kind is Kind.MAIL and isinstance(item.content, bytes):
        return with_headers(judge.policy, Context(Channel.MAIL), document, item.content)
    return None

"""Judging inputs a batch at a time. This is what runs in each worker, local or remote."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from uuid import UUID, uuid4

from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.datasets.inputs import Form, Input, Unreadable
from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.result import Evidence, Result
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.memory.memory import SiteMemory
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Action, Verdict

#: A batch is a few hundredths of a second of work: enough to repay sending it, and little memory.
BATCH_INPUTS = 256
BATCH_BYTES = 4_000_000

Batch = list[Input | Unreadable]
#: For each input, its action and what is printed, or why there is neither.
Outcomes = list[tuple[Action, str] | Unreadable]
Explanation = dict[str, list[Evidence]]
#: Turns an id, its verdict and the evidence, if asked for, into what is printed.
Render = Callable[[str | int | float, Verdict, Explanation | None], str]


@dataclass(frozen=True)
class Output:
    render: Render
    explain: bool


@dataclass(frozen=True)
class JudgeSpec:
    """How another process builds the same judge."""

    policy: Path | None
    model: Path | None
    #: Of the policy and model where the command was given. Every worker must find the same.
    digest: str
    #: The corrections, pickled once here and not again with each batch.
    corrections: bytes = field(compare=False, repr=False)
    #: The remembered pages, likewise.
    samples: bytes = field(compare=False, repr=False)
    #: A cluster's workers outlive a run, and must not keep its lists for the next.
    run: UUID = field(default_factory=uuid4)


def spec_of(judge: Judge, model: Path | None) -> JudgeSpec:
    policy, corrections = judge.policy.path, judge.snapshot.corrections
    return JudgeSpec(
        policy=policy and policy.absolute(),
        model=model and model.absolute(),
        digest=_digest(judge, model),
        corrections=pickle.dumps(corrections.items if corrections else ()),
        samples=pickle.dumps(judge.memory.samples()),
    )


def _digest(judge: Judge, model: Path | None) -> str:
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


def judge_elsewhere(spec: JudgeSpec, output: Output, batch: Batch) -> Outcomes:
    return judge_batch(_judge_for(spec), output, batch)


@lru_cache(maxsize=2)
def _judge_for(spec: JudgeSpec) -> Judge:
    cure = "Every worker needs the same release, and the same policy and model at the same paths."
    try:
        judge = Judge.load(spec.policy, spec.model)
    except RubricatorError as error:
        raise RubricatorError(f"On a worker: {error} {cure}") from None
    if _digest(judge, spec.model) != spec.digest:
        raise RubricatorError(f"A worker has another policy or model. {cure}")
    judge.adopt(corrections=Corrections(pickle.loads(spec.corrections)))
    judge.memory = SiteMemory(pickle.loads(spec.samples))
    return judge


def judge_batch(judge: Judge, output: Output, batch: Batch) -> Outcomes:
    urls = [item.bare_url for item in batch if isinstance(item, Input) and item.bare_url]
    of_urls = dict(zip(urls, judge.model.classify_urls(urls), strict=True)) if urls else {}
    return [
        _judge(judge, output, item, of_urls) if isinstance(item, Input) else item for item in batch
    ]


def _judge(
    judge: Judge, output: Output, item: Input, of_urls: dict[str, Result]
) -> tuple[Action, str]:
    evidence: Explanation | None = {} if output.explain else None
    channel = Channel.MAIL if item.form is Form.MAIL else Channel.WEB
    try:
        document = item.read()
        raw = item.content if isinstance(item.content, bytes) else b""
        result = of_urls[document.url] if item.bare_url else None
        context = Context(channel, document.url, sender_known=False)
        verdict = judge.examine(document, context, raw, result)
        if output.explain:
            evidence = judge.explain(document, verdict, every=True)
    except Exception as error:
        verdict = judge.failed(Context(channel), error, log=False)
    return verdict.action, output.render(item.id, verdict, evidence)

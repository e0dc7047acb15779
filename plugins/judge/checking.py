"""What `policy check` adds to loading: warnings, and the examples under `tests:`.

The model is loaded only if an example needs it.
"""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC
from typing import TYPE_CHECKING

from rubricator.classifier.document import Document, Kind, MailFacts
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.mail.addresses import split_address
from rubricator.classifier.result import Result
from rubricator.plugins.judge.deciding import decide
from rubricator.plugins.judge.snapshot import Snapshot
from rubricator.policies.authentication import METHODS
from rubricator.policies.context import Authentication, Channel, Context
from rubricator.policies.errors import Problem
from rubricator.policies.lint import warnings_for
from rubricator.policies.loading import beside
from rubricator.policies.normalise import plain_address
from rubricator.policies.policy import Policy, with_headers
from rubricator.policies.schema import PolicyTest
from rubricator.policies.verdict import Stage, Verdict

if TYPE_CHECKING:
    from rubricator.classifier.model.model import Model


@dataclass(slots=True)
class CheckReport:
    warnings: list[Problem]
    failures: list[Problem] = field(default_factory=list)
    passed: int = 0


def check(policy: Policy, model: Callable[[], "Model"]) -> CheckReport:
    report = CheckReport(warnings_for(policy))
    snapshot = Snapshot(policy, model)
    for number, example in enumerate(policy.settings.tests):
        try:
            fault = _fault(example, _judge(snapshot, example))
        except InputError as error:
            fault = f"cannot run: {error}."
        if fault:
            name = f'the test "{example.name}"' if example.name else f"test {number + 1}"
            line = policy.tree.line_of(("tests", number))
            report.failures.append(Problem(policy.name, line, f"{name} {fault}"))
        else:
            report.passed += 1
    return report


def _fault(example: PolicyTest, verdict: Verdict) -> str:
    rule = (verdict.shadow_rule if verdict.shadow_action else verdict.rule) or "default"
    if verdict.intended is example.expect and example.rule.lower() in ("", rule.lower()):
        return ""
    wanted = f'{example.expect} from "{example.rule}"' if example.rule else example.expect
    return (
        f'expects {wanted}, but gets {verdict.intended} from "{rule}" '
        f"(topics: {', '.join(verdict.topics) or 'none'}). Change the rules or the test."
    )


def _judge(snapshot: Snapshot, example: PolicyTest) -> Verdict:
    policy = snapshot.policy
    document, raw = _document(policy, example)
    context = with_headers(policy, _context(policy, example, document), document, raw)
    if example.topics is None and (document.url or document.kind is not Kind.URL):
        return decide(snapshot, document, context, Stage.UNREAD if example.unread else None)
    topics = example.topics or ()
    given = Result(dict.fromkeys(topics, 1.0), topics, Counter(example.links), len(example.links))
    return decide(
        snapshot, document, context, Stage.UNREAD if example.unread else Stage.CONTENT, given
    )


def _is_mail(example: PolicyTest) -> bool:
    if example.channel:
        return example.channel is Channel.MAIL
    return bool(example.sender or example.recipient)


def _document(policy: Policy, example: PolicyTest) -> tuple[Document, bytes]:
    """And its bytes, if it is a message from a file."""
    if not (example.file or example.title or example.text):
        return Document(Kind.URL, example.url), b""

    from rubricator.classifier.datasets.inputs import first_of, read_inputs
    from rubricator.classifier.reading.text import read_text

    if not example.file:
        document = read_text(example.text, example.url, example.title)
        if _is_mail(example):
            facts = MailFacts(sender_address=example.sender)
            document = replace(document, kind=Kind.MAIL, mail=facts)
        return document, b""
    path = beside(policy.path, example.file).absolute()
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    first = first_of(read_inputs([str(path)]), str(path))
    raw = first.content if isinstance(first.content, bytes) else b""
    return first.read(example.url), raw


def _context(policy: Policy, example: PolicyTest, document: Document) -> Context:
    moment = example.time
    if moment and not moment.tzinfo:
        moment = moment.replace(tzinfo=policy.settings.timezone or UTC)
    domain = split_address(plain_address(example.sender))[1]
    passed = METHODS if example.authenticated else ()
    return Context(
        Channel.MAIL if _is_mail(example) or document.mail else Channel.WEB,
        url=document.url,
        client=str(example.client.network_address) if example.client else "",
        user=example.user,
        sender=example.sender,
        sender_known=bool(example.sender),
        recipients=(example.recipient,) if example.recipient else (),
        authentication=tuple(Authentication(method, "pass", domain) for method in passed),
        time=moment.timestamp() if moment else time.time(),
    )

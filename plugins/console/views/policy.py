"""The policy editor, and "always allow"."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.console.console import Answer, Console, RefusedError, quoted
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.policy_file import version_of
from rubricator.plugins.console.views.log import describe, logged
from rubricator.plugins.judge import checking
from rubricator.plugins.judge.allowing import SCOPES, Allowance, allow
from rubricator.plugins.judge.replay import replay
from rubricator.plugins.store.errors import ConflictError, StoreError
from rubricator.plugins.wording import counted
from rubricator.policies.errors import PolicyError, Problem
from rubricator.policies.lint import warnings_for
from rubricator.policies.policy import Policy

#: The newest decisions that a check replays, unless it is asked for more.
REPLAYED = 1000
#: This takes some seconds of a worker's time. `policy diff` has no such limit.
MOST_REPLAYED = 100_000
MOST_DIFF_LINES = 400
EXAMPLES = 8

#: Times that an exception is worked out afresh because the file changed meanwhile.
ATTEMPTS = 5


def current(console: Console, params: Params) -> Answer:
    text = console.policy_file.read()
    answer, policy = _editor(console, text, version_of(text)), console.judge.policy
    try:
        if text != policy.text:
            policy = console.judge.validate(text)
    except PolicyError as error:
        return answer | {"problems": _located(error.problems, answer)}
    return answer | {"warnings": _located(warnings_for(policy), answer, policy.name)}


def check(console: Console, params: Params) -> Answer:
    """Validate, run the policy's own tests, and replay the log under it."""
    answer = _editor(console, params.text("text"), params.text("version"))
    policy = _validated(console, answer)
    entries = console.store.log.recent(params.whole("replay", MOST_REPLAYED) or REPLAYED)
    console.catch_up()
    try:
        difference = replay(console.judge.policy, policy, entries, EXAMPLES)
    except StoreError as error:
        return answer | {"replay": {"error": str(error)}}
    counts = difference.counts.most_common()
    return answer | {
        "replay": {
            "total": difference.total,
            "changed": difference.changed,
            "unknown": difference.unknown,
            "counts": [{"old": old, "new": new, "count": count} for (old, new), count in counts],
            "examples": [
                {
                    "old": change.old.action,
                    "new": change.new.action,
                    "rule": change.new.rule or "",
                    "decision": describe(change.entry),
                }
                for change in difference.examples
            ],
        }
    }


def save(console: Console, params: Params) -> Answer:
    text = params.text("text")
    answer = _editor(console, text, params.text("overwrite") or params.required("version"))
    _validated(console, answer)
    try:
        console.policy_file.save(text, answer["version"])
    except ConflictError as error:
        theirs = console.policy_file.read()
        if theirs.splitlines() == text.splitlines():
            return _saved(answer, f"{answer['path']} has this text already.", theirs) | {
                "changed": False
            }
        conflict = {"version": version_of(theirs), "diff": _diff(theirs, text)}
        raise RefusedError(str(error), answer | {"conflict": conflict}) from error
    except RubricatorError as error:
        raise RefusedError(str(error), answer) from error
    # Whoever saves here has seen the text, so no worker holds it back as an accident.
    with suppress(OSError):
        console.store.held_back.confirm_file(console.policy_file.path)
    done = f"Saved {answer['path']}. It applies within two seconds."
    return _saved(answer, done, console.policy_file.read())


def _saved(answer: Answer, done: str, text: str) -> Answer:
    if warnings := answer["warnings"]:
        done += f" It has {counted(len(warnings), 'warning')}."
    return {"done": done, "version": version_of(text), "warnings": warnings}


def always_allow(console: Console, params: Params) -> Answer:
    entry = logged(console, params)
    scope, site = params.choice("scope", SCOPES, "everyone"), params.flag("site")
    for attempt in range(1, ATTEMPTS + 1):
        old = console.policy_file.read()
        allowance = allow(console.judge, old, entry, scope, site=site)
        if not allowance.text:
            done = f"Nothing was added: {_named(allowance)} already allows {allowance.what}."
            return {"done": done, "changed": False}
        try:
            console.policy_file.save(allowance.text, version_of(old))
            break
        except ConflictError:
            if attempt == ATTEMPTS:
                raise
    done = f"A new rule, just above {_named(allowance)}, allows {allowance.what}."
    if allowance.forgeable:
        done += " The sender is not authenticated, so a forged From can meet it too."
    if entry.node != console.store.options.node_name:
        done += f" {entry.node}, which made this decision, follows only if it reads this file."
    return {"done": done}


def _named(allowance: Allowance) -> str:
    return "the default" if allowance.rule == "default" else quoted(allowance.rule)


def _editor(console: Console, text: str, version: str) -> Answer:
    path = console.policy_file.path
    return {"path": str(path), "saved": path.exists(), "text": text, "version": version}


def _validated(console: Console, answer: Answer) -> Policy:
    """Give the policy that the editor holds, and add to `answer` what was found."""
    try:
        policy = console.judge.validate(answer["text"])
    except PolicyError as error:
        answer["problems"] = _located(error.problems, answer)
        raise RefusedError("The policy has mistakes. Nothing was saved.", answer) from error
    report = checking.check(policy, lambda: console.judge.model)
    answer["warnings"] = _located(report.warnings, answer)
    answer["tests_passed"] = report.passed
    if report.failures:
        answer["problems"] = _located(report.failures, answer)
        raise RefusedError("The policy fails its own tests. Nothing was saved.", answer)
    return policy


def _located(problems: Iterable[Problem], answer: Answer, name: str = "") -> list[Answer]:
    """`file` is empty for the policy itself, and otherwise names one of its lists."""
    lines, found = answer["text"].splitlines(), []
    for problem in problems:
        file = "" if problem.file in (answer["path"], name) else problem.file
        source = lines[problem.line - 1] if not file and 0 < problem.line <= len(lines) else ""
        found.append(
            {"file": file, "line": problem.line, "problem": problem.text, "source": source}
        )
    return found


def _diff(theirs: str, ours: str) -> list[str]:
    lines = difflib.unified_diff(theirs.splitlines(), ours.splitlines(), lineterm="", n=2)
    return list(islice(lines, 2, MOST_DIFF_LINES))

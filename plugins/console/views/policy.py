"""The policy editor, and "always allow"."""

import difflib
from itertools import islice

from rubricator.classifier.errors import InputError, RubricatorError
from rubricator.plugins.console.console import Answer, Console, RefusedError
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.policy_file import version_of
from rubricator.plugins.console.views.log import describe, logged
from rubricator.plugins.judge import checking
from rubricator.plugins.judge.replay import replay
from rubricator.plugins.store.errors import ConflictError, StoreError
from rubricator.plugins.store.rows import Entry
from rubricator.policies.editing import with_allow_rule
from rubricator.policies.errors import PolicyError, Problem
from rubricator.policies.policy import Policy

#: The newest decisions that a check replays, unless it is asked for more.
REPLAYED = 1000
#: This takes some seconds of a worker's time. `policy diff` has no such limit.
MOST_REPLAYED = 100_000
MOST_DIFF_LINES = 400
EXAMPLES = 8

SCOPES = ("everyone", "client", "user", "recipient")


def current(console: Console, params: Params) -> Answer:
    text = console.policy_file.read()
    return _editor(console, text, version_of(text))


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
        conflict = {"version": version_of(theirs), "diff": _diff(theirs, text)}
        raise RefusedError(str(error), answer | {"conflict": conflict}) from error
    except RubricatorError as error:
        raise RefusedError(str(error), answer) from error
    version = version_of(console.policy_file.read())
    return {"done": f"Saved {answer['path']}. It applies within two seconds.", "version": version}


def always_allow(console: Console, params: Params) -> Answer:
    entry = logged(console, params)
    what, whom = _subject(entry), _audience(entry, params.choice("scope", SCOPES, "everyone"))
    old = console.policy_file.read()
    new = with_allow_rule(old, **what, **whom)
    console.judge.validate(new)
    console.policy_file.save(new, version_of(old))
    allowed = " for ".join([*what.values(), *(whom.values() or ["everyone"])])
    done = f"A new first rule in {console.policy_file.path} allows {allowed}."
    if entry.node != console.store.options.node_name:
        done += f" {entry.node}, which made this decision, follows only if it reads that file."
    return {"done": done}


def _subject(entry: Entry) -> dict[str, str]:
    if entry.channel == "web" and entry.host:
        return {"host": entry.host}
    # Mailing lists give each message an envelope sender of its own.
    if sender := entry.facts.get("author") or entry.sender:
        return {"sender": sender}
    raise InputError("This has no host or sender that a rule could name.")


def _audience(entry: Entry, scope: str) -> dict[str, str]:
    if scope == "everyone":
        return {}
    recipient = entry.recipients[0] if len(entry.recipients) == 1 else ""
    if not (name := {"client": entry.client, "user": entry.user, "recipient": recipient}[scope]):
        raise InputError(f"This decision has no single {scope}.")
    return {scope: name}


def _editor(console: Console, text: str, version: str) -> Answer:
    path = console.policy_file.path
    return {"path": str(path), "saved": path.exists(), "text": text, "version": version}


def _validated(console: Console, answer: Answer) -> Policy:
    """Give the policy that the editor holds, and add to `answer` what was found."""
    lines, path = answer["text"].splitlines(), answer["path"]
    try:
        policy = console.judge.validate(answer["text"])
    except PolicyError as error:
        answer["problems"] = [_located(each, path, lines) for each in error.problems]
        raise RefusedError("The policy has mistakes. Nothing was saved.", answer) from error
    report = checking.check(policy, lambda: console.judge.model)
    answer["warnings"] = [_located(each, path, lines) for each in report.warnings]
    answer["tests_passed"] = report.passed
    if report.failures:
        answer["problems"] = [_located(each, path, lines) for each in report.failures]
        raise RefusedError("The policy fails its own tests. Nothing was saved.", answer)
    return policy


def _located(problem: Problem, path: str, lines: list[str]) -> Answer:
    """`file` is empty for the policy itself, and otherwise names one of its lists."""
    file = "" if problem.file == path else problem.file
    source = lines[problem.line - 1] if not file and 0 < problem.line <= len(lines) else ""
    return {"file": file, "line": problem.line, "problem": problem.text, "source": source}


def _diff(theirs: str, ours: str) -> list[str]:
    lines = difflib.unified_diff(theirs.splitlines(), ours.splitlines(), lineterm="", n=2)
    return list(islice(lines, 2, MOST_DIFF_LINES))

"""What a change of policy would have done to the traffic in the log.

Both policies judge the scores that were logged, so the model plays no part in the difference.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NoReturn

from rubricator.classifier.document import Document
from rubricator.plugins.judge.deciding import decide
from rubricator.plugins.judge.entries import context_of
from rubricator.plugins.judge.snapshot import Snapshot
from rubricator.plugins.store.rows import Entry
from rubricator.policies.policy import Policy
from rubricator.policies.verdict import Action, Stage, Verdict

MOST_EXAMPLES = 100
#: The log has a document's scores in its place.
_NOT_KEPT = Document()


@dataclass(frozen=True, slots=True)
class Change:
    entry: Entry
    old: Verdict
    new: Verdict


@dataclass(slots=True)
class PolicyDifference:
    total: int = 0
    #: By old and new action.
    counts: Counter[tuple[Action, Action]] = field(default_factory=Counter)
    #: The first of the changes.
    examples: list[Change] = field(default_factory=list)
    #: Requests that were decided without the model, whose scores one of the policies needs.
    unknown: int = 0

    @property
    def changed(self) -> int:
        return self.counts.total()


def replay(
    old: Policy, new: Policy, entries: Iterable[Entry], most_examples: int = MOST_EXAMPLES
) -> PolicyDifference:
    difference = PolicyDifference()
    snapshots = Snapshot(old, _no_model), Snapshot(new, _no_model)
    for entry in entries:
        difference.total += 1
        case = _NOT_KEPT, context_of(entry), Stage(entry.stage), entry.result
        try:
            before, after = (decide(snapshot, *case) for snapshot in snapshots)
        except _NoScoresError:
            difference.unknown += 1
            continue
        if before.action is not after.action:
            difference.counts[before.action, after.action] += 1
            if len(difference.examples) < most_examples:
                difference.examples.append(Change(entry, before, after))
    return difference


class _NoScoresError(Exception):
    pass


def _no_model() -> NoReturn:
    raise _NoScoresError

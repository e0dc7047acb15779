"""What a change of policy would have done to the traffic in the log.

Both policies judge the scores that were logged, so the model plays no part in the difference.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from rubricator.plugins.judge.entries import context_of
from rubricator.plugins.store.rows import Entry
from rubricator.policies.context import Context
from rubricator.policies.policy import Policy
from rubricator.policies.verdict import Action, Basis, Verdict

MOST_EXAMPLES = 100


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
    #: Requests that were decided before their content came, which one of the policies needs.
    unknown: int = 0

    @property
    def changed(self) -> int:
        return self.counts.total()


def replay(
    old: Policy, new: Policy, entries: Iterable[Entry], most_examples: int = MOST_EXAMPLES
) -> PolicyDifference:
    difference = PolicyDifference()
    for entry in entries:
        difference.total += 1
        context = context_of(entry)
        before, after = _again(old, entry, context), _again(new, entry, context)
        if before is None or after is None:
            difference.unknown += 1
        elif before.action is not after.action:
            difference.counts[before.action, after.action] += 1
            if len(difference.examples) < most_examples:
                difference.examples.append(Change(entry, before, after))
    return difference


def _again(policy: Policy, entry: Entry, context: Context) -> Verdict | None:
    basis = Basis(entry.stage)
    if basis is not Basis.URL:
        return policy.decide_for_all(context, basis, entry.result, entry.reference)
    scope = policy.scope(context)
    if verdict := policy.decide_early(scope, entry.result, entry.reference):
        return verdict
    if policy.asks_model(scope) and not (entry.result or scope.listed):
        return None
    # The content was never fetched. The topics that stopped the request stand in for it.
    return policy.decide(scope, Basis.CONTENT, entry.result, entry.reference)

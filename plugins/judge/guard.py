"""Keeps an accident, such as a failed download or a file cut short, from ending the filtering.

An accident makes things vanish, while an edit changes them. So a policy or list that has lost most
of its content is held back, and its last accepted copy stays in force. The other files still load.
"""

import errno
from collections.abc import Mapping, Sequence
from pathlib import Path

from rubricator.plugins.held_back import HeldBack, HeldChange, file_version
from rubricator.plugins.judge.accepted import Accepted, AcceptedCopies, AcceptedList
from rubricator.plugins.wording import counted
from rubricator.policies.lists import ListCache, ListCounts, ListError, Lists
from rubricator.policies.policy import Policy
from rubricator.policies.schema import PolicyFile, When
from rubricator.policies.verdict import Action

#: A list that loses fewer entries, and keeps some, was edited by hand.
FEW_ENTRIES = 10

#: A file's stamp changes when these are mended.
_LASTING = {None, errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.ELOOP}


def may_pass(error: BaseException | None) -> bool:
    """Whether the cause, such as a lack of descriptors or memory, may end with no file changing."""
    while error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) not in _LASTING:
            return True
        error = error.__context__
    return False


class ReloadGuard(ListCache):
    """Reads lists as any cache does, but with copies in the place of those that cannot be used."""

    def __init__(self, state: Path, policy: Path) -> None:
        super().__init__()
        self.held_back = HeldBack(state)
        self._policy = policy.absolute()
        self._copies = AcceptedCopies(state, policy)
        self.accepted = Accepted()
        #: Why each list that cannot be read at all has its copy in force.
        self.refusals: list[str] = []
        #: By subject.
        self.held: dict[str, HeldChange] = {}
        self._in_force: dict[str, AcceptedList] = {}
        self._policy_version = ""

    def begin(self) -> None:
        self._policy_version = file_version(self._policy)
        self.accepted, self.held = self._copies.read(), {}

    def read(self, paths: Mapping[str, Sequence[Path]]) -> Lists:
        versions = {source: file_version(source) for each in paths.values() for source in each}
        stand_ins: dict[Path, Path] = {}
        self.refusals = []
        while True:
            try:
                lists = super().read(
                    {name: [stand_ins.get(s, s) for s in each] for name, each in paths.items()}
                )
            except ListError as error:
                if may_pass(error) or not (copy := self._copy_of(error.source)):
                    raise
                self.refusals.append(f"The old list {error.name!r} stays in force: {error}")
                stand_ins[error.source] = copy
                continue
            fresh = {s: tally for s, tally in lists.by_source.items() if s in versions}
            shrunk = [s for s, tally in fresh.items() if self._holds_list(s, versions[s], tally)]
            if not shrunk:
                break
            for source in shrunk:
                if not (copy := self._copy_of(source)):
                    name = next(name for name, each in paths.items() if source in each)
                    raise ListError(name, source, f"{source} is held back. Mend or confirm it.")
                stand_ins[source] = copy
        self._in_force = {_name(s): self.accepted.lists[_name(s)] for s in stand_ins} | {
            _name(s): AcceptedList(versions[s], tally.entries, tally.bare_words)
            for s, tally in fresh.items()
        }
        return lists

    def holds_policy(self, old: PolicyFile, new: PolicyFile, *, starting: bool) -> bool:
        # To edit the policy and then start the daemon is deliberate.
        if starting and not _is_cut_off(new) and not self.held_back.get(str(self._policy)):
            return False
        if not _switches_off(old, new):
            return False
        effect = (
            f"Reload {self._policy}, which goes from {counted(len(old.rules), 'rule')} and "
            f"`default: {old.default}` to {len(new.rules):,} and `default: {new.default}`."
        )
        return self._holds(self._policy, self._policy_version, effect)

    def accept(self, policy: Policy) -> None:
        """`policy` is now in force, with the lists that were read last."""
        for subject in {str(self._policy), *self.accepted.lists, *self._in_force}:
            held = self.held_back.get(subject)
            # A confirmed change stays on file, so that confirming it again gets the same answer.
            if held and subject not in self.held and held.version != file_version(Path(subject)):
                self.held_back.drop(subject)
        for subject in self.accepted.lists.keys() - self._in_force.keys():
            self.held_back.drop(subject)
        if file_version(self._policy) == self._policy_version:
            self._copies.keep(Accepted(policy.text if policy.path else "", self._in_force))

    def _copy_of(self, source: Path) -> Path | None:
        old = self.accepted.lists.get(_name(source))
        copy = old and self._copies.copy_of(source, old.version)
        return copy if copy and copy.exists() else None

    def _holds_list(self, source: Path, version: str, new: ListCounts) -> bool:
        old = self.accepted.lists.get(_name(source))
        if not old or not _has_shrunk(old, new):
            return False
        left = new.entries - new.bare_words
        effect = (
            f"Reload {_name(source)}, which goes from {counted(old.entries, 'item')} to {left:,}."
        )
        return self._holds(source, version, effect)

    def _holds(self, file: Path, version: str, effect: str) -> bool:
        advice = "The old one stays in force. If this was not meant, put the file right."
        change = HeldChange("reload", _name(file), version, effect, advice)
        if self.held_back.is_confirmed(change):
            return False
        self.held_back.hold(change)
        self.held[change.subject] = change
        return True


def _name(file: Path) -> str:
    return str(file.absolute())


def _has_shrunk(old: AcceptedList, new: ListCounts) -> bool:
    emptied = old.entries > new.entries == 0
    only_words = old.entries > old.bare_words and new.entries == new.bare_words
    return emptied or only_words or old.entries - new.entries >= max(new.entries + 1, FEW_ENTRIES)


def _is_cut_off(policy: PolicyFile) -> bool:
    return not policy.rules and "default" not in policy.model_fields_set


def _switches_off(old: PolicyFile, new: PolicyFile) -> bool:
    if old.rules and _is_cut_off(new):
        return True
    if _statements(new) >= _statements(old):
        return False
    if old.default is not Action.ALLOW and new.default is Action.ALLOW:
        return True
    before, after = _filters(old), _filters(new)
    # Rules that were merged are fewer, but name as much.
    return 2 * len(after) < len(before) and 2 * sum(after) < sum(before)


def _statements(policy: PolicyFile) -> int:
    return len(policy.rules) + len(policy.lists) + ("default" in policy.model_fields_set)


def _filters(policy: PolicyFile) -> list[int]:
    """For each rule or list that acts on traffic, how many things it names."""
    sizes = [1 for listed in policy.lists.values() if listed.topic]
    for rule in policy.rules:
        if rule.action is not Action.ALLOW and not rule.shadow:
            when = rule.when or When()
            topics = when.topics.any if when.topics else ()
            named = (topics, when.host, when.url, when.list, when.sender, when.recipient)
            sizes.append(max(1, *map(len, named)))
    return sizes

"""The files that a judge works from, and loading them again when they change.

A change that cannot be used is refused, and what was in force stays so.
"""

import logging
from collections.abc import Mapping
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.plugins.held_back import HeldChange
from rubricator.plugins.judge.guard import ReloadGuard, may_pass
from rubricator.plugins.judge.warm import warm_up
from rubricator.policies.errors import PolicyError
from rubricator.policies.lists import ListCache, stamp
from rubricator.policies.loading import load_policy, parse_policy, parse_settings
from rubricator.policies.policy import Policy

logger = logging.getLogger(__name__)


class JudgeFiles:
    def __init__(
        self, policy: Path | None, model: Path | None, state: Path | None, *, guarded: bool = False
    ) -> None:
        """A daemon's files are `guarded` against accidents. Commands read them as they are."""
        self._optional = policy is None
        self._folder = model
        #: Where the policy is, or where one will be picked up while the default is in force.
        self.policy_file = policy or (state / "policy.yaml" if state else None)
        self._guard = None
        if guarded and state and self.policy_file:
            self._guard = ReloadGuard(state, self.policy_file)
        self._lists = self._guard or ListCache()
        self._stamps: dict[Path, object] = {}
        #: The last sound model in the folder. It waits here if the policy does not suit it.
        self._newest: Model | None = None
        self._model_problem = ""
        self._model_is_due = False
        #: Why the files as they are were refused; empty if they were not.
        self.problem = ""
        #: The last reload failed for a cause that may pass while no file changes.
        self.unfinished = False

    @property
    def held(self) -> list[HeldChange]:
        return list(self._guard.held.values()) if self._guard else []

    def load(self) -> tuple[Policy, Model]:
        self._begin()
        self._newest = Model.load(self._folder or SHIPPED)
        policy = self._read_policy(self._newest, starting=True)
        self._finish(policy, [])
        return policy, self._newest

    def changes(self) -> Mapping[Path, object]:
        """The stamp of each file that is not as it was when last read."""
        read = self._lists.stamps | self._stamps
        return {path: now for path, then in read.items() if (now := self._stamp(path)) != then}

    def reload(self, policy: Policy, model: Model) -> tuple[Policy, Model]:
        """What is to be in force now."""
        self.unfinished = False
        try:
            return self._reload(policy, model)
        except (OSError, MemoryError) as error:
            self.unfinished = True
            self.problem = f"The old policy stays in force. {error}"
            return policy, model

    def _reload(self, policy: Policy, model: Model) -> tuple[Policy, Model]:
        if self._folder and stamp(self._folder) != self._stamps[self._folder]:
            self._model_is_due = True
        self._begin()
        if self._folder and self._model_is_due:
            self._read_model(self._folder)
        problems = [self._model_problem]
        for candidate in dict.fromkeys([self._newest or model, model]):
            try:
                policy = self._read_policy(candidate)
            except PolicyError as error:
                self.unfinished |= may_pass(error)
                refusal = str(error)
                try:
                    policy = self._refreshed(self._accepted_text(policy), candidate)
                except PolicyError as second:
                    self.unfinished |= may_pass(second)
                    if candidate is not model:
                        problems.append(
                            f"The old model stays in force. With the new one, {refusal}"
                        )
                        continue
                    problems.append(f"The old policy stays in force. {refusal}")
                    break
                problems.append(f"The old policy stays in force. {refusal}")
            self._finish(policy, problems)
            return policy, candidate
        self.problem = _joined(problems)
        return policy, model

    def _begin(self) -> None:
        confirmations = self._guard.held_back.folder if self._guard else None
        watched = filter(None, (self.policy_file, self._folder, confirmations))
        self._stamps = {path: self._stamp(path) for path in watched}
        self._lists.stamps.clear()
        if self._guard:
            self._guard.begin()

    def _finish(self, policy: Policy, problems: list[str]) -> None:
        if self._guard:
            self._guard.accept(policy)
            problems = problems + self._guard.refusals
        self.problem = _joined(problems)

    def _stamp(self, path: Path) -> object:
        if self._guard and path == self._guard.held_back.folder:
            return self._guard.held_back.confirmations()
        return stamp(path)

    def _read_policy(self, model: Model, *, starting: bool = False) -> Policy:
        path = self.policy_file
        if self._optional and path and not path.exists():
            path = None
        policy = load_policy(path, model.topics, self._lists)
        if not self._guard or (text := self._guard.accepted.text) in ("", policy.text):
            return policy
        try:
            old, _ = parse_settings(text, model.topics, "policy")
        except PolicyError:
            return policy  # The old one does not suit this model, so there is no going back.
        if self._guard.holds_policy(old, policy.settings, starting=starting):
            return self._refreshed(text, model)
        return policy

    def _accepted_text(self, policy: Policy) -> str:
        """A new worker's own policy is that of the daemon's start, so the copy comes first."""
        copy = self._guard.accepted.text if self._guard else ""
        return copy or (policy.text if policy.path else "")

    def _refreshed(self, text: str, model: Model) -> Policy:
        """Earlier rules, with their lists as they are now."""
        if not text:
            return load_policy(None, model.topics, self._lists)
        return parse_policy(text, model.topics, self.policy_file, self._lists)

    def _read_model(self, folder: Path) -> None:
        try:
            model = Model.load(folder)
            warm_up(model)
        except Exception as error:
            self._model_is_due = may_pass(error)
            self.unfinished |= self._model_is_due
            if not (self._model_is_due or isinstance(error, RubricatorError)):
                logger.exception("could not load the model in %s", folder)
            self._model_problem = f"The old model stays in force. {error}"
        else:
            self._newest, self._model_problem, self._model_is_due = model, "", False


def _joined(problems: list[str]) -> str:
    return "\n".join(filter(None, problems))

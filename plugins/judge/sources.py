"""The files that a judge works from, and loading them again when they change.

A change that cannot be used is refused, and what was in force stays so.
"""

import logging
from collections.abc import Mapping
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.plugins.judge.warm import warm_up
from rubricator.policies.errors import PolicyError
from rubricator.policies.lists import ListCache, stamp
from rubricator.policies.loading import load_policy, parse_policy
from rubricator.policies.policy import Policy

logger = logging.getLogger(__name__)


class JudgeFiles:
    def __init__(self, policy: Path | None, model: Path | None, state: Path | None) -> None:
        self._optional = policy is None
        self._folder = model
        #: Where the policy is, or where one will be picked up while the default is in force.
        self.policy_file = policy or (state / "policy.yaml" if state else None)
        self._lists = ListCache()
        self._stamps: dict[Path, object] = {}
        #: The last sound model in the folder. It waits here if the policy does not suit it.
        self._newest: Model | None = None
        self._model_problem = ""

    def load(self) -> tuple[Policy, Model]:
        self._stamps = self._own_stamps()
        self._newest = Model.load(self._folder or SHIPPED)
        return self._read_policy(self._newest), self._newest

    def changes(self) -> Mapping[Path, object]:
        """The stamp of each file that is not as it was when last read."""
        read = self._lists.stamps | self._stamps
        return {path: now for path, then in read.items() if (now := stamp(path)) != then}

    def reload(self, policy: Policy, model: Model) -> tuple[Policy, Model, str]:
        """What is to be in force now, and why anything was refused."""
        before, self._stamps = self._stamps, self._own_stamps()
        self._lists.stamps.clear()
        if self._folder and self._stamps[self._folder] != before[self._folder]:
            self._read_model(self._folder)
        problems = [self._model_problem]
        for candidate in dict.fromkeys([self._newest or model, model]):
            try:
                return self._read_policy(candidate), candidate, _joined(problems)
            except PolicyError as error:
                refusal = str(error)
            try:
                policy = self._refreshed(policy, candidate)
            except PolicyError:
                if candidate is not model:
                    problems.append(f"The old model stays in force. With the new one, {refusal}")
                    continue
            problems.append(f"The old policy stays in force. {refusal}")
            model = candidate
            break
        return policy, model, _joined(problems)

    def _own_stamps(self) -> dict[Path, object]:
        return {path: stamp(path) for path in (self.policy_file, self._folder) if path}

    def _read_policy(self, model: Model) -> Policy:
        path = self.policy_file
        if self._optional and path and not path.exists():
            path = None
        return load_policy(path, model.topics, self._lists)

    def _refreshed(self, policy: Policy, model: Model) -> Policy:
        """The same rules with their lists as they are now."""
        if policy.path is None:
            return load_policy(None, model.topics)
        return parse_policy(policy.text, model.topics, policy.path, self._lists)

    def _read_model(self, folder: Path) -> None:
        try:
            model = Model.load(folder)
            warm_up(model)
        except Exception as error:
            if not isinstance(error, RubricatorError):
                logger.exception("could not load the model in %s", folder)
            self._model_problem = f"The old model stays in force. {error}"
        else:
            self._newest, self._model_problem = model, ""


def _joined(problems: list[str]) -> str:
    return "\n".join(filter(None, problems))

"""What every view works with."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.console.policy_file import EditedPolicy
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import StoreError

#: What a view gives: the API's JSON, and the variables of the page's template. An action's has
#: `done`, a sentence that names its object, and `changed: False` if there was nothing to do.
Answer = dict[str, Any]

LONGEST_NAME = 80


def quoted(name: str) -> str:
    """A subject or a title, cut to fit into a sentence that says what an action did."""
    name = " ".join(name.split()) or "(no subject)"
    return f"“{name[:LONGEST_NAME]}{'…' * (len(name) > LONGEST_NAME)}”"


class RefusedError(RubricatorError):
    """A refusal that comes with an answer, so that the page keeps what was typed."""

    def __init__(self, message: str, answer: Answer) -> None:
        super().__init__(message)
        self.answer = answer


@dataclass(frozen=True)
class Console:
    runtime: Runtime

    @property
    def judge(self) -> Judge:
        return self.runtime.judge

    @property
    def store(self) -> Store:
        return self.runtime.store

    @property
    def policy_file(self) -> EditedPolicy:
        path = self.judge.policy_file or self.runtime.state / "policy.yaml"
        return EditedPolicy(path, self.judge.policy.text)

    def catch_up(self) -> None:
        """Write this worker's latest decisions, so that they can be read at once."""
        if not self.store.trouble:
            with suppress(StoreError):
                self.store.log.flush()

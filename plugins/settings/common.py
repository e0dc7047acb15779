"""The settings that all front ends share."""

import socket

from pydantic import field_validator

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.settings.values import LocalPath, Options, Verbatim, Whole
from rubricator.plugins.state import default_state
from rubricator.policies.fields import about

#: Far above any machine's cores; it stops a slip of the finger from exhausting memory.
MAX_WORKERS = 512
LONGEST_DAYS = 36_500


class Settings(Options):
    section = ""

    policy: LocalPath | None = about("The policy file. Without it, the built-in default.", None)
    model: LocalPath | None = about("The model folder. Without it, the shipped model.", None)
    state: LocalPath = about(
        "The folder for log, quarantine and CA (~/.local/state/rubricator).",
        default_factory=default_state,
    )
    database: Verbatim | None = about(
        "A postgresql:// URL, to share log, quarantine and corrections among nodes.",
        None,
        repr=False,
    )
    workers: Whole = about("Worker processes; one for each core.", 1)

    @field_validator("workers")
    @classmethod
    def _check_workers(cls, workers: int) -> int:
        if not 1 <= workers <= MAX_WORKERS:
            raise ValueError(f"give from 1 to {MAX_WORKERS}, not {workers}.")
        return workers


class StoreOptions(Options):
    section = "store"

    log_days: Whole = about("Days to keep the decision log.", 14)
    quarantine_days: Whole = about("Days to keep quarantined mail.", 30)
    node: Verbatim = about(
        "This machine's name in the log and in metrics (default: host name).", ""
    )

    @property
    def node_name(self) -> str:
        return self.node or socket.gethostname()

    def check(self) -> None:
        for flag, days in ("log-days", self.log_days), ("quarantine-days", self.quarantine_days):
            if not 1 <= days <= LONGEST_DAYS:
                raise RubricatorError(f"--{flag} is {days}. Give 1 to {LONGEST_DAYS:,} days.")

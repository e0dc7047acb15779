"""How long the store keeps things, and what this machine is called in it."""

import socket
from dataclasses import dataclass, field

from rubricator.classifier.errors import RubricatorError

LONGEST_DAYS = 36_500
#: Of the SQLite database, in the state folder.
FILE_NAME = "rubricator.sqlite"


@dataclass(frozen=True, kw_only=True)
class StoreOptions:
    log_days: int = field(default=14, metadata={"help": "Days to keep the decision log."})
    quarantine_days: int = field(default=30, metadata={"help": "Days to keep quarantined mail."})
    node: str = field(
        default="",
        metadata={"help": "This machine's name in the log and in metrics (default: host name)."},
    )

    @property
    def node_name(self) -> str:
        return self.node or socket.gethostname()

    def check(self) -> None:
        for flag, days in ("log-days", self.log_days), ("quarantine-days", self.quarantine_days):
            if not 1 <= days <= LONGEST_DAYS:
                raise RubricatorError(f"--{flag} is {days}. Give 1 to {LONGEST_DAYS:,} days.")

"""The headers that carry a verdict, and what the web front ends need of a header collection."""

from typing import Protocol

from rubricator.policies.verdict import Action, Verdict

Field = tuple[bytes, bytes]

#: Bytes. Servers and proxies commonly stop at 8 to 64 kB.
MAX_HEAD = 128 << 10

_OURS = b"x-rubricator"


class Headers(Protocol):
    def get(self, name: str, default: str, /) -> str:
        """The values of a field, named in lower case, joined with commas."""


def stamped(fields: tuple[Field, ...], verdict: Verdict | None) -> tuple[Field, ...]:
    """The fields without any that pose as ours, and with ours if the verdict is to tag."""
    kept = tuple(field for field in fields if not field[0].lower().startswith(_OURS))
    return kept + verdict_fields(verdict) if verdict and verdict.action is Action.TAG else kept


def verdict_fields(verdict: Verdict) -> tuple[Field, ...]:
    values = {
        "action": verdict.action.value,
        "topics": ", ".join(verdict.topics),
        "reference": verdict.reference,
    }
    if verdict.shortfall:
        values["scan"] = verdict.shortfall
    return tuple(
        (f"X-Rubricator-{name.title()}".encode(), value.encode()) for name, value in values.items()
    )

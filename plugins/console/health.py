"""What /healthz says. Anyone may ask, so it names no file and no cause."""

from rubricator.plugins.console.console import Console


def health(console: Console) -> dict[str, str]:
    troubles = {"database": console.store.trouble, "reload": console.judge.problem, "expiry": ""}
    states = {part: "failing" if trouble else "ok" for part, trouble in troubles.items()}
    states |= {change.kind: "held back" for change in console.store.held_back.waiting()}
    return {"status": "ok" if set(states.values()) == {"ok"} else "degraded", **states}

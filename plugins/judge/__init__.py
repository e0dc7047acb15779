"""The one judge that joins model and policy, for every front end.

The names are loaded on first use, so that `policy check` can use this package without the model.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubricator.plugins.judge.judge import Judge
    from rubricator.plugins.judge.reloading import watching

__all__ = ["Judge", "watching"]

_HOMES = {"Judge": "judge", "watching": "reloading"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

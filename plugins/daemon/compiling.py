"""Says why a first run is slow, which would otherwise look like a hang."""

from collections.abc import Callable
from functools import cache

from numba.core.event import Event, Listener, register

NOTICE = "Compiling the inner loops, which can take a minute. Later runs reuse them."


class _Announcer(Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say_once = cache(say)

    def on_start(self, event: Event) -> None:
        self._say_once(NOTICE)

    def on_end(self, event: Event) -> None:
        """numba demands this method."""


def announce_compiling(say: Callable[[str], None]) -> None:
    """Have `say` called once, as soon as code is needed that is not in the cache."""
    register("numba:compile", _Announcer(say))  # type: ignore[no-untyped-call]

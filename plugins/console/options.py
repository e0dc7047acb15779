"""The old place, until its last user has moved."""

from typing import Any

from rubricator.plugins.settings import web


def ConsoleOptions(listen: Any, **more: Any) -> web.ConsoleOptions:
    return web.ConsoleOptions(listen=listen, **more)

"""The front ends that a daemon can run. Each is imported only when it is asked for.

Each has a section of the settings, with `listen`, and a module `service` in its package. That
holds `serving(options, runtime, sockets)`, and may hold `prepare(options, state)`, run once before
forking, and `describe(options, state)`, the lines to print at the start.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class FrontEnd:
    package: str
    in_every_worker: bool = True

    @property
    def service(self) -> ModuleType:
        return import_module(f"rubricator.plugins.{self.package}.service")


FRONT_ENDS = {
    "proxy": FrontEnd("web.proxy"),
    "smtp": FrontEnd("mail.smtp"),
    "milter": FrontEnd("mail.milter"),
    "spamd": FrontEnd("mail.spamd"),
    "icap": FrontEnd("web.icap"),
    "console": FrontEnd("console", in_every_worker=False),
}

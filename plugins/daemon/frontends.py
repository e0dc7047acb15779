"""The front ends that a daemon can run. Each is imported only when it is asked for.

A front end's package has two modules. `options` holds a frozen dataclass with `listen` and
`check()`. `service` holds `serving(options, runtime, sockets)`, and may hold
`prepare(options, state)`, run once before forking, and `describe(options, state)`, the lines
to print at the start.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class FrontEnd:
    package: str
    options_class: str
    in_every_worker: bool = True

    @property
    def options(self) -> Any:
        module = import_module(f"rubricator.plugins.{self.package}.options")
        return getattr(module, self.options_class)

    @property
    def service(self) -> ModuleType:
        return import_module(f"rubricator.plugins.{self.package}.service")


FRONT_ENDS = {
    "proxy": FrontEnd("web.proxy", "ProxyOptions"),
    "smtp": FrontEnd("mail.smtp", "SmtpOptions"),
    "milter": FrontEnd("mail.milter", "MilterOptions"),
    "spamd": FrontEnd("mail.spamd", "SpamdOptions"),
    "icap": FrontEnd("web.icap", "IcapOptions"),
    "console": FrontEnd("console", "ConsoleOptions", in_every_worker=False),
}

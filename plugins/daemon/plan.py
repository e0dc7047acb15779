"""From settings to what one command will run."""

from dataclasses import dataclass
from typing import Any

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.common import Settings, StoreOptions
from rubricator.plugins.settings.loading import SECTIONS, RawSettings, build
from rubricator.plugins.settings.mail import SmtpOptions

#: What `serve` runs unless told otherwise.
SERVED = ("proxy", "smtp", "console")


@dataclass(frozen=True)
class DaemonPlan:
    settings: Settings
    store: StoreOptions
    mail: SmtpOptions
    #: The options of each front end that is to run.
    front_ends: dict[str, Any]

    @property
    def addresses(self) -> tuple[Address, ...]:
        return tuple(options.listen for options in self.front_ends.values())


def make_plan(command: str, raw: RawSettings) -> DaemonPlan:
    """Raises RubricatorError for a bad value or an unsafe combination."""
    off = [name for name in FRONT_ENDS if _is_off(name, raw)]
    names = [name for name in FRONT_ENDS if name not in off and _wanted(name, command, raw)]
    if not names or command in off:
        raise RubricatorError(f"nothing to run: the settings turn off {', '.join(off)}.")
    raw = {key: value for key, value in raw.items() if key[1] != "listen" or key[0] not in off}
    front_ends = {name: build(SECTIONS[name], raw) for name in names}
    store = build(StoreOptions, raw)
    for options in (store, *front_ends.values()):
        options.check()
    return DaemonPlan(build(Settings, raw), store, build(SmtpOptions, raw), front_ends)


def _is_off(name: str, raw: RawSettings) -> bool:
    listen = raw.get((name, "listen"))
    return listen is not None and str(listen.unwrapped).lower() == "off"


def _wanted(name: str, command: str, raw: RawSettings) -> bool:
    listen = raw.get((name, "listen"))
    if command == "serve":
        return name in SERVED or listen is not None
    # Daemons may share a settings file, and only one of them can have the console's port.
    return name == command or (listen is not None and listen.origin == "--console")

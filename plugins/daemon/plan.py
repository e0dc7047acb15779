"""From settings to what one command will run."""

from dataclasses import dataclass
from typing import Any

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.daemon.frontends import FRONT_ENDS
from rubricator.plugins.mail.smtp.options import SmtpOptions
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.loading import Settings, Sources, build, options_of
from rubricator.plugins.store.options import StoreOptions

#: What `serve` runs unless told otherwise.
SERVED = ("proxy", "smtp", "console")


@dataclass(frozen=True)
class Plan:
    settings: Settings
    store: StoreOptions
    mail: SmtpOptions
    #: The options of each front end that is to run.
    front_ends: dict[str, Any]

    @property
    def addresses(self) -> tuple[Address, ...]:
        return tuple(options.listen for options in self.front_ends.values())


def make_plan(command: str, sources: Sources) -> Plan:
    """Raises RubricatorError for a bad value or an unsafe combination."""
    off = [name for name in FRONT_ENDS if _is_off(name, sources)]
    names = [name for name in FRONT_ENDS if name not in off and _wanted(name, command, sources)]
    if not names or command in off:
        raise RubricatorError(f"nothing to run: the settings turn off {', '.join(off)}.")
    sources = {key: sources[key] for key in sources.keys() - {(name, "listen") for name in off}}
    front_ends = {name: build(options_of(name), name, sources) for name in names}
    store = build(StoreOptions, "store", sources)
    for options in (store, *front_ends.values()):
        options.check()
    return Plan(
        build(Settings, "", sources), store, build(SmtpOptions, "smtp", sources), front_ends
    )


def _is_off(name: str, sources: Sources) -> bool:
    given = sources.get((name, "listen"))
    return given is not None and [text.lower() for text in given.texts] == ["off"]


def _wanted(name: str, command: str, sources: Sources) -> bool:
    given = sources.get((name, "listen"))
    if command == "serve":
        return name in SERVED or given is not None
    # Daemons may share a settings file, and only one of them can have the console's port.
    return name == command or (given is not None and given.origin == "--console")

"""What the front ends of one worker share."""

from dataclasses import dataclass
from pathlib import Path

from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import SmtpOptions
from rubricator.plugins.store import Store


@dataclass(frozen=True)
class Runtime:
    judge: Judge
    store: Store
    state: Path
    #: Where this daemon listens, so that the proxy can refuse to be a way in.
    addresses: tuple[Address, ...] = ()
    #: Says where released mail goes, whether or not the SMTP daemon runs.
    mail: SmtpOptions | None = None

"""What a daemon needs around its front ends: settings, sockets and worker processes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubricator.plugins.judge import Judge
    from rubricator.plugins.mail.smtp.options import SmtpOptions
    from rubricator.plugins.net.address import Address
    from rubricator.plugins.store import Store


@dataclass(frozen=True)
class Runtime:
    """What the front ends of one worker share."""

    judge: Judge
    store: Store
    state: Path
    #: Where this daemon listens, so that the proxy can refuse to be a way in.
    addresses: tuple[Address, ...] = ()
    #: This worker's number, from 0.
    worker: int = 0
    workers: int = 1
    #: The policy file that the settings name, if any.
    policy: Path | None = None
    #: Says where released mail goes, whether or not the SMTP daemon runs.
    mail: SmtpOptions | None = None

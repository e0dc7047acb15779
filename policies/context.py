"""Who asked for a document, where it came from and when: all that a rule sees but its content."""

import time as clock
from dataclasses import dataclass, field
from enum import StrEnum


class Channel(StrEnum):
    WEB = "web"
    MAIL = "mail"


@dataclass(frozen=True, slots=True)
class Authentication:
    """One result of a trusted server's check of a message, such as dkim=pass for example.org."""

    method: str
    result: str
    domain: str = ""


@dataclass(frozen=True, slots=True)
class Context:
    """Values are given as they arrived; the policy evens out letter case and spelling."""

    channel: Channel
    #: Absolute. Empty for a tunnel, of which only the host is known.
    url: str = ""
    #: Without a port. Taken from `url` if empty.
    host: str = ""
    #: An IP address.
    client: str = ""
    #: The name with which the client logged in.
    user: str = ""
    #: The envelope sender; empty for a bounce.
    sender: str = ""
    recipients: tuple[str, ...] = ()
    #: The address in the From header. The judge fills in this and `authentication`.
    author: str = ""
    authentication: tuple[Authentication, ...] = ()
    #: False if no envelope came with the message, so an empty `sender` does not mean a bounce.
    sender_known: bool = True
    #: Seconds since the epoch.
    time: float = field(default_factory=clock.time)
    #: `url` under each other host that the request names, as in its Host header.
    other_urls: tuple[str, ...] = ()

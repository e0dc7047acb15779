"""Where to listen or connect: HOST:PORT or unix:PATH."""

from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

from rubricator.classifier.errors import RubricatorError

_HIGHEST_PORT = 65535


@dataclass(frozen=True, slots=True)
class Address:
    host: str = ""
    port: int = 0
    #: A Unix socket, in place of host and port.
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        host, _, port = text.rpartition(":")
        if text.lower().startswith("unix:") and port:
            return cls(path=text[len("unix:") :])
        bracketed = host.startswith("[") and host.endswith("]")
        host = host[1:-1] if bracketed else host
        plain = host and not set(host) & set(" /[]@" if bracketed else " /[]@:")
        if not (plain and port.isdecimal() and len(port) <= 5 and int(port) <= _HIGHEST_PORT):
            raise RubricatorError(
                f"{text!r} is not an address. "
                "Write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080, or unix:PATH."
            )
        return cls(host.lower(), int(port))

    @property
    def is_loopback(self) -> bool:
        """Whether only this machine can reach it. No name but localhost is trusted to."""
        if self.path or self.host == "localhost":
            return True
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return False

    def __str__(self) -> str:
        if self.path:
            return f"unix:{self.path}"
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

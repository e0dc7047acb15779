"""The proxy's settings."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ProxyOptions:
    listen: str = field(default="127.0.0.1:8080", metadata={"help": "Where to listen, HOST:PORT."})
    allow: tuple[str, ...] = field(
        default=(),
        metadata={"help": "A network whose clients may use the proxy, such as 10.0.0.0/8."},
    )
    passwords: Path | None = field(
        default=None, metadata={"help": "An htpasswd file. Every client must then log in."}
    )
    decrypt: bool = field(
        default=True,
        metadata={"help": "Read HTTPS pages. Otherwise only their host names are judged."},
    )
    never_decrypt: Path | None = field(
        default=None,
        metadata={"help": "A file of hosts never to decrypt, in place of STATE/never-decrypt.txt."},
    )
    upstream: str | None = field(
        default=None,
        metadata={"help": "Another proxy to go through: http://[USER:PASSWORD@]HOST:PORT."},
    )
    origin_ca: Path | None = field(
        default=None,
        metadata={"help": "A PEM file of authorities to trust for sites, beside the public ones."},
    )
    hold: float = field(
        default=1.0, metadata={"help": "Seconds to hold back a slow page while its text arrives."}
    )

    def check(self) -> None:
        pass

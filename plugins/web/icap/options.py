"""The ICAP server's settings."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class IcapOptions:
    listen: str = field(default="127.0.0.1:1344", metadata={"help": "Where to listen, HOST:PORT."})
    allow: tuple[str, ...] = field(
        default=(),
        metadata={"help": "A network whose proxies may connect, such as 10.0.0.0/24."},
    )
    hold: float = field(
        default=1.0, metadata={"help": "Seconds to hold back a slow page while its text arrives."}
    )

    def check(self) -> None:
        pass

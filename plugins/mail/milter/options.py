"""The milter's settings."""

from dataclasses import dataclass, field

from rubricator.plugins.net.address import Address, Network
from rubricator.plugins.net.peers import check_closed


@dataclass(frozen=True)
class MilterOptions:
    listen: Address = field(
        default=Address("127.0.0.1", 10027),
        metadata={"help": "Where to listen: HOST:PORT or unix:PATH."},
    )
    allow: tuple[Network, ...] = field(
        default=(), metadata={"help": "Networks whose mail servers may connect, besides loopback."}
    )
    keep: bool = field(
        default=False,
        metadata={"help": "Keep quarantined mail here, not in the mail server's hold queue."},
    )

    def check(self) -> None:
        check_closed(self.listen, self.allow)

"""The spamd server's settings."""

from dataclasses import dataclass, field

from rubricator.plugins.net.address import Address, Network
from rubricator.plugins.net.peers import check_closed


@dataclass(frozen=True)
class SpamdOptions:
    # spamc's own default is 783, which only root may bind.
    listen: Address = field(
        default=Address("127.0.0.1", 7830),
        metadata={"help": "Where to listen: HOST:PORT or unix:PATH."},
    )
    allow: tuple[Network, ...] = field(
        default=(), metadata={"help": "Networks whose clients may connect, besides loopback."}
    )
    allow_tell: bool = field(
        default=False,
        metadata={"help": "Let every client make corrections, as with `spamc -L spam`."},
    )

    def check(self) -> None:
        check_closed(self.listen, self.allow)

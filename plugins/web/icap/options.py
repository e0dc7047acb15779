"""The ICAP server's settings."""

from dataclasses import dataclass, field

from rubricator.plugins.net.address import Address, Network
from rubricator.plugins.net.peers import check_closed
from rubricator.plugins.web.gate import HOLD_HELP, HOLD_SECONDS


@dataclass(frozen=True)
class IcapOptions:
    listen: Address = field(
        default=Address("127.0.0.1", 1344), metadata={"help": "Where the ICAP server listens."}
    )
    allow: tuple[Network, ...] = field(
        default=(),
        metadata={"help": "A network whose proxies may connect, such as 10.0.0.0/24."},
    )
    hold: float = field(default=HOLD_SECONDS, metadata={"help": HOLD_HELP})

    def check(self) -> None:
        check_closed(self.listen, self.allow)

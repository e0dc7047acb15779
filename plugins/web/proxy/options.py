"""The proxy's settings."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address, Network
from rubricator.plugins.web.gate import HOLD_HELP, HOLD_SECONDS


@dataclass(frozen=True)
class ProxyOptions:
    listen: Address = field(
        default=Address("127.0.0.1", 8080), metadata={"help": "Where the proxy listens."}
    )
    allow: tuple[Network, ...] = field(
        default=(),
        metadata={"help": "A network whose clients may use the proxy, such as 10.0.0.0/8."},
    )
    passwords: Path | None = field(
        default=None,
        metadata={"help": "A file of USER:PASSWORD lines, or from htpasswd -B. All must log in."},
    )
    decrypt: bool = field(
        default=True,
        metadata={"help": "Read HTTPS pages. Otherwise only their host names are judged."},
    )
    proxy_from: tuple[Network, ...] = field(
        default=(), metadata={"help": "Load balancers that begin with a PROXY protocol header."}
    )
    upstream: str | None = field(
        default=None,
        metadata={
            "help": "Another proxy to go through: http://[USER:PASSWORD@]HOST:PORT.",
            "secret": True,
        },
    )
    origin_ca: Path | None = field(
        default=None,
        metadata={"help": "A PEM file of authorities to trust for sites, beside the public ones."},
    )
    hold: float = field(default=HOLD_SECONDS, metadata={"help": HOLD_HELP})

    def check(self) -> None:
        if self.listen.path:
            raise RubricatorError("The proxy cannot listen on a Unix socket. Give it HOST:PORT.")
        if (self.proxy_from or not self.listen.is_loopback) and not (self.allow or self.passwords):
            cause = "Behind a load balancer" if self.proxy_from else f"Listening on {self.listen}"
            raise RubricatorError(
                f"{cause}, this would be an open proxy. "
                "Name your clients' networks with --allow, or give --passwords."
            )
        self.upstream_url()

    def upstream_url(self) -> SplitResult | None:
        if not self.upstream:
            return None
        try:
            url = urlsplit(self.upstream if "://" in self.upstream else f"http://{self.upstream}")
            if url.scheme in ("http", "https") and url.hostname and url.port:
                return url
        except ValueError:
            pass
        raise RubricatorError(
            "Write --upstream as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT."
        )

"""The console's settings."""

from dataclasses import dataclass, field
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address


@dataclass(frozen=True)
class ConsoleOptions:
    listen: Address = field(
        default=Address("127.0.0.1", 8090), metadata={"help": "Where to listen, HOST:PORT."}
    )
    token_file: Path | None = field(
        default=None,
        metadata={"help": "A file with the console's token, in place of STATE/console-token."},
    )
    hosts: tuple[str, ...] = field(
        default=(),
        metadata={"help": "A host name under which browsers may reach the console."},
    )
    tls_cert: Path | None = field(
        default=None, metadata={"help": "A PEM certificate, to serve the console over HTTPS."}
    )
    tls_key: Path | None = field(
        default=None, metadata={"help": "The certificate's key, if it is in a file of its own."}
    )

    def check(self) -> None:
        if self.tls_key and not self.tls_cert:
            raise RubricatorError("The console was given a key but no certificate. Give both.")

"""The SMTP daemon's settings."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.mail.limits import MAX_MESSAGE_MEGABYTES
from rubricator.plugins.net.address import Address, Network

_EVERY_INTERFACE = ("0.0.0.0", "::")


class RelayTls(StrEnum):
    NONE = "none"
    ENCRYPT = "encrypt"
    VERIFY = "verify"


@dataclass(frozen=True)
class SmtpOptions:
    listen: Address = field(
        default=Address("127.0.0.1", 10025),
        metadata={"help": "Where to take mail: HOST:PORT or unix:PATH."},
    )
    relay: Address | None = field(
        default=None, metadata={"help": "The server to hand mail on to: HOST:PORT or unix:PATH."}
    )
    relay_lmtp: bool = field(
        default=False, metadata={"help": "The relay is a mailbox server that speaks LMTP."}
    )
    relay_tls: RelayTls = field(
        default=RelayTls.NONE,
        metadata={"help": "STARTTLS to the relay: none, encrypt (any certificate) or verify."},
    )
    maildir: Path | None = field(
        default=None,
        metadata={"help": "Deliver to this Maildir. With no relay either, it is STATE/Maildir."},
    )
    domains: tuple[str, ...] = field(
        default=(),
        metadata={"help": "Take mail for these domains only; .example.org means its subdomains."},
    )
    lmtp: bool = field(
        default=False, metadata={"help": "Speak LMTP to clients, with a reply for each recipient."}
    )
    after_queue: bool = field(
        default=False,
        metadata={"help": "Quarantine blocked mail, since a refusal would become a bounce."},
    )
    xforward_from: tuple[Network, ...] = field(
        default=(), metadata={"help": "Networks that may name the real client with XFORWARD."}
    )
    proxy_from: tuple[Network, ...] = field(
        default=(), metadata={"help": "Load balancers that begin with a PROXY protocol header."}
    )
    tls_cert: Path | None = field(
        default=None, metadata={"help": "Offer STARTTLS with this certificate chain (PEM)."}
    )
    tls_key: Path | None = field(
        default=None, metadata={"help": "The certificate's key, if it is in a file of its own."}
    )
    hostname: str = field(
        default="", metadata={"help": "Our name in greetings and headers, if not the machine's."}
    )
    max_size: int = field(
        default=MAX_MESSAGE_MEGABYTES, metadata={"help": "The largest message, in megabytes."}
    )

    def check(self) -> None:
        self._check_destination()
        self._check_exposure()
        if self.tls_key and not self.tls_cert:
            raise RubricatorError("--tls-key needs --tls-cert.")
        if not 1 <= self.max_size <= MAX_MESSAGE_MEGABYTES:
            raise RubricatorError(f"--max-size is in megabytes, 1 to {MAX_MESSAGE_MEGABYTES}.")
        if not all("!" <= letter <= "~" for letter in self.hostname):
            raise RubricatorError("--hostname must be one ASCII name, such as mx.example.org.")

    def _check_destination(self) -> None:
        if self.relay and self.maildir:
            raise RubricatorError("Give --relay or --maildir, not both.")
        if not self.relay and (self.relay_lmtp or self.relay_tls != RelayTls.NONE):
            raise RubricatorError("--relay-lmtp and --relay-tls need --relay.")
        if self.relay and self._reaches_us(self.relay):
            raise RubricatorError(
                f"--relay {self.relay} is this daemon itself. Name the next mail server."
            )

    def _reaches_us(self, relay: Address) -> bool:
        if relay.path or self.listen.path or relay.port != self.listen.port:
            return relay == self.listen
        hosts = {host.replace("localhost", "127.0.0.1") for host in (relay.host, self.listen.host)}
        return len(hosts) == 1 or (self.listen.host in _EVERY_INTERFACE and relay.is_loopback)

    def _check_exposure(self) -> None:
        """The next hop trusts us, so strangers must not be able to relay through us."""
        if self.listen.is_loopback and not self.proxy_from:
            return
        cause = "Behind a load balancer" if self.proxy_from else f"Listening on {self.listen}"
        if not self.domains:
            raise RubricatorError(
                f"{cause}, this would be an open relay. Name your own domains with --domains."
            )
        if not (self.relay or self.maildir):
            raise RubricatorError(f"{cause}, say where mail goes, with --relay or --maildir.")

    def maildir_in(self, state: Path) -> Path:
        return self.maildir or state / "Maildir"

    def destination(self, state: Path) -> str:
        """Where mail goes, in words."""
        if self.relay:
            return f"the {'LMTP' if self.relay_lmtp else 'SMTP'} server at {self.relay}"
        return f"the Maildir {self.maildir_in(state)}"

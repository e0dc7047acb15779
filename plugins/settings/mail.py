"""The settings of the SMTP daemon, the milter and the spamd server."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address
from rubricator.plugins.net.peers import check_closed
from rubricator.plugins.settings.values import (
    Endpoint,
    Listed,
    LocalPath,
    Networks,
    Options,
    Verbatim,
    Whole,
)
from rubricator.policies.fields import Switch, about, chosen

#: The largest providers stop at about 50 MB, encoding included.
MAX_MESSAGE_MEGABYTES = 64
_EVERY_INTERFACE = ("0.0.0.0", "::")


class RelayTls(StrEnum):
    NONE = "none"
    ENCRYPT = "encrypt"
    VERIFY = "verify"


class SmtpOptions(Options):
    section = "smtp"

    listen: Endpoint = about(
        "Where to take mail: HOST:PORT or unix:PATH.", Address("127.0.0.1", 10025)
    )
    relay: Endpoint | None = about("The server to hand mail on to: HOST:PORT or unix:PATH.", None)
    relay_lmtp: Switch = about("The relay is a mailbox server that speaks LMTP.", False)
    relay_tls: Annotated[RelayTls, chosen("TLS mode", RelayTls)] = about(
        "STARTTLS to the relay: none, encrypt (any certificate) or verify.", RelayTls.NONE
    )
    maildir: LocalPath | None = about(
        "Deliver to this Maildir. With no relay either, it is STATE/Maildir.", None
    )
    domains: Listed[str] = about(
        "Take mail for these domains only; .example.org means its subdomains.", ()
    )
    lmtp: Switch = about("Speak LMTP to clients, with a reply for each recipient.", False)
    after_queue: Switch = about(
        "Quarantine blocked mail, since a refusal would become a bounce.", False
    )
    xforward_from: Networks = about("Networks that may name the real client with XFORWARD.", ())
    proxy_from: Networks = about("Load balancers that begin with a PROXY protocol header.", ())
    tls_cert: LocalPath | None = about("Offer STARTTLS with this certificate chain (PEM).", None)
    tls_key: LocalPath | None = about("The certificate's key, if it is in a file of its own.", None)
    hostname: Verbatim = about("Our name in greetings and headers, if not the machine's.", "")
    max_size: Whole = about("The largest message, in megabytes.", MAX_MESSAGE_MEGABYTES)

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


class MilterOptions(Options):
    section = "milter"

    listen: Endpoint = about(
        "Where to listen: HOST:PORT or unix:PATH.", Address("127.0.0.1", 10027)
    )
    allow: Networks = about("Networks whose mail servers may connect, besides loopback.", ())
    keep: Switch = about("Keep quarantined mail here, not in the mail server's hold queue.", False)

    def check(self) -> None:
        check_closed(self.listen, self.allow)


class SpamdOptions(Options):
    section = "spamd"

    # spamc's own default is 783, which only root may bind.
    listen: Endpoint = about("Where to listen: HOST:PORT or unix:PATH.", Address("127.0.0.1", 7830))
    allow: Networks = about("Networks whose clients may connect, besides loopback.", ())
    allow_tell: Switch = about("Let every client make corrections, as with `spamc -L spam`.", False)

    def check(self) -> None:
        check_closed(self.listen, self.allow)

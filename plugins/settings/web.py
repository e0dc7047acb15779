"""The settings of the proxy, the ICAP server and the console."""

from rubricator.classifier.errors import RubricatorError
from rubricator.classifier.reading.urls import UrlParts, as_written, web_link, with_scheme
from rubricator.plugins.net.address import Address
from rubricator.plugins.net.peers import check_closed
from rubricator.plugins.settings.values import (
    Endpoint,
    Listed,
    LocalPath,
    Networks,
    Options,
    Seconds,
    Verbatim,
)
from rubricator.policies.fields import Switch, about

#: Long enough for nearly any page to show its text, short enough not to be taken for a fault.
HOLD_SECONDS = 1.0
_HOLD_HELP = "Seconds to hold back a slow page while its text arrives."


class ProxyOptions(Options):
    section = "proxy"

    listen: Endpoint = about("Where the proxy listens.", Address("127.0.0.1", 8080))
    allow: Networks = about("A network whose clients may use the proxy, such as 10.0.0.0/8.", ())
    passwords: LocalPath | None = about(
        "A file of USER:PASSWORD lines, or from htpasswd -B. All must log in.", None
    )
    decrypt: Switch = about("Read HTTPS pages. Otherwise only their host names are judged.", True)
    proxy_from: Networks = about("Load balancers that begin with a PROXY protocol header.", ())
    upstream: Verbatim | None = about(
        "Another proxy to go through: http://[USER:PASSWORD@]HOST:PORT.", None, repr=False
    )
    origin_ca: LocalPath | None = about(
        "A PEM file of authorities to trust for sites, beside the public ones.", None
    )
    hold: Seconds = about(_HOLD_HELP, HOLD_SECONDS)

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

    def upstream_url(self) -> UrlParts | None:
        if not self.upstream:
            return None
        text = with_scheme(self.upstream)
        # As written, since a parsed URL does not tell port 80 from none.
        if web_link(text) and (url := as_written(text)).port.strip(":0"):
            return url._replace(scheme=url.scheme.lower())
        raise RubricatorError(
            "Write --upstream as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT."
        )


class IcapOptions(Options):
    section = "icap"

    listen: Endpoint = about("Where the ICAP server listens.", Address("127.0.0.1", 1344))
    allow: Networks = about("A network whose proxies may connect, such as 10.0.0.0/24.", ())
    hold: Seconds = about(_HOLD_HELP, HOLD_SECONDS)

    def check(self) -> None:
        check_closed(self.listen, self.allow)


class ConsoleOptions(Options):
    section = "console"

    listen: Endpoint = about("Where to listen, HOST:PORT.", Address("127.0.0.1", 8090))
    token_file: LocalPath | None = about(
        "A file with the console's token, in place of STATE/console-token.", None
    )
    hosts: Listed[str] = about("A host name under which browsers may reach the console.", ())
    tls_cert: LocalPath | None = about("A PEM certificate, to serve the console over HTTPS.", None)
    tls_key: LocalPath | None = about("The certificate's key, if it is in a file of its own.", None)

    def check(self) -> None:
        if self.tls_key and not self.tls_cert:
            raise RubricatorError("The console was given a key but no certificate. Give both.")

"""Running the SMTP or LMTP daemon."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from rubricator.plugins.mail.delivery.hops import open_next_hop, own_name
from rubricator.plugins.mail.delivery.maildir import Maildir
from rubricator.plugins.mail.quarantine.release import route_of
from rubricator.plugins.mail.smtp.conversation import Acceptor
from rubricator.plugins.mail.smtp.session import SmtpSession
from rubricator.plugins.mail.smtp.syntax import Domains
from rubricator.plugins.mail.smtp.transaction import SmtpSetup
from rubricator.plugins.net.clients import Clients
from rubricator.plugins.net.tls import server_context
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.mail import SmtpOptions

#: RFC 5321 4.5.3.2.7.
IDLE_SECONDS = 300.0


def prepare(options: SmtpOptions, state: Path) -> None:
    Domains(options.domains)
    server_context(options.tls_cert, options.tls_key)
    if not options.relay:
        Maildir(options.maildir_in(state)).create()


def describe(options: SmtpOptions, state: Path) -> list[str]:
    lines = [f"Mail goes to {options.destination(state)}."]
    if not (options.lmtp or options.listen.path or options.proxy_from or options.relay):
        domain = (
            options.domains[0].replace("*", "").lstrip("@") if options.domains else "example.org"
        )
        lines.append(
            f"Try it: curl smtp://{options.listen} --mail-from me@example.com "
            f"--mail-rcpt you@{'mail' * domain.startswith('.')}{domain} --crlf -T message.eml"
        )
    return lines


@asynccontextmanager
async def serving(
    options: SmtpOptions, runtime: Runtime, sockets: list[socket.socket]
) -> AsyncIterator[None]:
    clients = Clients(IDLE_SECONDS)
    route, domains = route_of(options, runtime.state), Domains(options.domains)
    tls = server_context(options.tls_cert, options.tls_key)
    async with open_next_hop(options, runtime.state) as next_hop:
        setup = SmtpSetup(options, runtime, next_hop, domains, route, own_name(options), tls)
        async with clients.listening(
            sockets, partial(Acceptor, partial(SmtpSession, setup, clients))
        ):
            yield

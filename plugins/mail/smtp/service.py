"""Running the SMTP or LMTP daemon."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from rubricator.plugins.mail.delivery.hops import open_next_hop, own_name
from rubricator.plugins.mail.delivery.maildir import Maildir
from rubricator.plugins.mail.quarantine.release import route_of
from rubricator.plugins.mail.smtp.options import SmtpOptions
from rubricator.plugins.mail.smtp.session import LmtpSession, SmtpSession
from rubricator.plugins.mail.smtp.syntax import Domains
from rubricator.plugins.mail.smtp.transaction import SmtpSetup
from rubricator.plugins.net.clients import Clients
from rubricator.plugins.net.tls import server_context
from rubricator.plugins.runtime import Runtime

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
    route = route_of(options, runtime.state)
    async with open_next_hop(options, runtime.state) as next_hop:
        setup = SmtpSetup(options, runtime, next_hop, Domains(options.domains), route)
        session = LmtpSession if options.lmtp else SmtpSession
        tls = server_context(options.tls_cert, options.tls_key)
        protocol = partial(session, setup, clients, own_name(options), tls)
        async with clients.listening(sockets, protocol):
            yield

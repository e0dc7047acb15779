"""Running the SMTP or LMTP daemon."""

import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.mail.crowd import Crowd
from rubricator.plugins.mail.delivery.hops import open_next_hop, own_name
from rubricator.plugins.mail.delivery.maildir import Maildir
from rubricator.plugins.mail.smtp.options import SmtpOptions
from rubricator.plugins.mail.smtp.session import LmtpSession, SmtpSession
from rubricator.plugins.mail.smtp.syntax import Domains
from rubricator.plugins.mail.smtp.transaction import Office
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.store.release import route_of

#: RFC 5321 4.5.3.2.7.
IDLE_SECONDS = 300.0


def prepare(options: SmtpOptions, state: Path) -> None:
    Domains(options.domains)
    _server_context(options)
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
    crowd = Crowd(IDLE_SECONDS)
    route = route_of(options, runtime.state)
    async with open_next_hop(options, runtime.state) as next_hop:
        office = Office(options, runtime, next_hop, Domains(options.domains), route)
        session = LmtpSession if options.lmtp else SmtpSession
        protocol = partial(session, office, crowd, own_name(options), _server_context(options))
        async with crowd.listening(sockets, protocol):
            yield


def _server_context(options: SmtpOptions) -> ssl.SSLContext | None:
    if not options.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With an empty password, a locked key is an error and not a prompt.
        context.load_cert_chain(options.tls_cert, options.tls_key, password="")
    except OSError as error:
        raise RubricatorError(
            f"cannot use {options.tls_cert} for STARTTLS: {error.strerror}. "
            "--tls-cert and --tls-key must be readable PEM files that match, with no password."
        ) from error
    return context

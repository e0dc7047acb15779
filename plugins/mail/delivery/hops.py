"""The next hop that the settings name."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from rubricator.plugins.mail.delivery.base import NextHop
from rubricator.plugins.mail.delivery.maildir import Maildir
from rubricator.plugins.mail.delivery.relay import Relay
from rubricator.plugins.mail.replies import printable
from rubricator.plugins.settings.mail import RelayTls, SmtpOptions


def own_name(options: SmtpOptions) -> str:
    # Not getfqdn(), which asks the DNS.
    return options.hostname or printable(socket.gethostname())


@asynccontextmanager
async def open_next_hop(options: SmtpOptions, state: Path) -> AsyncIterator[NextHop]:
    if options.relay is None:
        yield Maildir(options.maildir_in(state))
        return
    tls = _client_context(options.relay_tls)
    relay = Relay(options.relay, own_name(options), lmtp=options.relay_lmtp, tls=tls)
    watching = asyncio.create_task(relay.watch())
    try:
        yield relay
    finally:
        watching.cancel()
        relay.close()


def _client_context(mode: RelayTls) -> ssl.SSLContext | None:
    if mode == RelayTls.NONE:
        return None
    context = ssl.create_default_context()
    if mode == RelayTls.ENCRYPT:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context

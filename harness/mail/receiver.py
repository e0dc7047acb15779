"""A mail server on loopback that keeps what it is given."""

import asyncio
import threading

from aiosmtpd.controller import Controller

from harness.programs import free_port


class Receiver:
    def __enter__(self):
        #: Sender, recipients and bytes of each message.
        self.received = []
        self.refused = set()
        #: While `go_on` is clear, a message waits at its final dot.
        self.go_on, self.waiting, self.hung_up = (threading.Event() for _ in range(3))
        self.go_on.set()
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self._server = Controller(
            self, "127.0.0.1", port, server_hostname="next.example", ready_timeout=60
        )
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "450 4.2.2 Mailbox full"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.waiting.set()
        try:
            while not self.go_on.is_set():
                await asyncio.sleep(0.02)
        except asyncio.CancelledError:
            self.hung_up.set()
            raise
        self.received.append((envelope.mail_from, envelope.rcpt_tos, envelope.content))
        return "250 OK"

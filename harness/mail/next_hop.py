"""An SMTP or LMTP server that records what it is sent, and misbehaves for certain recipients.

It reads line by line, and takes a bare LF for a line end, as the servers do that a smuggled
message is aimed at.
"""

import re
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass

EXTENSIONS = ("PIPELINING", "8BITMIME", "SMTPUTF8", "DSN", "XFORWARD NAME ADDR HELO")

#: By the local part of an address.
AT_MAIL = {"banned": "553 5.7.1 Sender banned", "login": "530 5.7.0 Log in first"}
AT_RCPT = {
    "unknown": "550-5.1.1 No such user\r\n550 5.1.1 Check the spelling",
    "full": "452 4.2.2 Mailbox full",
    "closing": "421 4.3.2 Going down",
    "babble": "what?",
}
AT_END = {"later": "451 4.3.0 Not now", "never": "554 5.6.0 Not ever"}


@dataclass
class Received:
    sender: str
    recipients: list[str]
    raw: bytes
    #: From XFORWARD or MAIL to DATA.
    commands: list[str]


class NextHop:
    def __init__(self, *, lmtp=False, extensions=EXTENSIONS, tls=None, path=None):
        self.lmtp, self.extensions, self.tls, self.path = lmtp, extensions, tls, path
        self.received = []
        self.connections = 0
        self.at_rcpt = dict(AT_RCPT)
        self.greeting = "220 next.example ready"
        #: A message for stall@ sets the first event and waits for the second.
        self.stalled, self.go_on = threading.Event(), threading.Event()
        self.port = 0
        self.clients = set()

    def __enter__(self):
        server = _UnixServer if self.path else _TcpServer
        self._server = server(str(self.path) if self.path else ("127.0.0.1", self.port), _Handler)
        self._server.hop = self
        self.port = self.path or self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.go_on.set()
        self._server.shutdown()
        self._server.server_close()
        self.hang_up()

    @property
    def address(self):
        return f"unix:{self.path}" if self.path else f"127.0.0.1:{self.port}"

    def hang_up(self):
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def take(self):
        """All that has arrived since the last call."""
        taken, self.received = self.received, []
        return taken

    def reply_at_rcpt(self, address):
        return self.at_rcpt.get(address.partition("@")[0], "250 2.1.5 Ok")

    def reply_at_end(self, address):
        """None hangs up."""
        name = address.partition("@")[0]
        if name == "stall":
            self.stalled.set()
            self.go_on.wait()
        return None if name == "hangup" else AT_END.get(name, "250 2.0.0 Queued as 42")

    def keep(self, message):
        self.received.append(message)


class _TcpServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 1024


class _UnixServer(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.hop = self.server.hop
        self.hop.connections += 1
        self.hop.clients.add(self.request)
        if not self.hop.path:
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reset()
        with suppress(OSError):
            reply = self.hop.greeting
            while reply:
                self.connection.sendall(reply.encode() + b"\r\n")
                if reply.endswith("TLS"):
                    self.connection = self.hop.tls.wrap_socket(self.connection, server_side=True)
                    self.rfile = self.connection.makefile("rb")
                reply = self.answer(self.rfile.readline().decode().rstrip("\r\n"))
        self.connection.close()
        self.hop.clients.discard(self.request)

    def reset(self):
        self.sender, self.recipients, self.commands = None, [], []

    def answer(self, line):
        verb = line.partition(" ")[0].upper()
        address = found[1] if (found := re.search(r"<(.*)>", line)) else ""
        self.commands.append(line)
        if verb == ("LHLO" if self.hop.lmtp else "EHLO"):
            self.reset()
            return (
                "".join(f"250-{x}\r\n" for x in ("next.example", *self.hop.extensions)) + "250 OK"
            )
        if verb == "STARTTLS" and self.hop.tls:
            return "220 Go on with TLS"
        if verb == "MAIL" and self.sender is None:
            if not (refusal := AT_MAIL.get(address.partition("@")[0])):
                self.sender = address
            return refusal or "250 2.1.0 Ok"
        if verb == "RCPT" and self.sender is not None:
            reply = self.hop.reply_at_rcpt(address)
            self.recipients += [address] * reply.startswith("250")
            return reply
        if verb == "DATA" and self.recipients:
            return self.data()
        if verb == "RSET":
            self.reset()
        if verb in ("RSET", "XFORWARD"):
            return "250 Ok"
        return None if verb in ("", "QUIT") else "503 5.5.1 Bad sequence"

    def data(self):
        self.connection.sendall(b"354 Go on\r\n")
        lines = []
        while (line := self.rfile.readline()) not in (b".\r\n", b".\n"):
            if not line:
                return None
            lines.append(line.removeprefix(b"."))
        asked = self.recipients if self.hop.lmtp else self.recipients[:1]
        replies = [self.hop.reply_at_end(address) for address in asked]
        if None in replies:
            return None
        outcomes = zip(self.recipients, replies * len(self.recipients), strict=False)
        if taken := [address for address, reply in outcomes if reply.startswith("250")]:
            self.hop.keep(Received(self.sender, taken, b"".join(lines), self.commands))
        self.reset()
        return "\r\n".join(replies)

"""An SMTP client that sends exactly what it is told to, and ways to look at what arrives."""

import re
import socket
from email import message_from_bytes, policy
from typing import NamedTuple

from harness.programs import PATIENCE

SENDER = "sender@example.com"
READER = "reader@example.org"


class Reply(NamedTuple):
    code: int
    text: str

    @property
    def reference(self):
        return re.search(r"reference (\w+)", self.text)[1]


class Client:
    def __init__(self, port, *, source="127.0.0.1", hello="EHLO client.example", first=b""):
        """`port` may be the path of a Unix socket. `first` is sent before the greeting."""
        if isinstance(port, int):
            self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE, (source, 0))
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(PATIENCE)
            self.socket.connect(str(port))
        self.file = self.socket.makefile("rb")
        self.write(first)
        self.greeting = self.reply()
        self.offers = self.command(hello).text.split("\n")[1:] if hello else []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()

    def write(self, data):
        self.socket.sendall(data)

    def reply(self):
        """Its code is 0 if the server has hung up."""
        lines = []
        try:
            while (line := self.file.readline().decode()) and line[3] == "-":
                lines.append(line[4:].rstrip())
        except ConnectionResetError:
            line = ""
        return Reply(int(line[:3] or 0), "\n".join([*lines, line[4:].rstrip()]))

    def command(self, line):
        self.write(line.encode(errors="surrogateescape") + b"\r\n")
        return self.reply()

    def envelope(self, sender=SENDER, to=(READER,)):
        """The replies to RCPT."""
        reply = self.command(f"MAIL FROM:<{sender}>")
        return [self.command(f"RCPT TO:<{each}>") if reply.code == 250 else reply for each in to]

    def data(self, raw):
        reply = self.command("DATA")
        if reply.code != 354:
            return reply
        self.write(stuffed(raw))
        return self.reply()

    def send(self, raw, sender=SENDER, to=(READER,)):
        """The reply that settles the message."""
        replies = self.envelope(sender, to)
        if any(reply.code == 250 for reply in replies):
            return self.data(raw)
        self.command("RSET")
        return replies[0]

    def start_tls(self, context):
        self.file.close()
        self.socket = context.wrap_socket(self.socket, server_hostname="localhost")
        self.file = self.socket.makefile("rb")


def send(port, raw, sender=SENDER, to=(READER,), **connection):
    with Client(port, **connection) as client:
        return client.send(raw, sender, to)


def stuffed(raw):
    return (b"\n" + raw).replace(b"\n.", b"\n..")[1:] + b".\r\n"


def headers(raw, name):
    return [str(each) for each in message_from_bytes(raw, policy=policy.default).get_all(name, [])]

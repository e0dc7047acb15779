"""A web server that sends exactly the bytes it is told to, and nginx in front of it for HTTP/2."""

import itertools
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import parse_headers

from cryptography.hazmat.primitives import serialization
from cryptography.x509 import DNSName, IPAddress
from mitmproxy import certs

from harness.programs import PATIENCE, free_port, require, running
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from rubricator.plugins.net.peers import parse_address

HTML = "text/html; charset=utf-8"
LAST = b"0\r\n\r\n"
CLOSE = object()


def head(content_type=HTML, length=None, status="200 OK", **fields):
    """Chunked, unless it has a length."""
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    fields |= {"Content-Type": content_type} if content_type else {}
    fields |= {"Transfer-Encoding": "chunked"} if length is None else {"Content-Length": length}
    lines = [f"HTTP/1.1 {status}", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def whole(body, content_type=HTML, **fields):
    return head(content_type, len(body), **fields) + body


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


@dataclass
class Script:
    """Steps: bytes to send, an event to wait for, CLOSE, or a function of the connection."""

    url: str
    path: str
    steps: tuple
    requests: list = field(default_factory=list)
    sent: int = 0
    finished: threading.Event = field(default_factory=threading.Event)

    def play(self, handler):
        for step in self.steps:
            if step is CLOSE:
                raise ConnectionAbortedError
            if isinstance(step, threading.Event):
                step.wait(PATIENCE)
            elif callable(step):
                step(handler)
            else:
                handler.connection.sendall(step)
                self.sent += len(step)


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        with suppress(OSError):
            while line := self.rfile.readline():
                self.headers = parse_headers(self.rfile)
                name = line.split()[1].decode().split("/")[1].split("?")[0]
                script = self.server.scripts.get(name) or Script("", "", (self.server.elsewhere,))
                script.requests.append(self.headers)
                try:
                    script.play(self)
                finally:
                    script.finished.set()

    def body(self):
        """The request's body, in pieces."""
        if "Transfer-Encoding" in self.headers:
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size + 2)[:-2]
            self.trailers = parse_headers(self.rfile)
        left = int(self.headers.get("Content-Length", 0))
        while left and (piece := self.rfile.read(min(left, 1 << 16))):
            left -= len(piece)
            yield piece


class Origin(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024
    elsewhere = whole(b"", status="404 Not Found")

    def __init__(self, identity=None, host="127.0.0.1", port=0):
        super().__init__((host, port), _Handler)
        self.port = self.server_address[1]
        self.base = f"{'https' if identity else 'http'}://{host}:{self.port}"
        self.scripts, self.connections, self._numbers = {}, 0, itertools.count()
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(identity)
            self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.socket.close()

    def script(self, *steps):
        # Each is a tenant, so that no script is judged by the pages of earlier ones.
        name = f"~{next(self._numbers)}"
        self.scripts[name] = Script(f"{self.base}/{name}", f"/{name}", steps)
        return self.scripts[name]


class SampleSite(Origin):
    """A casino at /1, and a recipe elsewhere. Nothing should ask for /trap."""

    elsewhere = whole(RECIPE_PAGE)

    def __init__(self):
        super().__init__()
        for name, page in ("1", CASINO_PAGE), ("trap", RECIPE_PAGE):
            self.scripts[name] = Script(self.url(f"/{name}"), f"/{name}", (whole(page),))

    def url(self, path):
        return self.base + path


def make_identity(folder):
    """Writes ca.pem, and site.pem with the key and certificate of this machine's names."""
    key, ca = certs.create_ca("Test", "Test authority", 2048)
    names = [DNSName("localhost"), DNSName("site.test"), IPAddress(parse_address("127.0.0.1"))]
    site = certs.dummy_cert(key, ca, "localhost", names)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "ca.pem").write_bytes(ca.public_bytes(pem))
    (folder / "site.pem").write_bytes(private + site.to_pem())
    return folder


@contextmanager
def nginx(folder, server):
    """`server` is the inside of a server block, with PORT where the port goes. Yields the port."""
    port = free_port()
    paths = (f"{name}_temp_path {name};" for name in ("client_body", "proxy"))
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events { worker_connections 4096; }\n"
        f"http {{ access_log off; keepalive_requests 1000000; {' '.join(paths)}\n"
        "fastcgi_temp_path proxy; uwsgi_temp_path proxy; scgi_temp_path proxy;\n"
        f"server {{ {server.replace('PORT', str(port))} }} }}\n"
    )
    with running([require("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"], port):
        yield port


@contextmanager
def http2_in_front(origin, identity, folder):
    """Yields the base URL at which `origin` is served over HTTP/2."""
    server = (
        f"listen 127.0.0.1:PORT ssl http2; client_max_body_size 0;"
        f"ssl_certificate {identity}; ssl_certificate_key {identity};"
        f"location / {{ proxy_pass {origin.base}; proxy_http_version 1.1; proxy_buffering off;"
        f"proxy_request_buffering off; proxy_set_header Connection ''; }}"
    )
    with nginx(folder, server) as port:
        yield f"https://127.0.0.1:{port}"


def connect(port, host="127.0.0.1", source=None):
    return socket.create_connection((host, port), PATIENCE, source and (source, 0))

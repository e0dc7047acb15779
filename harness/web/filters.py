"""The three ways to put the filter in a browser's path, each run as its user would run it."""

import ssl
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpcore
import httpx
import psutil

from harness.command import Daemon, run
from harness.programs import PATIENCE, free_port, require, running, wait_for_port, wait_until
from harness.web.origin import connect
from rubricator.plugins.store import Store

SNIPPET = Path(__file__).parents[2] / "deploy/squid/rubricator.conf"
BUMP_SNIPPET = SNIPPET.with_name("rubricator-bump.conf")
MITMDUMP = Path(sys.executable).with_name("mitmdump")


class _From(httpcore.SyncBackend):
    def __init__(self, source):
        self.source = source

    def connect_tcp(self, host, port, **options):
        return super().connect_tcp(host, port, **options | {"local_address": self.source})


@dataclass
class Filter:
    port: int
    pid: int
    state: Path
    ca: Path | None = None
    #: All that it has printed.
    output: object = str

    def client(self, *, login="", source=None, trust=None, http2=False):
        context = ssl.create_default_context(cafile=trust or self.ca)
        if hasattr(self, "squid_pid"):  # Its certificates have no authority key identifier.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if http2:  # Browsers prefer it, whereas httpx would name it last.
            context.set_alpn_protocols(["h2", "http/1.1"])
            context.set_alpn_protocols = lambda _: None
        address = f"http://{login and login + '@'}127.0.0.1:{self.port}"
        transport = httpx.HTTPTransport(proxy=address, verify=context, http2=http2)
        # httpx ignores `local_address` when it has a proxy.
        transport._pool._network_backend = _From(source)
        return httpx.Client(transport=transport, timeout=PATIENCE, trust_env=False)

    def get(self, url, headers=None, **options):
        with self.client(**options) as client:
            return client.get(url, headers=headers)

    def tunnel(self, authority, fields=""):
        """A socket, and the status of the answer to CONNECT."""
        client = connect(self.port)
        client.sendall(
            f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{fields}\r\n".encode()
        )
        return client, int(read_until(client, b"\r\n\r\n").split()[1])

    def megabytes(self):
        processes = [psutil.Process(self.pid), *psutil.Process(self.pid).children()]
        return sum(each.memory_info().rss for each in processes) / 1e6

    def logged(self, condition):
        """The rows of the log that meet a condition, once there is one."""
        with Store.open(self.state) as store:
            return wait_until(lambda: list(filter(condition, store.log.recent(1000))), "a row")

    def reviews(self):
        with Store.open(self.state) as store:
            return {review.reference: review for review in store.reviews.newest(100)}


def read_until(client, end):
    data = b""
    while not data.endswith(end) and (byte := client.recv(1)):
        data += byte
    return data


@contextmanager
def proxy(state, *flags, listen="127.0.0.1:0"):
    with Daemon("proxy", "--listen", listen, "--state", state, *flags) as daemon:
        ca = state / "ca/mitmproxy-ca-cert.pem"
        yield Filter(daemon.port("proxy"), daemon.pid, state, ca, lambda: daemon.output)


@contextmanager
def mitmdump(folder, *flags, host="127.0.0.1"):
    """mitmdump, and whatever addon the flags name."""
    port, log = free_port(), folder / "output"
    command = [MITMDUMP, "--listen-host", host, "-p", port, "--set", f"confdir={folder}", *flags]
    with log.open("wb") as file, running(command, port, stdout=file, stderr=file) as process:
        yield Filter(
            port, process.pid, folder / "state", folder / "mitmproxy-ca-cert.pem", log.read_text
        )


def hosted(folder, *settings, host="127.0.0.1"):
    flags = [f"--set={each}" for each in (f"rubricator_state={folder / 'state'}", *settings)]
    return mitmdump(folder, "-s", run("addon").stdout.strip(), *flags, host=host)


@contextmanager
def squid(configuration, files=None):
    """Yields its port and process. As root it becomes another user, so its folder is public.

    `files` are those that the configuration expects in /etc/squid, by name.
    """
    program, port = require("squid"), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for file, text in (files or {}).items():
            (folder / file).write_text(text)
            configuration = configuration.replace(f"/etc/squid/{file}", str(folder / file))
        (folder / "squid.conf").write_text(
            f"http_port 127.0.0.1:{port}\npid_filename none\n"
            f"cache_log {folder}/cache.log\naccess_log none\nnetdb_filename none\n"
            "pinger_enable off\nshutdown_lifetime 0 seconds\ndns_nameservers 127.0.0.1\n"
            f"visible_hostname squid.test\n{configuration}http_access allow all\n"
        )
        command = [program, "-N", "-n", f"test{port}", "-f", folder / "squid.conf"]
        with running(command, port) as process:
            yield port, process


@contextmanager
def icap_and_squid(state, *flags, configuration="", first="", files=None):
    """Yields the filter as Squid's clients see it."""
    with Daemon("icap", "--listen", "127.0.0.1:0", "--state", state, *flags) as daemon:
        snippet = SNIPPET.read_text().replace("1344", str(daemon.port("icap")))
        with squid(first + snippet + configuration, files) as (port, process):
            found = Filter(port, daemon.pid, state, None, lambda: daemon.output)
            found.icap_port, found.squid_pid = daemon.port("icap"), process.pid
            yield found


@contextmanager
def bumping_squid(folder, *flags, trust, never_decrypt):
    """Yields the filter on Squid's decrypting port. `plain_port` is its other one."""
    port, authority = free_port(), make_authority(folder)
    files = {
        "rubricator-ca.pem": authority.read_text(),
        "rubricator-never-decrypt.txt": "\n".join([*never_decrypt, ""]),
        "trusted.pem": trust.read_text(),
        "hosts": "127.0.0.1 localhost site.test\n",
    }
    first = BUMP_SNIPPET.read_text().replace("http_port 3129", f"http_port 127.0.0.1:{port}")
    options = (
        "tls_outgoing_options cafile=/etc/squid/trusted.pem\n"
        "hosts_file /etc/squid/hosts\nsslcrtd_children 1\n"
    )
    with icap_and_squid(folder, *flags, configuration=options, first=first, files=files) as found:
        wait_for_port(port)
        found.plain_port, found.port, found.ca = found.port, port, authority
        yield found


def make_authority(state):
    """The file with the key and the certificate that `rubricator ca` makes."""
    run("ca", "--state", state)
    return state / "ca/mitmproxy-ca.pem"

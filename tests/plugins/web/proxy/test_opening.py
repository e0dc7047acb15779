"""The first bytes in a tunnel, from either side."""

import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from harness.programs import PATIENCE, free_port
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web import filters
from harness.web.filters import read_until
from harness.web.origin import connect, whole

REQUEST = b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n"


@contextmanager
def both_ends(proxy, host="127.0.0.1"):
    """The client's socket, and a function that waits for the server's."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(PATIENCE)
        accepted = pool.submit(lambda: listener.accept()[0])
        client, _ = proxy.tunnel(f"{host}:{listener.getsockname()[1]}")
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with client:
            yield client, accepted.result
        accepted.result().close()


def rest(client):
    data = b""
    with suppress(ConnectionError):
        while piece := client.recv(1 << 16):
            data += piece
    return data


def serve(server, page):
    read_until(server, b"\r\n\r\n")
    server.sendall(whole(page))


@pytest.mark.parametrize(
    "pieces",
    [
        [b"\r\n" + REQUEST],
        [b"\n\r\n\r\n", b" " + REQUEST],
        [b"G", b"ET", b" ", REQUEST[4:]],
        [REQUEST.replace(b" ", b"\t", 2)],
        [REQUEST.replace(b"GET", b"M-SEARCH")],
        [REQUEST.replace(b"/", b"/" + b"a" * 3000, 1)],
    ],
    ids=range(6),
)
def test_a_request_is_read_however_it_begins(proxy, pieces):
    with both_ends(proxy) as (client, server):
        for piece in pieces:
            client.sendall(piece)
            time.sleep(0.02)  # Or else they would travel as one.
        serve(server(), CASINO_PAGE)

        assert rest(client).startswith(b"HTTP/1.1 403")


def test_blank_lines_between_requests_are_passed_over(proxy, origin):
    request = f"\r\n\r\nGET {origin.script(whole(b'ok')).url} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
    with connect(proxy.port) as client:
        for _ in range(2):
            client.sendall(request.encode())
            assert read_until(client, b"\r\n\r\nok").startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("answer", [whole(CASINO_PAGE), b"\x16\x03\x03\0\x7a\x02"], ids=range(2))
def test_a_web_server_is_not_heard_in_a_tunnel_that_is_not_read(proxy, answer):
    with both_ends(proxy) as (client, server):
        client.sendall(b"\0" + REQUEST)
        read_until(server(), b"\r\n\r\n")
        server().sendall(answer)

        assert rest(client) == b""


def test_a_server_may_speak_first_and_start_tls_later(proxy):
    with both_ends(proxy) as (client, server):
        for speaker, hearer, words in [
            (server(), client, b"220 ready\r\n"),
            (client, server(), b"EHLO client.test\r\n"),
            (server(), client, b"250 STARTTLS\r\n"),
            (client, server(), b"\x16\x03\x01 hello\r\n"),
            (server(), client, b"\x16\x03\x03 hello\r\n"),
        ]:
            speaker.sendall(words)
            assert read_until(hearer, b"\r\n") == words


def test_a_server_may_speak_first_inside_tls(proxy, identity):
    theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    theirs.load_cert_chain(identity / "site.pem")
    ours = ssl.create_default_context(cafile=proxy.ca)
    with both_ends(proxy) as (client, server), ThreadPoolExecutor(1) as pool:
        accepted = pool.submit(lambda: theirs.wrap_socket(server(), server_side=True))
        with ours.wrap_socket(client, server_hostname="127.0.0.1") as secure:
            imap = accepted.result()
            imap.sendall(b"* OK\r\n")
            assert read_until(secure, b"\r\n") == b"* OK\r\n"
            secure.sendall(b"abc LOGIN ann secret\r\n")
            with imap:
                assert read_until(imap, b"\r\n") == b"abc LOGIN ann secret\r\n"


def test_a_greeting_is_no_way_round_reading(proxy):
    with both_ends(proxy) as (client, server):
        server().sendall(b"220 ready\r\n")
        read_until(client, b"\r\n")
        client.sendall(REQUEST)
        serve(server(), CASINO_PAGE)

        assert rest(client).startswith(b"HTTP/1.1 403")


def test_a_page_sent_unasked_is_not_passed_on(proxy):
    with both_ends(proxy) as (client, server):
        server().sendall(whole(CASINO_PAGE))

        assert rest(client) == b""


@pytest.mark.parametrize(
    ("host", "page"), [("127.0.0.1", b"is blocked"), ("localhost", b"roulette")]
)
def test_a_browser_that_is_slow_to_speak_is_served_as_ever(proxy, identity, host, page):
    theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    theirs.load_cert_chain(identity / "site.pem")
    ours = ssl.create_default_context(
        cafile=identity / "ca.pem" if host == "localhost" else proxy.ca
    )

    def site(server):
        with theirs.wrap_socket(server, server_side=True) as secure:
            serve(secure, CASINO_PAGE)

    with both_ends(proxy, host) as (client, server), ThreadPoolExecutor(1) as pool:
        pool.submit(site, server())
        with ours.wrap_socket(client, server_hostname=host) as secure:
            secure.sendall(REQUEST)

            assert page in rest(secure)


def test_a_silent_client_is_cut_if_its_server_is_blocked_or_down(embedded):
    with socket.create_server(("127.0.0.3", 0)) as listener:
        blocked, _ = embedded.tunnel(f"127.0.0.3:{listener.getsockname()[1]}")
        down, _ = embedded.tunnel(f"127.0.0.1:{free_port()}")
        with blocked, down:
            assert rest(blocked) == rest(down) == b""

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert embedded.logged(lambda entry: entry.host == "127.0.0.3" and not entry.url)


def test_a_server_may_speak_first_behind_an_upstream_proxy(embedded, tmp_path):
    with filters.proxy(tmp_path, "--upstream", f"http://127.0.0.1:{embedded.port}") as first:
        with both_ends(first) as (client, server):
            server().sendall(b"220 ready\r\n")
            assert read_until(client, b"\r\n") == b"220 ready\r\n"
            client.sendall(b"QUIT\r\n")
            assert read_until(server(), b"\r\n") == b"QUIT\r\n"
        with both_ends(first) as (client, server):
            server()
            client.sendall(REQUEST)
            serve(server(), RECIPE_PAGE)
            assert rest(client).endswith(RECIPE_PAGE)


def test_a_padded_request_is_read_in_socks_mode_too(web_policy, origin, tmp_path):
    path = origin.script(whole(CASINO_PAGE)).path
    with (
        filters.hosted(tmp_path, f"rubricator_policy={web_policy}", "mode=socks5") as socks,
        connect(socks.port) as client,
    ):
        client.sendall(b"\5\1\0")
        client.recv(2)
        client.sendall(b"\5\1\0\1\x7f\0\0\1" + origin.port.to_bytes(2))
        client.recv(10)
        client.sendall(b"\r\n" + REQUEST.replace(b"/", path.encode(), 1))

        assert rest(client).startswith(b"HTTP/1.1 403")

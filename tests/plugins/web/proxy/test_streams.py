"""HTTP/2, WebSockets and misbehaving peers: flat memory, and nobody held up by anyone else."""

import hashlib
import socket
import ssl
import threading
import time
from contextlib import ExitStack, suppress

import h2.connection
import h2.events
import httpx
import pytest

from harness.programs import PATIENCE, wait_until
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web.filters import read_until
from harness.web.origin import LAST, chunk, connect, head, whole
from rubricator.plugins.web.headers import MAX_HEAD

MEGABYTE = bytes(range(256)) * 4096


def request(url, fields=""):
    return f"GET {url} HTTP/1.1\r\nHost: 127.0.0.1\r\n{fields}\r\n".encode()


def once_still(progress):
    """The value of a growing count, once it has stopped."""
    last = None
    while not last or progress() != last:
        last = progress()
        time.sleep(0.3)
    return last


class Http2:
    """A client that grants credit only when told to."""

    def __init__(self, front, base):
        self.authority = base.removeprefix("https://")
        context = ssl.create_default_context(cafile=front.ca)
        context.set_alpn_protocols(["h2"])
        self.socket = context.wrap_socket(
            front.tunnel(self.authority)[0], server_hostname="127.0.0.1"
        )
        self.h2 = h2.connection.H2Connection()
        self.h2.initiate_connection()
        self.h2.increment_flow_control_window(1 << 30)

    def get(self, path):
        stream = self.h2.get_next_available_stream_id()
        fields = {":method": "GET", ":scheme": "https", ":authority": self.authority, ":path": path}
        self.h2.send_headers(stream, list(fields.items()), end_stream=True)
        self.socket.sendall(self.h2.data_to_send())
        return stream

    def read(self, stream):
        """What arrives of a stream from now on."""
        self.h2.increment_flow_control_window(1 << 30, stream)
        pieces = []
        while True:
            self.socket.sendall(self.h2.data_to_send())
            data = self.socket.recv(1 << 20)
            assert data
            for event in self.h2.receive_data(data):
                if isinstance(event, h2.events.DataReceived) and event.stream_id == stream:
                    pieces.append(event.data)
                elif isinstance(event, h2.events.StreamEnded) and event.stream_id == stream:
                    return b"".join(pieces)


def test_http2_pages_are_blocked_and_allowed_side_by_side(proxy, origin, http2_base):
    endless = origin.script(head(), *[chunk(CASINO_PAGE * 100)] * 100_000)
    with proxy.client(http2=True) as client:
        for script, status in [(endless, 403), (origin.script(whole(CASINO_PAGE)), 403)] * 2:
            assert client.get(http2_base + script.path).status_code == status
            recipe = client.get(http2_base + origin.script(whole(RECIPE_PAGE)).path)
            assert (recipe.http_version, recipe.content) == ("HTTP/2", RECIPE_PAGE)


def test_an_http2_connection_outlasts_a_thousand_requests_beside_a_long_one(
    embedded, origin, http2_base
):
    go_on = threading.Event()
    lasting = origin.script(head("video/mp4") + chunk(b"one"), go_on, chunk(b"two") + LAST)
    image = origin.script(whole(b"PNG", "image/png"))
    client = Http2(embedded, http2_base)
    with client.socket:
        first = client.get(lasting.path)
        assert all(client.read(client.get(image.path)) == b"PNG" for _ in range(1100))
        go_on.set()

        assert client.read(first) == b"two"


def test_a_released_http2_page_is_reset_when_it_turns_out_blocked(embedded, origin, http2_base):
    go_on = threading.Event()
    script = origin.script(head() + chunk(b"<html>"), go_on, chunk(CASINO_PAGE) + LAST)

    with (
        embedded.client(http2=True) as client,
        client.stream("GET", http2_base + script.path) as got,
    ):
        go_on.set()
        with pytest.raises(httpx.RemoteProtocolError, match="StreamReset"):
            got.read()


def test_a_paused_http2_download_is_bounded_and_holds_up_no_other(proxy, origin, http2_base):
    video = origin.script(head("video/mp4", 48 << 20), *[MEGABYTE] * 48)
    client = Http2(proxy, http2_base)
    with client.socket:
        paused = client.get(video.path)
        assert once_still(lambda: video.sent) < 32 << 20

        assert client.read(client.get(origin.script(whole(RECIPE_PAGE)).path)) == RECIPE_PAGE
        rest = client.read(paused)

    assert len(rest) >= (48 << 20) - 65535 and (MEGABYTE * 48).endswith(rest)


@pytest.mark.parametrize("version", ["HTTP/1.1", "HTTP/2"])
def test_an_upload_that_the_origin_does_not_read_waits_at_the_client(
    embedded, origin, http2_base, version
):
    go_on, digest, sent, answers = threading.Event(), hashlib.sha256(), [], []
    script = origin.script(go_on, lambda h: [*map(digest.update, h.body())], whole(b"ok"))

    def upload():
        with embedded.client(http2=True) as client:
            pieces = (sent.append(1) or MEGABYTE for _ in range(64))
            url = http2_base + script.path if version == "HTTP/2" else script.url
            answers.append(client.post(url, content=pieces))

    uploading = threading.Thread(target=upload)
    uploading.start()
    stalled_at = once_still(lambda: len(sent))
    go_on.set()
    uploading.join(PATIENCE)

    assert stalled_at < 48
    assert (answers[0].http_version, answers[0].content) == (version, b"ok")
    assert digest.digest() == hashlib.sha256(MEGABYTE * 64).digest()


def test_a_client_that_does_not_read_holds_back_its_origin_and_no_one_else(embedded, origin):
    script = origin.script(head("video/mp4", 1 << 30), *[MEGABYTE] * 1024)
    with connect(embedded.port) as client:
        client.sendall(request(script.url))

        assert once_still(lambda: script.sent) < 32 << 20
        assert embedded.get(origin.script(whole(RECIPE_PAGE)).url).content == RECIPE_PAGE
    assert script.finished.wait(PATIENCE)


def test_one_huge_websocket_message_is_echoed_in_flat_memory(proxy, origin):
    def echo(handler):
        while data := handler.rfile.read1(1 << 16):
            handler.connection.sendall(data)

    upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    script = origin.script(f"HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\n".encode(), echo)
    frame = b"\x82\xff" + (80 << 20).to_bytes(8) + bytes(4)
    with connect(proxy.port) as client:
        client.sendall(request(script.url, upgrade))
        assert b" 101 " in read_until(client, b"\r\n\r\n")
        before = proxy.megabytes()
        pieces = [frame, *[MEGABYTE] * 80]
        threading.Thread(target=lambda: [*map(client.sendall, pieces)]).start()
        with client.makefile("rb") as echoed:
            assert all(echoed.read(len(piece)) == piece for piece in pieces)

        assert proxy.megabytes() - before < 40


def test_trailers_pass_in_both_directions_but_for_forged_ones(proxy, origin):
    seen = []
    trailers = b"0\r\nServer-Timing: a\r\nX-Rubricator-Action: allow\r\n\r\n"
    script = origin.script(
        lambda handler: seen.extend([*handler.body(), handler.trailers["Digest"]]),
        head() + chunk(RECIPE_PAGE) + trailers,
    )
    with connect(proxy.port) as client:
        upload = request(script.url, "Transfer-Encoding: chunked\r\n").replace(b"GET", b"PUT")
        client.sendall(upload + chunk(b"up") + b"0\r\nDigest: b\r\n\r\n")
        read_until(client, b"\r\n0\r\n")

        assert read_until(client, b"\r\n\r\n") == b"Server-Timing: a\r\n\r\n"
    assert seen == [b"up", "b"]


def test_pipelined_requests_get_their_own_answers(embedded, origin):
    pages = [CASINO_PAGE, RECIPE_PAGE, CASINO_PAGE * 400, RECIPE_PAGE * 400, RECIPE_PAGE]
    with connect(embedded.port) as client, client.makefile("rb") as answers:
        client.sendall(b"".join(request(origin.script(whole(page)).url) for page in pages))
        for page in pages:
            lines = list(iter(answers.readline, b"\r\n"))
            [length] = [int(line[15:]) for line in lines if line.startswith(b"Content-Length")]
            body = answers.read(length)

            assert b" 403 " in lines[0] if b"roulette" in page else body == page


def test_an_endless_request_head_ends_its_connection(embedded):
    with connect(embedded.port) as client, suppress(ConnectionError):
        client.sendall(b"GET http://blocked.test/ HTTP/1.1\r\nCookie: " + b"x" * 2 * MAX_HEAD)

        assert client.recv(1) == b""


def test_an_endless_response_head_gets_a_502(embedded, origin):
    script = origin.script(b"HTTP/1.1 200 OK\r\nCookie: ", *[b"x" * MAX_HEAD] * 10_000)

    assert embedded.get(script.url).status_code == 502


def test_an_endless_upload_to_a_blocked_site_is_ended(embedded):
    with connect(embedded.port) as client, pytest.raises(ConnectionError):
        client.sendall(b"PUT http://blocked.test/ HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n")
        for _ in range(200):
            client.sendall(MEGABYTE)


def test_a_client_that_vanishes_frees_its_origin_and_leaves_a_row(embedded, origin):
    closed = threading.Event()
    script = origin.script(head() + chunk(b"<html>"), lambda h: h.rfile.read() or closed.set())
    with connect(embedded.port) as client:
        client.sendall(request(script.url))
        read_until(client, b"<html>")
        client.shutdown(socket.SHUT_RDWR)

    wait_until(closed.is_set)
    assert len(embedded.logged(lambda entry: entry.url == script.url)) == 1


def test_hundreds_of_idle_and_slow_clients_keep_no_one_out(embedded, origin):
    before = embedded.megabytes()
    with ExitStack() as stack:
        for number in range(600):
            stack.enter_context(connect(embedded.port)).sendall(b"GET http://" * (number % 2))

        assert embedded.get(origin.script(whole(RECIPE_PAGE)).url).content == RECIPE_PAGE
        assert embedded.megabytes() - before < 50

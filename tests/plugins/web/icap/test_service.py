"""RFC 3507 on the wire, in ways that Squid does not use it. Squid is in test_front_ends.py."""

from contextlib import contextmanager
from email.utils import formatdate

import pytest

from harness.command import Daemon, run
from harness.programs import PATIENCE
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web.filters import read_until
from harness.web.origin import LAST, chunk, connect, whole
from rubricator.plugins.web.icap.messages import Chunks, Head

GET = b"GET /page HTTP/1.1\r\nHost: example.org\r\n\r\n"
OPTIONS = b"OPTIONS icap://filter/response ICAP/1.0\r\nHost: filter\r\n\r\n"


def respmod(content_type=b"text/html", fields=b""):
    response = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\n\r\n" % content_type
    layout = b"req-hdr=0, res-hdr=%d, res-body=%d" % (len(GET), len(GET + response))
    start = b"RESPMOD icap://filter/response?a=b ICAP/1.0\r\n%sEncapsulated: %s\r\n\r\n"
    return start % (fields, layout) + GET + response


@contextmanager
def session(squid):
    """Yields a function that sends bytes and returns the answer's status, HTTP head and body."""

    def exchange(data):
        client.sendall(data)
        exchange.head = icap = Head.parse(read_until(client, b"\r\n\r\n"))
        layout, http, body, chunks = icap.get("encapsulated", ""), b"", b"", Chunks()
        if "hdr" in layout:
            http = read_until(client, b"\r\n\r\n")
            assert layout.endswith(f"body={len(http)}")
        buffer = bytearray()
        while "hdr" in layout and "null-body" not in layout and not chunks.ended:
            buffer += read_until(client, b"\r\n")
            body += chunks.take(buffer)
        return int(icap.parts[1]), http, body

    with connect(squid.icap_port) as client:
        yield exchange


def test_options_offer_previews_and_204(squid):
    with session(squid) as exchange:
        assert exchange(OPTIONS)[0] == 200

    offered = [exchange.head.get(name, "") for name in ("methods", "allow", "preview")]
    assert offered == ["RESPMOD", "204", "0"]
    assert len(exchange.head.get("istag", "")) in range(3, 35)


@pytest.mark.parametrize("content_type", [b"text/html", b"image/png"])
def test_204_is_sent_only_to_a_client_that_allows_it(squid, content_type):
    body = chunk(RECIPE_PAGE[:99]) + chunk(RECIPE_PAGE[99:]) + LAST
    with session(squid) as exchange:
        assert exchange(respmod(content_type, b"Allow: 204\r\n") + body)[0] == 204
        assert exchange(respmod(content_type) + body)[::2] == (200, RECIPE_PAGE)
        assert exchange(OPTIONS)[0] == 200


def test_a_preview_ends_the_exchange_when_it_can_and_is_continued_otherwise(squid):
    preview = b"Preview: 4096\r\n"
    with session(squid) as exchange:
        assert exchange(respmod(b"image/png", preview) + chunk(b"PNG") + LAST)[0] == 204
        assert exchange(respmod(fields=preview) + chunk(RECIPE_PAGE) + b"0; ieof\r\n\r\n")[0] == 204
        assert (
            b" 403 "
            in exchange(respmod(fields=preview) + chunk(CASINO_PAGE) + b"0; ieof\r\n\r\n")[1]
        )
        assert exchange(respmod(fields=preview) + chunk(RECIPE_PAGE[:99]) + LAST)[0] == 100
        assert exchange(chunk(RECIPE_PAGE[99:]) + LAST)[::2] == (200, RECIPE_PAGE)


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (OPTIONS.replace(b"1.0", b"2.0"), 505),
        (OPTIONS.replace(b"OPTIONS", b"LOG"), 501),
        (OPTIONS.replace(b"/response", b"/other"), 404),
        (OPTIONS.replace(b"OPTIONS", b"REQMOD"), 405),
        (OPTIONS.replace(b"OPTIONS", b"RESPMOD"), 400),
        (OPTIONS.replace(b"Host:", b"Host"), 400),
        (OPTIONS[:-2] + b"x" * 200_000, 400),
        (respmod().replace(b"req-hdr=0", b"req-hdr=999"), 400),
        (respmod().replace(b"res-body=", b"res-body=9999"), 400),
        (respmod() + b"-5\r\n", 400),
        (respmod() + b"1\r\ntoo long\r\n", 400),
    ],
    ids=range(12),
)
def test_a_bad_request_gets_its_status_and_the_connection_ends(squid, request_, status):
    with session(squid) as exchange:
        assert exchange(request_)[0] == status

    assert exchange.head.get("connection", "") == "close"


def test_a_proxy_that_stops_at_a_full_buffer_as_squid_does_is_answered_and_watched(tmp_path):
    flags = ("--listen", "127.0.0.1:0", "--state", tmp_path, "--hold", 10 * PATIENCE)
    with Daemon("icap", *flags) as daemon, connect(daemon.port("icap")) as client:
        client.sendall(respmod() + chunk(b"<html>".ljust(65535)))
        assert b"HTTP/1.1 200 OK" in read_until(client, b"<html>")

        client.sendall(chunk(CASINO_PAGE) + LAST)

        assert client.makefile("rb").read().strip() == b""


def test_the_user_that_the_proxy_names_is_under_their_rules(squid):
    with session(squid) as exchange:
        request = respmod(fields=b"X-Client-Username: pupil\r\n") + chunk(RECIPE_PAGE) + LAST

        assert b"no cooking in class" in exchange(request)[2]


def test_squid_tunnels_https_unless_the_host_is_blocked(squid, tls_origin, identity):
    url = tls_origin.script(whole(RECIPE_PAGE)).url
    tunnel, status = squid.tunnel("blocked.test:443")
    tunnel.close()

    assert status == 403
    assert squid.get(url, trust=identity / "ca.pem").content == RECIPE_PAGE


def test_squid_still_caches_what_is_not_a_page(squid, origin):
    script = origin.script(
        whole(b"PNG", "image/png", Cache_Control="max-age=600", Date=formatdate(usegmt=True))
    )

    assert [squid.get(script.url).content for _ in range(2)] == [b"PNG"] * 2
    assert len(script.requests) == 1


def test_squid_is_no_way_into_the_icap_port(squid):
    assert squid.get(f"http://127.0.0.1:{squid.icap_port}/").status_code == 403


def test_it_refuses_to_listen_for_anyone(tmp_path):
    done = run("icap", "--listen", "0.0.0.0:0", "--state", tmp_path)

    assert done.returncode == 1 and "--allow" in done.stderr

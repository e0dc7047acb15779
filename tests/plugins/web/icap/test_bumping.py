"""Squid with `ssl_bump`, set up by the two shipped files."""

import ssl
from contextlib import suppress
from dataclasses import replace

import httpx
import pytest

from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web.origin import whole

GUEST = "127.0.0.10"


def named(script):
    return script.url.replace("127.0.0.1", "site.test")


def test_https_pages_are_read(bumping, tls_origin):
    casino, recipe = (named(tls_origin.script(whole(page))) for page in (CASINO_PAGE, RECIPE_PAGE))

    assert "classified as gambling" in bumping.get(casino).text
    assert bumping.get(recipe).content == RECIPE_PAGE


def test_a_blocked_host_gets_the_block_page(bumping):
    response = bumping.get("https://blocked.test/")

    assert (response.status_code, "blocked site" in response.text) == (403, True)


def test_an_allowed_url_opens_where_all_else_is_blocked_and_never_contacted(bumping, tls_origin):
    url, before = named(tls_origin.script(whole(RECIPE_PAGE))), tls_origin.connections

    assert "guests stay in" in bumping.get(url, source=GUEST).text
    assert tls_origin.connections == before
    assert bumping.get(f"{url}/open", source=GUEST).content == RECIPE_PAGE


def test_a_spliced_tunnel_is_judged_by_its_host(bumping, tls_origin, identity):
    url = tls_origin.script(whole(CASINO_PAGE)).url.replace("127.0.0.1", "localhost")

    assert bumping.get(url, trust=identity / "ca.pem").content == CASINO_PAGE
    with pytest.raises(httpx.ProxyError, match="403"):
        bumping.get("https://bank.blocked.test/")


def test_a_tunnel_on_a_port_that_does_not_decrypt_is_judged_by_its_host(bumping):
    with pytest.raises(httpx.ProxyError, match="403"):
        replace(bumping, port=bumping.plain_port).get("https://blocked.test/")


def test_a_spliced_host_is_no_cover_for_another_name(bumping, tls_origin):
    client, _ = bumping.tunnel(f"localhost:{tls_origin.port}")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE

    with client, pytest.raises(OSError):
        context.wrap_socket(client, server_hostname="blocked.test")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("start", [b"", b"\r\n"])
def test_what_is_not_tls_does_not_pass_unread(bumping, origin, host, start):
    script, answer = origin.script(whole(CASINO_PAGE)), b""
    client, _ = bumping.tunnel(f"{host}:{origin.port}")

    with client, suppress(ConnectionError):
        client.sendall(start + f"GET {script.path} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
        answer = client.recv(1 << 16)

    assert b"200 OK" not in answer and script.requests == []


def test_an_allowed_url_is_no_cover_for_the_name_in_the_handshake(bumping, tls_origin):
    script = tls_origin.script(whole(RECIPE_PAGE))
    url = script.url.replace("127.0.0.1", "blocked.test") + "/trusted"

    response = bumping.get(url, {"Host": f"127.0.0.1:{tls_origin.port}"})

    assert "blocked site" in response.text and script.requests == []

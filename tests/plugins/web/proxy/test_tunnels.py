"""HTTPS, decrypted or not, and whatever else goes through CONNECT."""

import ssl

import httpx
import pytest

from harness.programs import free_port
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web import filters
from harness.web.filters import read_until
from harness.web.origin import Origin, whole


@pytest.fixture(scope="module")
def blind(web_policy, tmp_path_factory):
    with filters.proxy(
        tmp_path_factory.mktemp("blind"), "--policy", web_policy, "--no-decrypt"
    ) as p:
        yield p


def shake_hands(front, authority, name):
    """The issuer of the certificate that a client sees."""
    client, status = front.tunnel(authority)
    assert status == 200
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with context.wrap_socket(client, server_hostname=name) as secure:
        return "site" if b"Test authority" in secure.getpeercert(binary_form=True) else "proxy"


def test_https_pages_are_filtered_for_a_client_that_trusts_the_authority(proxy, tls_origin):
    with proxy.client(http2=True) as client:
        casino = client.get(tls_origin.script(whole(CASINO_PAGE)).url)
        recipe = client.get(tls_origin.script(whole(RECIPE_PAGE)).url)

    assert (casino.status_code, recipe.content) == (403, RECIPE_PAGE)
    assert recipe.http_version == "HTTP/1.1", "the client speaks what the origin speaks"


def test_a_blocked_https_site_gets_the_block_page_inside_the_tunnel(proxy):
    response = proxy.get("https://blocked.test/")

    assert response.status_code == 403
    assert "blocked site" in response.text


def test_a_site_with_a_false_certificate_is_not_vouched_for(embedded, tls_origin):
    client, _ = embedded.tunnel(f"127.0.0.1:{tls_origin.port}")
    context = ssl.create_default_context(cafile=embedded.ca)
    script = tls_origin.script(whole(RECIPE_PAGE))

    with context.wrap_socket(client, server_hostname="other.test") as secure:
        secure.sendall(f"GET {script.path} HTTP/1.1\r\nHost: other.test\r\n\r\n".encode())
        assert b" 502 " in read_until(secure, b"\r\n")
    assert script.requests == []


def test_a_blocked_site_cannot_hide_in_the_host_header(proxy, tls_origin):
    script = tls_origin.script(whole(RECIPE_PAGE))

    assert proxy.get(script.url, {"Host": "blocked.test"}).status_code == 403
    assert script.requests == []


def test_a_host_that_the_policy_exempts_is_never_decrypted(proxy, tls_origin, identity):
    url = tls_origin.script(whole(CASINO_PAGE)).url.replace("127.0.0.1", "localhost")

    assert proxy.get(url, trust=identity / "ca.pem").content == CASINO_PAGE


@pytest.mark.parametrize(
    ("host", "name"), [("127.0.0.1", "localhost"), ("localhost", "other.test")]
)
def test_an_exempt_name_is_no_cover_for_another(embedded, tls_origin, host, name):
    assert shake_hands(embedded, f"{host}:{tls_origin.port}", name) == "proxy"


def test_without_decrypting_clients_need_no_certificate(blind, tls_origin, identity):
    response = blind.get(tls_origin.script(whole(RECIPE_PAGE)).url, trust=identity / "ca.pem")

    assert response.content == RECIPE_PAGE
    assert len(blind.logged(lambda entry: entry.host == "127.0.0.1" and not entry.url)) == 1


def test_without_decrypting_a_blocked_host_is_refused_at_connect(blind):
    with pytest.raises(httpx.ProxyError, match="403"):
        blind.get("https://Blocked.test./")


def test_without_decrypting_a_blocked_server_name_never_reaches_the_server(blind, tls_origin):
    authority, before = f"localhost:{tls_origin.port}", tls_origin.connections

    with pytest.raises(OSError):
        shake_hands(blind, authority, "www.blocked.test")
    assert shake_hands(blind, authority, "localhost") == "site"
    assert tls_origin.connections == before + 1


def test_plain_http_inside_a_tunnel_is_filtered(blind, origin):
    client, _ = blind.tunnel(f"localhost:{origin.port}")
    with client:
        path = origin.script(whole(CASINO_PAGE)).path
        client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

        assert b" 403 " in read_until(client, b"\r\n")


def test_a_site_that_was_down_is_tried_again_on_the_same_connection(embedded, identity):
    port = free_port()
    with embedded.client(http2=True) as client:
        assert client.get(f"https://127.0.0.1:{port}/").status_code == 502
        with Origin(identity / "site.pem", port=port) as site:
            echo = site.script(lambda handler: handler.wfile.write(whole(b"".join(handler.body()))))
            response = client.post(echo.url, content=iter([b"of unknown ", b"length"]))

    assert (response.http_version, response.content) == ("HTTP/2", b"of unknown length")


def test_another_protocol_to_a_blocked_host_is_cut_and_logged(proxy):
    client, _ = proxy.tunnel("ssh.blocked.test:22")
    with client:
        client.sendall(b"SSH-2.0-test\r\n")

        assert client.recv(1) == b""
    assert proxy.logged(lambda entry: entry.host == "ssh.blocked.test")[0].action == "block"

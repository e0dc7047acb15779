"""However a request spells or multiplies its site's name, the rules on that site hold."""

import ssl

import pytest

from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web.filters import read_until
from harness.web.origin import connect, whole


def status_of(client, target, *hosts):
    fields = "".join(f"Host: {host}\r\n" for host in hosts)
    with client:
        client.sendall(f"GET {target} HTTP/1.1\r\n{fields}\r\n".encode())
        return int(read_until(client, b"\r\n").split()[1])


def icap_status(squid, url, host):
    """Squid tidies or refuses such requests. Another proxy may pass them on."""
    head = f"GET {url} HTTP/1.1\r\nHost: {host}\r\n\r\n"
    layout = f"Allow: 204\r\nEncapsulated: req-hdr=0, null-body={len(head)}"
    with connect(squid.icap_port) as client:
        client.sendall(f"REQMOD icap://filter/request ICAP/1.0\r\n{layout}\r\n\r\n{head}".encode())
        if b" 204 " in read_until(client, b"\r\n\r\n"):
            return 204
        return int(read_until(client, b"\r\n").split()[1])


SPELLINGS = {
    "2130706435": "127.0.0.3",
    "0x7f.3": "127.0.0.3",
    "0177.0.0.03": "127.0.0.3",
    "[::ffff:127.0.0.3]": "127.0.0.3",
    "[::1]": "::1",
    "[0:0::1]": "::1",
    "BLOCKED.test.": "blocked.test",
    "xn--bcher-kva.test": "xn--bcher-kva.test",
}


@pytest.mark.parametrize("host", SPELLINGS)
def test_a_host_is_judged_and_logged_as_browsers_read_it(proxy, host):
    path = f"/spelling{list(SPELLINGS).index(host)}"

    assert status_of(connect(proxy.port), f"http://{host}:81{path}", host) == 403

    [entry] = proxy.logged(lambda entry: entry.url.endswith(path))
    assert (entry.rule, entry.host) == ("blocked site", SPELLINGS[host])


def test_a_percent_coded_host_never_gets_its_site(proxy, origin):
    script = origin.script(whole(RECIPE_PAGE))
    coded = f"http://%6cocalhost:{origin.port}{script.path}"

    assert status_of(connect(proxy.port), coded, "localhost") == 400
    assert status_of(connect(proxy.port), script.url, "b%6cocked.test") == 403
    assert script.requests == []


@pytest.mark.parametrize("host", [*SPELLINGS, "b%6cocked.test"])
def test_icap_reads_a_host_as_browsers_do_whether_in_the_url_or_the_host_header(squid, host):
    assert icap_status(squid, f"http://{host}/", host) == 403
    assert icap_status(squid, "http://127.0.0.1/a/trusted", host) == 403
    assert icap_status(squid, "http://127.0.0.1/a/trusted", "127.0.0.1:80") == 204


def test_an_ipv6_address_meets_its_rule_and_keeps_its_brackets_in_the_log(front):
    assert status_of(connect(front.port), "http://[::1]:81/six", "[::1]:81") == 403
    assert front.logged(lambda entry: entry.url == "http://[::1]:81/six")[0].rule == "blocked site"


@pytest.mark.parametrize("secure", [False, True])
def test_an_allowed_url_does_not_cover_the_site_in_the_host_header(
    proxy, origin, http2_base, secure
):
    base = http2_base if secure else origin.base
    casino, recipe = (origin.script(whole(page)).path for page in (CASINO_PAGE, RECIPE_PAGE))

    def status(path, host):
        return proxy.get(base + path, {"Host": host}, http2=secure).status_code

    assert status(f"{casino}/trusted", base.partition("//")[2]) == 200
    assert status(f"{casino}/trusted", "casino.test") == 403
    assert status(f"{recipe}/trusted", "blocked.test") == 403
    assert status(recipe, "strict.test") == 403
    assert status(recipe, "other.test") == 200


@pytest.mark.parametrize(
    ("target", "hosts"),
    [("{}", ["127.0.0.1", "blocked.test"]), ("http://blocked.test{}", ["127.0.0.1"])],
)
def test_every_name_in_a_tunnelled_request_counts(proxy, origin, target, hosts):
    script = origin.script(whole(RECIPE_PAGE))
    client, _ = proxy.tunnel(f"127.0.0.1:{origin.port}")

    assert status_of(client, target.format(f"{script.path}/trusted"), *hosts) == 403
    assert script.requests == []


@pytest.mark.parametrize("start", [b"", b"\r\n"])
def test_the_name_in_the_handshake_counts(proxy, tls_origin, start):
    client, _ = proxy.tunnel(f"127.0.0.1:{tls_origin.port}")
    context, before = ssl.create_default_context(cafile=proxy.ca), tls_origin.connections
    secure = context.wrap_socket(client, server_hostname="blocked.test")
    secure.sendall(start)

    assert status_of(secure, "/1/trusted", "127.0.0.1") == 403
    assert tls_origin.connections == before

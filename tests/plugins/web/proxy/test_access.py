"""Who may use the proxy, and where it will not lead. Every address here is a listener of ours."""

import ctypes
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import bcrypt
import httpx
import pytest

from harness.command import Daemon, run
from harness.programs import require, require_root, wait_until
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web import filters
from harness.web.filters import read_until
from harness.web.origin import Origin, connect, whole
from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address
from rubricator.plugins.web.proxy.destinations import Destinations
from rubricator.plugins.web.proxy.passwords import Passwords

CLONE_NEWNET = 0x40000000
BALANCER = "127.0.2.1"


@pytest.fixture(scope="module")
def guarded(web_policy, identity, tmp_path_factory):
    """The whole daemon, with passwords, and behind a balancer for clients that pose as remote."""
    state = tmp_path_factory.mktemp("guarded")
    hashed = bcrypt.hashpw(b"chalk", bcrypt.gensalt(4)).decode().replace("$2b$", "$2y$")
    (state / "passwords").write_text(f"\ufeff# staff\r\nteacher:{hashed}\r\n\r\npupil:pä:ss\r\n")
    flags = [f"--{name}=127.0.0.1:0" for name in ("proxy", "smtp", "console")]
    flags += [f"--passwords={state / 'passwords'}", f"--origin-ca={identity / 'ca.pem'}"]
    with Daemon("serve", "--state", state, "--policy", web_policy, *flags) as daemon:
        found = filters.Filter(daemon.port("proxy"), daemon.pid, state)
        found.ca, found.daemon = state / "ca/mitmproxy-ca-cert.pem", daemon
        yield found


def status_of(port, url, *, source=None, host="127.0.0.1", preamble=""):
    """None if the connection is closed unanswered."""
    with connect(port, host, source) as client, suppress(ConnectionError):
        client.sendall(f"{preamble}GET {url} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        line = read_until(client, b"\r\n")
        return int(line.split()[1]) if line else None


@pytest.mark.parametrize("flags", [("--listen", "0.0.0.0:0"), ("--proxy-from", BALANCER)])
def test_it_refuses_to_start_as_an_open_proxy(tmp_path, flags):
    done = run("proxy", "--state", tmp_path, *flags)

    assert done.returncode == 1
    assert "open proxy" in done.stderr and "--allow" in done.stderr


@pytest.mark.parametrize("login", ["", "teacher:wrong", "pupil:chalk", "nobody:chalk", "teacher:"])
def test_a_client_without_the_password_gets_nowhere(guarded, origin, login):
    script = origin.script(whole(RECIPE_PAGE))

    response = guarded.get(script.url, login=login)

    assert (response.status_code, script.requests) == (407, [])
    assert response.headers["proxy-authenticate"].startswith("Basic")
    with pytest.raises(httpx.ProxyError, match="407"):
        guarded.get(script.url.replace("http:", "https:"), login=login)


@pytest.mark.parametrize("server", ["origin", "tls_origin"])
def test_rules_see_the_user_and_sites_do_not_see_the_password(guarded, request, server):
    script = request.getfixturevalue(server).script(whole(RECIPE_PAGE))

    assert guarded.get(script.url, login="teacher:chalk").status_code == 200
    assert guarded.get(script.url, login="pupil:p%C3%A4:ss").status_code == 403
    assert not any("Proxy-Authorization" in headers for headers in script.requests)
    assert guarded.logged(lambda entry: (entry.url, entry.user) == (script.url, "pupil"))


def test_an_edit_of_the_passwords_takes_effect(guarded, origin):
    url = origin.script(whole(RECIPE_PAGE)).url
    with (guarded.state / "passwords").open("a") as file:
        file.write("guest:welcome\n")

    assert wait_until(lambda: guarded.get(url, login="guest:welcome").is_success)


@pytest.mark.parametrize("line", ["teacher", "teacher:$apr1$salt$hash", "first:again"])
def test_a_bad_line_of_passwords_is_named_and_not_quoted(tmp_path, line):
    (tmp_path / "passwords").write_text(f"first:secret\n{line}\n")

    with pytest.raises(RubricatorError, match="passwords:2: ") as error:
        Passwords(tmp_path / "passwords")
    assert line not in str(error.value)


@pytest.mark.parametrize("front_end", ["proxy", "smtp", "console"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0.0.0.0"])
def test_the_proxy_is_no_way_into_our_own_ports(guarded, front_end, host):
    authority = f"{host}:{guarded.daemon.port(front_end)}"

    response = guarded.get(f"http://{authority}/healthz", login="teacher:chalk")
    tunnel, status = guarded.tunnel(
        authority, "Proxy-Authorization: Basic dGVhY2hlcjpjaGFsaw==\r\n"
    )
    tunnel.close()

    assert (response.status_code, status) == (403, 403)
    assert "cannot be reached through the proxy" in response.text


@pytest.mark.parametrize(
    "address", ["127.8.9.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::", "169.254.7.7", "fe80::1%2"]
)
def test_the_inside_of_the_host_is_closed_to_remote_clients_only(address):
    destinations = Destinations([Address("127.0.0.1", 8090)])

    assert destinations.forbids(address, 80, remote=True)
    assert not destinations.forbids(address, 80, remote=False)
    assert not destinations.forbids("192.0.2.1", 80, remote=True)


def test_remote_clients_need_an_allowed_network_and_cannot_reach_the_inside(tmp_path):
    require_root()
    ip = require("ip")

    def in_a_network_of_its_own():
        # The namespace belongs to this thread, and to the threads and processes that it starts.
        if ctypes.CDLL(None).unshare(CLONE_NEWNET):
            pytest.skip("may not make a network namespace")
        subprocess.run([ip, "link", "set", "lo", "up"], check=True)
        for address in ("10.1.0.1", "10.1.0.2", "10.2.0.1", "169.254.7.7"):
            subprocess.run([ip, "address", "add", address, "dev", "lo"], check=True)
        with ExitStack() as stack:
            hosts = ("10.1.0.1", "127.0.0.1", "169.254.7.7")
            site, inside, link_local = (stack.enter_context(Origin(host=each)) for each in hosts)
            front = stack.enter_context(
                filters.proxy(tmp_path, "--allow", "10.1.0.0/16", listen="0.0.0.0:0")
            )
            url, secret = (each.script(whole(RECIPE_PAGE)).url for each in (site, inside))

            def status(url, source="10.1.0.2"):
                return status_of(front.port, url, source=source, host="10.1.0.1")

            assert status(url) == 200
            assert status(url, source="10.2.0.1") is None
            assert status(secret) == status(secret.replace("127.0.0.1", "localhost")) == 403
            assert status(link_local.base) == status(f"http://10.1.0.1:{front.port}/") == 403
            (tmp_path / "guest").mkdir()
            with filters.hosted(tmp_path / "guest", host="0.0.0.0") as guest:
                assert status_of(guest.port, url) == 200
                assert status_of(guest.port, url, source="10.1.0.2") is None
            with filters.squid(filters.SNIPPET.read_text()) as (squid, _):
                for closed in (secret, link_local.base + "/"):
                    assert status_of(squid, closed, source="10.1.0.2") == 403
            assert inside.connections == link_local.connections == 0

    with ThreadPoolExecutor(1) as thread:
        thread.submit(in_a_network_of_its_own).result()


def test_a_balancer_names_the_client_and_nobody_else_can(tmp_path, origin):
    def relayed(client, url, source=BALANCER):
        preamble = f"PROXY TCP4 {client} 127.0.0.1 1234 8080\r\n"
        return status_of(front.port, url, source=source, preamble=preamble)

    url = origin.script(whole(CASINO_PAGE)).url
    with filters.proxy(tmp_path, "--proxy-from", BALANCER, "--allow", "10.1.0.0/16") as front:
        assert relayed("127.0.0.5", url) == 403
        assert front.logged(lambda entry: entry.client == "127.0.0.5")
        before = origin.connections
        assert relayed("10.1.0.2", url) == 403
        assert relayed("10.2.0.1", url) is None
        assert relayed("127.0.0.5", url, source="127.0.0.1") == 400
        assert status_of(front.port, url, source=BALANCER) is None
        assert origin.connections == before


def test_an_upstream_proxy_gets_its_password_and_sites_do_not(
    guarded, tmp_path, origin, tls_origin
):
    upstream = f"http://teacher:chalk@127.0.0.1:{guarded.port}"
    plain, secure = origin.script(whole(RECIPE_PAGE)), tls_origin.script(whole(RECIPE_PAGE))

    with filters.proxy(tmp_path, "--upstream", upstream, "--origin-ca", guarded.ca) as front:
        assert front.get(plain.url).content == front.get(secure.url).content == RECIPE_PAGE
        assert front.get(tls_origin.script(whole(CASINO_PAGE)).url + "/trusted").status_code == 403
        with front.tunnel(f"127.0.0.1:{origin.port}")[0] as tunnel:
            tunnel.sendall(f"GET {plain.path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
            assert b" 200 " in read_until(tunnel, b"\r\n")
        assert "chalk" not in front.output()

    assert not any("Proxy-Authorization" in each for each in plain.requests + secure.requests)
    assert guarded.logged(lambda entry: (entry.url, entry.user) == (secure.url, "teacher"))

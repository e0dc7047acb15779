"""Starting and stopping, embedded and as a guest, and the limits that need the proxy in-process."""

import asyncio
import os
import signal
import ssl
import subprocess
from contextlib import suppress
from threading import Event

import pytest

from harness.command import run
from harness.programs import PATIENCE, free_port, port_is_open, wait_until
from harness.samples import RECIPE_PAGE
from harness.web import filters
from harness.web.origin import LAST, Origin, chunk, head, whole
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.net.address import Address
from rubricator.plugins.net.sockets import bound_address, listen
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.web import ProxyOptions
from rubricator.plugins.store import Store
from rubricator.plugins.web.proxy import authority, service, visitors
from rubricator.plugins.web.proxy.destinations import Destinations
from rubricator.plugins.web.proxy.patches import connections, http1


@pytest.fixture
async def inside(embedded):
    """Opens a connection to a proxy in this process, which takes `own` for one of our ports."""
    sockets = listen(Address("127.0.0.1", 0))
    port = bound_address(sockets[0]).port
    with Origin() as own, Store.open(embedded.state) as store:
        runtime = Runtime(Judge.load(), store, embedded.state, (Address("127.0.0.1", own.port),))
        async with service.serving(ProxyOptions(), runtime, sockets):
            yield lambda: asyncio.open_connection("127.0.0.1", port), own


async def rest_of(reader):
    with suppress(ConnectionError):
        return await asyncio.wait_for(reader.read(), PATIENCE)
    return b""


async def test_a_name_that_changes_its_address_after_the_check_gets_nothing(inside, monkeypatch):
    async def resolved_elsewhere(*_, **__):
        return False

    monkeypatch.setattr(Destinations, "forbids_name", resolved_elsewhere)
    connect, own = inside
    script = own.script(whole(RECIPE_PAGE))
    reader, writer = await connect()

    writer.write(f"GET {script.url} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n".encode())

    assert (await rest_of(reader), script.requests) == (b"", [])


async def test_a_client_that_sends_no_request_or_drips_one_is_dropped(inside, monkeypatch):
    for module in (connections, http1):
        monkeypatch.setattr(module, "HEAD_SECONDS", 0.3)
    (silent, _writer), (slow, dripping) = await inside[0](), await inside[0]()
    dripping.write(b"GET http://blocked.test/ HTTP/1.1\r\nCookie: ")

    ended = asyncio.ensure_future(rest_of(slow))
    while not (await asyncio.wait([ended], timeout=0.05))[0]:
        dripping.write(b"x")

    assert await ended == await rest_of(silent) == b""


async def test_clients_past_the_limit_are_turned_away(inside, monkeypatch, origin):
    monkeypatch.setattr(visitors, "MAX_CLIENTS", 1)
    request = f"GET {origin.script(whole(b'ok', 'image/png')).url} HTTP/1.1\r\nHost: a\r\n\r\n"
    first, writer = await inside[0]()
    writer.write(request.encode())
    assert b" 200 " in await first.readline()

    second, writer = await inside[0]()
    writer.write(request.encode())

    assert await rest_of(second) == b""


def test_sigterm_finishes_the_response_in_hand(tmp_path, origin):
    go_on = Event()
    script = origin.script(head("video/mp4") + chunk(b"one"), go_on, chunk(b"two") + LAST)

    with (
        filters.proxy(tmp_path, "--workers", 2) as front,
        front.client() as client,
        client.stream("GET", script.url) as response,
    ):
        os.kill(front.pid, signal.SIGTERM)
        wait_until(lambda: not port_is_open(front.port))
        go_on.set()

        assert response.read() == b"onetwo"


def test_mitmdump_does_not_start_unfiltered_when_the_policy_is_bad(tmp_path):
    (tmp_path / "policy.yaml").write_text("version: 1\ndefault: maybe\n")
    settings = (f"confdir={tmp_path}", f"rubricator_policy={tmp_path / 'policy.yaml'}")
    command = [filters.MITMDUMP, "--listen-host=127.0.0.1", f"-p{free_port()}"]
    command += ["-s", run("addon").stdout.strip(), *(f"--set={each}" for each in settings)]

    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    assert done.returncode == 1
    assert "policy.yaml:2: " in done.stdout + done.stderr


def test_the_exported_certificate_is_the_one_that_the_proxy_signs_with(embedded, tmp_path):
    pem = run("ca", "--state", embedded.state).stdout
    run("ca", "--state", embedded.state, "--der", "-o", tmp_path / "ca.cer")
    (tmp_path / "ca.pem").write_text(pem)

    assert embedded.get("https://blocked.test/", trust=tmp_path / "ca.pem").status_code == 403
    assert (tmp_path / "ca.cer").read_bytes() == ssl.PEM_cert_to_DER_cert(pem)
    assert "PRIVATE" not in pem


def test_a_damaged_authority_is_named_with_its_cure(tmp_path):
    authority.certificate(tmp_path).with_name("mitmproxy-ca.pem").write_text("rubbish")

    assert "is not a readable key and certificate. Remove" in authority.problem(tmp_path)

import re
import smtplib
import socket

import httpx
import pytest

from harness.command import Daemon, run
from harness.programs import PATIENCE
from harness.samples import HAM, SPAM
from rubricator.plugins.cli.daemon_flags import flags_of
from rubricator.plugins.daemon.frontends import FRONT_ENDS

ANY_PORT = "127.0.0.1:0"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("serve")


@pytest.fixture(scope="module")
def systemd(folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(str(folder / "notify"))
        channel.settimeout(PATIENCE)
        yield channel


@pytest.fixture(scope="module")
def daemon(folder, systemd):
    """Every front end at once, set by flags, environment and file."""
    (folder / "policy.yaml").write_text(
        "version: 1\nrules:\n"
        "  - {name: local, when: {host: [127.0.0.1]}, action: block}\n"
        "  - {name: spam, when: {topics: [spam]}, action: tag}\n"
        "default: allow\n"
    )
    (folder / "settings.yaml").write_text(f"policy: policy.yaml\nicap: {ANY_PORT}\nworkers: 2\n")
    flags = [f"--{name}={ANY_PORT}" for name in ("proxy", "smtp", "console", "milter")]
    environment = {
        "RUBRICATOR_SPAMD_LISTEN": ANY_PORT,
        "XDG_STATE_HOME": folder,
        "NOTIFY_SOCKET": systemd.getsockname(),
    }
    with Daemon("serve", "--config", folder / "settings.yaml", *flags, env=environment) as daemon:
        yield daemon
        assert daemon.stop() == 0
        assert "Traceback" not in daemon.output


def test_start_is_announced_to_people_and_to_systemd(daemon, systemd):
    assert len({daemon.port(name) for name in FRONT_ENDS}) == len(FRONT_ENDS)
    assert "curl" in daemon.output
    assert "Maildir" in daemon.output
    assert systemd.recv(100) == b"READY=1"


def test_spam_is_tagged_and_ham_is_not_in_a_private_default_folder(daemon, folder):
    with smtplib.SMTP("127.0.0.1", daemon.port("smtp"), "client.example") as smtp:
        for message in (SPAM, HAM):
            smtp.sendmail("a@example.com", "b@example.org", message)

    state = folder / "rubricator"
    delivered = [path.read_bytes() for path in (state / "Maildir/new").iterdir()]
    flagged = {b"Lucky Winner" in raw: b"X-Spam-Flag: YES" in raw for raw in delivered}
    assert flagged == {True: True, False: False}
    assert state.stat().st_mode & 0o777 == 0o700


def test_proxy_follows_the_policy_that_the_settings_file_names(daemon):
    with socket.create_server(("127.0.0.1", 0)) as origin:
        url = f"http://127.0.0.1:{origin.getsockname()[1]}/"
        proxy = f"http://127.0.0.1:{daemon.port('proxy')}"
        assert httpx.get(url, proxy=proxy, trust_env=False, timeout=PATIENCE).status_code == 403


def test_printed_link_opens_the_console(daemon):
    link = re.search(rf"http://127.0.0.1:{daemon.port('console')}/\S+", daemon.output)[0]
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=PATIENCE) as browser:
        assert browser.get(link).status_code == 200


def test_doctor_finds_the_running_daemon_healthy(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with Daemon("proxy", "--listen", address, "--state", folder / "own"):
        flags = ["--proxy", address, "--smtp", ANY_PORT, "--console", "off"]
        done = run("doctor", "--state", folder / "own", *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"Rubricator is listening on {address}" in done.stdout
    assert re.search("ok +CA +valid", done.stdout)


def assert_one_line(done, *parts):
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert all(part in line for part in parts), line


def test_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        assert_one_line(run("smtp", "--listen", address, "--workers", 2), address, "in use")


@pytest.mark.parametrize("flag", ["--policy", "--model", "--tls-cert"])
def test_missing_file_is_one_line(flag, tmp_path):
    assert_one_line(run("smtp", "--listen", ANY_PORT, flag, tmp_path / "gone"), "gone")


@pytest.mark.parametrize("command", ["serve", *FRONT_ENDS])
def test_no_two_settings_share_a_flag(command):
    names = [flag.name for flag in flags_of(command)]
    assert len(names) == len(set(names))

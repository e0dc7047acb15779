"""Through the installed command."""

import os
import re
import signal
import smtplib
import ssl
import subprocess

import httpx
from prometheus_client.parser import text_string_to_metric_families

from harness.command import Daemon, run
from harness.programs import require, wait_until
from harness.samples import HAM, SPAM

ANYWHERE = "127.0.0.1:0"


def send(daemon, raw):
    with smtplib.SMTP("127.0.0.1", daemon.port("smtp"), "client.example") as client:
        client.sendmail("ann@example.net", ["bob@example.org"], raw)


def login_link(daemon):
    return re.search(r"Log in: (\S+)", daemon.output)[1]


def test_metrics_count_every_worker_and_outlive_them(tmp_path):
    listening = "--listen", ANYWHERE, "--console", ANYWHERE
    with (
        Daemon("smtp", *listening, "--state", tmp_path, "--workers", 2) as daemon,
        httpx.Client(trust_env=False, timeout=120) as client,
    ):

        def decisions():
            text = client.get(f"http://127.0.0.1:{daemon.port('console')}/metrics").text
            families = {each.name: each for each in text_string_to_metric_families(text)}
            counted = families["rubricator_decisions"].samples
            return {each.labels["action"]: each.value for each in counted if each.value}

        client.get(login_link(daemon))
        for raw in [HAM] * 20 + [SPAM] * 10:
            send(daemon, raw)
        wait_until(lambda: decisions() == {"allow": 20, "tag": 10})

        old = daemon.workers()
        for pid in old:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: len(set(daemon.workers()) - set(old)) == 2)
        send(daemon, HAM)
        wait_until(lambda: decisions() == {"allow": 21, "tag": 10})


def test_with_a_certificate_the_console_is_https_and_its_cookie_secure(tmp_path):
    pem = tmp_path / "console.pem"
    making = "req -x509 -newkey ed25519 -nodes -subj /CN=c -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([require("openssl"), *making.split(), "-keyout", pem, "-out", pem], check=True)

    with Daemon("console", "--listen", ANYWHERE, "--state", tmp_path, "--tls-cert", pem) as daemon:
        trusting = ssl.create_default_context(cafile=pem)
        response = httpx.get(login_link(daemon), verify=trusting, trust_env=False, timeout=120)

    assert response.url.scheme == "https" and "Secure" in response.headers["Set-Cookie"]
    pem.write_text("not PEM")
    refused = run("console", "--listen", ANYWHERE, "--state", tmp_path, "--tls-cert", pem)
    assert refused.returncode == 1 and refused.stderr.count("\n") == 1

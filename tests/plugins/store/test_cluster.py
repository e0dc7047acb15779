"""Two nodes behind HAProxy, with the shipped configuration, on one PostgreSQL."""

import itertools
import re
import smtplib
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psutil
import pytest

from harness.command import Daemon
from harness.mail.receiver import Receiver
from harness.programs import PATIENCE, free_port, require, wait_for_port, wait_until
from harness.samples import CASINO_PAGE, HAM, RECIPE_PAGE, SPAM
from harness.web.origin import SampleSite
from rubricator.plugins.store import Store

SNIPPET = Path(__file__).parents[3] / "deploy/haproxy/rubricator.cfg"
TOKEN = "a-token-that-both-nodes-share"
POLICY = """\
version: 1
rules:
  - {name: hold, when: {recipient: [held@example.org]}, action: quarantine}
  - {name: no gambling, when: {channel: web, topics: [gambling]}, action: block}
  - {name: no spam, when: {channel: mail, topics: [spam, phishing]}, action: block}
"""
#: Not 127.0.0.1, which the nodes take for HAProxy.
CLIENT = ("127.0.0.9", 0)
FRONT_ENDS = ("smtp", "proxy", "console")


class Cluster:
    def __init__(self, folder, database, running):
        self.folder, self.database, self.running = folder, database, running
        self.receiver = running.enter_context(Receiver())
        self.store = running.enter_context(Store.open(folder / "observer", database))
        self.origin = running.enter_context(SampleSite())
        (folder / "policy.yaml").write_text(POLICY)
        (folder / "token").write_text(TOKEN)
        places = ("haproxy", "node1", "node2")
        self.ports = {place: {name: free_port() for name in FRONT_ENDS} for place in places}
        self.nodes = {}
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(self.start, places[1:]))
        running.enter_context(self._haproxy())

    def start(self, node):
        ports = self.ports[node]
        listening = [f"--{name}=127.0.0.1:{port}" for name, port in ports.items()]
        settings = {
            "RUBRICATOR_DATABASE": self.database,
            "RUBRICATOR_POLICY": self.folder / "policy.yaml",
            "RUBRICATOR_CONSOLE_TOKEN_FILE": self.folder / "token",
            "RUBRICATOR_SMTP_RELAY": self.receiver.address,
            "RUBRICATOR_SMTP_DOMAINS": "example.org",
            "RUBRICATOR_SMTP_PROXY_FROM": "127.0.0.1",
            "RUBRICATOR_PROXY_PROXY_FROM": "127.0.0.1",
            "RUBRICATOR_PROXY_ALLOW": "127.0.0.0/8",
        }
        state = self.folder / f"state-{node}"
        daemon = Daemon("serve", *listening, "--node", node, "--state", state, env=settings)
        self.nodes[node] = self.running.enter_context(daemon)

    def kill(self, node):
        daemon = self.nodes[node]
        for pid in daemon.pid, *daemon.workers():
            psutil.Process(pid).kill()
        daemon.process.wait()

    @contextmanager
    def _haproxy(self):
        places = dict(zip(("10", "11", "12"), self.ports.values(), strict=True))
        names = {"25": "smtp", "10025": "smtp", "8080": "proxy", "8090": "console"}
        config = re.sub(
            r"192\.0\.2\.(\d+):(\d+)",
            lambda found: f"127.0.0.1:{places[found[1]][names[found[2]]]}",
            SNIPPET.read_text(),
        )
        assert all(
            "127.0.0.1:" in line for line in re.findall(r"(?m)^ +(?:bind|server) .*", config)
        )
        (path := self.folder / "haproxy.cfg").write_text(config)
        with subprocess.Popen([require("haproxy"), "-db", "-n", "200", "-f", path]) as haproxy:
            try:
                wait_for_port(self.ports["haproxy"]["console"])
                yield
            finally:
                haproxy.terminate()

    def send(self, raw, recipient="reader@example.org"):
        """The reply's code, or None if the connection broke."""
        try:
            port = self.ports["haproxy"]["smtp"]
            client = smtplib.SMTP("127.0.0.1", port, "client.example", PATIENCE, CLIENT)
            with closing(client):
                client.sendmail("sender@example.com", [recipient], raw)
        except smtplib.SMTPResponseException as refusal:
            return refusal.smtp_code
        except OSError:
            return None
        return 250

    def fetch(self, path, through="haproxy"):
        """The status and the body."""
        port = self.ports[through]["proxy"]
        with closing(HTTPConnection("127.0.0.1", port, PATIENCE, CLIENT)) as proxy:
            proxy.request("GET", self.origin.url(path))
            response = proxy.getresponse()
            return response.status, response.read()

    def api(self, method, path, at="haproxy", **keywords):
        url = f"http://127.0.0.1:{self.ports[at]['console']}{path}"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return httpx.request(
            method,
            url,
            headers=headers,
            timeout=PATIENCE,
            trust_env=False,
            verify=False,
            **keywords,
        )

    def logged(self, **filters):
        return self.api("GET", "/api/log", params=filters).json().get("decisions")

    def wait_for_both_nodes(self):
        """Until HAProxy hands mail to each of them, and each reaches the database."""
        word = f"probe{free_port()}"

        def both():
            self.send(HAM.replace(b"Subject:", f"Subject: {word}".encode(), 1))
            return len({each["node"] for each in self.logged(q=word) or ()}) == 2

        wait_until(both, "both nodes")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres):
    require("haproxy")
    with ExitStack() as running:
        yield Cluster(tmp_path_factory.mktemp("cluster"), postgres.new_database(), running)


def test_one_console_shows_both_nodes_and_the_real_client(cluster):
    cluster.wait_for_both_nodes()
    cluster.fetch("/2")
    wait_until(lambda: cluster.logged(channel="web"))

    assert {each["client"] for each in cluster.logged()} == {CLIENT[0]}
    nodes = cluster.api("GET", "/api/traffic").json()["nodes"]
    assert [(node["name"], node["alive"]) for node in nodes] == [("node1", True), ("node2", True)]


def test_a_correction_made_on_one_node_reaches_the_other_and_so_does_its_undoing(cluster):
    assert cluster.fetch("/1", "node2")[0] == 403
    blocked = wait_until(lambda: cluster.logged(action="block", channel="web", node="node2"))[0]

    path = f"/api/log/{blocked['reference']}/correct"
    (number,) = cluster.api("POST", path, "node1", json={"not_topic": "gambling"}).json()["ids"]
    wait_until(lambda: cluster.fetch("/1", "node2") == (200, CASINO_PAGE))

    cluster.api("POST", f"/api/corrections/{number}/undo", "node1").raise_for_status()
    wait_until(lambda: [cluster.fetch("/1", n)[0] for n in cluster.nodes] == [403, 403])


def test_a_release_asked_of_both_nodes_at_once_happens_once(cluster):
    for number in range(5):
        raw = HAM + f"release {number}\r\n".encode()
        assert cluster.send(raw, "held@example.org") == 250
        path = f"/api/quarantine/{cluster.store.quarantine.newest(1)[0].reference}/release"

        with ThreadPoolExecutor(4) as threads:
            asked = [
                threads.submit(cluster.api, "POST", path, node) for node in [*cluster.nodes] * 2
            ]

        assert sorted(each.result().status_code for each in asked) == [200, 409, 409, 409]
        assert sum(got.endswith(raw) for *_, got in cluster.receiver.received) == 1


def test_killing_a_node_under_load_loses_no_message(cluster):
    cluster.wait_for_both_nodes()
    numbers, accepted, replies, enough = itertools.count(), [], set(), threading.Event()

    def keep_sending():
        while not enough.is_set() and (number := next(numbers)) < 5000:
            raw = HAM + f"load {number}\r\n".encode()
            recipient = "held@example.org" if number % 2 else "reader@example.org"
            replies.add(reply := cluster.send(raw, recipient))
            if reply == 250:
                accepted.append(raw)

    with ThreadPoolExecutor(6) as threads:
        senders = [threads.submit(keep_sending) for _ in range(6)]
        try:
            wait_until(lambda: len(accepted) >= 100)
            cluster.kill("node1")
            so_far = len(accepted)
            wait_until(lambda: len(accepted) >= so_far + 100)
        finally:
            enough.set()

    assert [sender.exception() for sender in senders] == [None] * 6
    assert replies <= {250, None}
    quarantine = cluster.store.quarantine
    kept = [quarantine.message(each.reference) for each in quarantine.newest(9999)]
    kept += [raw for *_, raw in cluster.receiver.received]
    assert [sum(each.endswith(raw) for each in kept) for raw in accepted] == [1] * len(accepted)
    assert cluster.fetch("/2") == (200, RECIPE_PAGE)
    assert cluster.logged()
    cluster.start("node1")


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_filtering_goes_on_and_a_node_starts_without_the_database(cluster, postgres, outage):
    cluster.wait_for_both_nodes()
    cluster.nodes["node2"].stop()
    with getattr(postgres, outage)():
        cluster.start("node2")

        for through in cluster.ports:
            assert cluster.fetch("/1", through)[0] == 403
            assert cluster.fetch(f"/{outage}", through) == (200, RECIPE_PAGE)
        assert (cluster.send(HAM), cluster.send(SPAM)) == (250, 550)
        assert cluster.send(HAM, "held@example.org") == 451
        health = cluster.api("GET", "/healthz", "node2")
        assert (health.status_code, health.json()["database"]) == (200, "failing")
        assert "rubricator_database_up 0" in cluster.api("GET", "/metrics", "node2").text

    wait_until(lambda: len(cluster.logged(q=outage) or ()) == 3, "what was judged meanwhile")
    wait_until(lambda: cluster.send(HAM, "held@example.org") == 250)

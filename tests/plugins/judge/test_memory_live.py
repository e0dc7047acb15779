"""Two real workers, the commands and the console agree on what neighbours say."""

import json
import socketserver
import threading
from contextlib import closing

import httpx
import psutil
from typer.testing import CliRunner

from harness.command import Daemon
from harness.programs import PATIENCE, wait_until
from harness.samples import CASINO_TEXT, page
from harness.web.origin import whole
from rubricator.plugins.cli import classify
from rubricator.plugins.judge.replay import replay
from rubricator.plugins.store import Store
from rubricator.policies.loading import load_policy, parse_policy

PICTURE, THIN = "http://tq.example/img/1.jpg", "http://tq.example/go"
SAID = "Its neighbours are gambling: 4 of 4 pages seen in its site."
SHELL = page("Page", "Loading")


class Web(socketserver.StreamRequestHandler):
    """The proxy's upstream, which stands in for every site, so that none is looked up."""

    def handle(self):
        while line := self.rfile.readline():
            while self.rfile.readline().strip():
                pass
            url = line.split()[1].decode()
            html = SHELL if url == THIN else page(f"Part {url[-1]}", CASINO_TEXT)
            self.wfile.write(whole(b"JPEG", "image/jpeg") if url == PICTURE else whole(html))


def browser_on(daemon, worker):
    """A client whose one connection this worker has taken."""
    while True:
        client = httpx.Client(proxy=f"http://127.0.0.1:{daemon.port('proxy')}", timeout=PATIENCE)
        answer = client.get(PICTURE)
        assert answer.content == b"JPEG"
        ours = answer.extensions["network_stream"].get_extra_info("client_addr")
        if ours in [each.raddr for each in psutil.Process(worker).net_connections()]:
            return client
        client.close()


def test_what_two_workers_saw_counts_everywhere(tmp_path, database, model):
    web = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Web)
    web.daemon_threads = True
    threading.Thread(target=web.serve_forever, args=(0.05,), daemon=True).start()
    state = [f"--state={tmp_path}", *([f"--database={database}"] if database else [])]
    flags = ("--proxy=127.0.0.1:0", "--console=127.0.0.1:0", "--smtp=off", "--no-decrypt")
    upstream = f"--upstream=http://127.0.0.1:{web.server_address[1]}"
    with web, Daemon("serve", *state, *flags, upstream, "--workers=2") as daemon:
        one, other = (browser_on(daemon, worker) for worker in daemon.workers())
        token = (tmp_path / "console-token").read_text().strip()
        console = httpx.Client(
            base_url=f"http://127.0.0.1:{daemon.port('console')}",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
        )
        with closing(one), closing(other), console, Store.open(tmp_path, database) as store:
            # Neither worker sees enough pages by itself.
            for number, browser in enumerate([one, other] * 2):
                assert browser.get(f"http://tq.example/{number}").status_code == 403
            for browser in (one, other):
                wait_until(lambda b=browser: b.get(PICTURE).status_code == 403)
            verdict = console.post("/api/try", json={"content": PICTURE}).json()["verdict"]
            assert (verdict["action"], verdict["neighbours"][0]["of"]) == ("block", 4)
            references = [b.get(THIN).headers["x-rubricator-reference"] for b in (one, other)]
            wait_until(lambda: len(store.log.get_many(references)) == 2)
            entries = store.log.get_many(references)
            for entry in entries:
                assert entry.action == "block"
                assert SAID in console.get(f"/log/{entry.reference}").text
        web.shutdown()

    policies = parse_policy("default: allow", ()), load_policy(None, model.topics)
    assert [change.new.action for change in replay(*policies, entries).examples] == ["block"] * 2
    (record := tmp_path / "thin.jsonl").write_text(
        json.dumps({"url": THIN, "html": SHELL.decode()})
    )
    done = CliRunner().invoke(classify.app, [*state, "--explain", PICTURE, str(record)])
    assert done.stdout.count(SAID) == 2, done.output
    done = CliRunner().invoke(classify.app, [*state, "--json", "--explain", PICTURE])
    answer = json.loads(done.stdout)
    assert (answer["action"], answer["neighbours"][0]["topic"]) == ("block", "gambling")

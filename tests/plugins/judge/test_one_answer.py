"""Random policies and inputs get the same answer from the commands, Try and live traffic."""

import json
import random
import socket
import socketserver
import threading
from http.client import parse_headers
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
from typer.testing import CliRunner

from harness.command import Daemon
from harness.programs import PATIENCE, wait_until
from harness.samples import CASINO_PAGE, HAM, PHISHING, RECIPE_PAGE, SPAM
from harness.web.filters import Filter, read_until
from harness.web.origin import connect, whole
from rubricator.plugins.cli import classify, policy
from rubricator.plugins.judge.replay import replay
from rubricator.plugins.store import Store
from rubricator.plugins.web.icap.messages import Head
from rubricator.policies.loading import parse_policy

HOSTS = ("daily-news-times.example", "lucky-casino-slots.example", "tq.example", "listed.example")
PATHS = ("/", "/world/news", "/online-poker/roulette", "/recipes/cake", "/a.js", "/casino.png")
TOPICS = ("news", "gambling", "food", "games", "spam", "phishing")
ACTIONS = ("allow", "tag", "block")
PAGES = {"casino": CASINO_PAGE, "recipe": RECIPE_PAGE}
NEWS = [{"when": {"topics": ["news"]}, "action": "block"}]


class Web(socketserver.StreamRequestHandler):
    """The proxy's upstream, which stands in for every site, so that none is looked up."""

    def handle(self):
        while self.rfile.readline():
            page = PAGES.get(parse_headers(self.rfile)["X-Page"])
            self.wfile.write(whole(page) if page else whole(b"PNG", "image/png"))


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    (folder / "policy.yaml").write_text("default: allow")
    (folder / "list").write_text("listed.example\n")
    web = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Web)
    web.daemon_threads = True
    threading.Thread(target=web.serve_forever, args=(0.05,), daemon=True).start()
    ports = [f"--{name}=127.0.0.1:0" for name in ("proxy", "icap", "spamd", "console")]
    upstream = f"--upstream=http://127.0.0.1:{web.server_address[1]}"
    flags = ("--policy=policy.yaml", "--state=state", "--smtp=off", "--no-decrypt", "--workers=1")
    with web, Daemon("serve", *flags, *ports, upstream, cwd=folder) as daemon:
        token = (folder / "state/console-token").read_text().strip()
        proxy = Filter(daemon.port("proxy"), daemon.pid, folder / "state")
        with (
            httpx.Client(
                base_url=f"http://127.0.0.1:{daemon.port('console')}",
                headers={"Authorization": f"Bearer {token}"},
                trust_env=False,
                timeout=PATIENCE,
            ) as console,
            proxy.client() as browser,
            Store.open(folder / "state") as store,
        ):
            yield SimpleNamespace(
                folder=folder, port=daemon.port, console=console, proxy=proxy, browser=browser,
                store=store,
            )  # fmt: skip
        web.shutdown()


def random_rules(chance):
    def some():
        return chance.sample(TOPICS, chance.randint(1, 3))

    conditions = [
        *[lambda: {"topics": some()}] * 4,
        lambda: {"topics": {"any": some(), "min_score": chance.choice([0.1, 0.9])}},
        lambda: {"topics": {"none": some()}},
        lambda: {"host": chance.choice(HOSTS)},
        lambda: {"url": chance.choice(HOSTS) + chance.choice(PATHS[1:])},
        lambda: {"unread": chance.random() < 0.5},
    ]
    return [
        {"when": chance.choice(conditions)(), "action": chance.choice(ACTIONS)}
        for _ in range(chance.randint(2, 5))
    ]


def tried(live, **request):
    return live.console.post("/api/try", **request).json()["verdict"]


def icap(live, mode, request, response=b""):
    """The HTTP head that comes back; empty if it is unchanged."""
    layout = f"res-hdr={len(request)}, " if response else ""
    start = (
        f"{mode} icap://filter/{'response' if response else 'request'} ICAP/1.0\r\nAllow: 204\r\n"
        f"Encapsulated: req-hdr=0, {layout}null-body={len(request + response)}\r\n\r\n"
    )
    with connect(live.port("icap")) as client:
        client.sendall(start.encode() + request + response)
        unchanged = read_until(client, b"\r\n\r\n").split()[1] == b"204"
        return Head(b"", ()) if unchanged else Head.parse(read_until(client, b"\r\n\r\n"))


def on_the_wire(live, case):
    """What each front end that can carry the case does with it."""
    if "mail" in case:
        with connect(live.port("spamd")) as client, client.makefile("rb") as reply:
            client.sendall(b"REPORT SPAMC/1.5\r\n\r\n" + case["mail"])
            client.shutdown(socket.SHUT_WR)
            return {reply.read().decode().split("action=")[1].split()[0]}
    got = live.browser.get(case["url"], headers={"X-Page": case.get("page", "none")})
    actions = {"block" if got.is_error else got.headers.get("x-rubricator-action", "allow")}
    if "page" not in case:
        request = f"GET {case['url']} HTTP/1.1\r\n\r\n".encode()
        head = icap(live, "RESPMOD", request, whole(b"", "image/png"))
        actions.add("block" if b" 403" in head.line else head.get("x-rubricator-action", "allow"))
    return actions


def tunnels_refused(live, host):
    client, status = live.proxy.tunnel(f"{host}:443")
    client.close()
    head = icap(live, "REQMOD", f"CONNECT {host}:443 HTTP/1.1\r\n\r\n".encode())
    return {status == 403, b" 403" in head.line}


def written(case, stem):
    """The case as an input of `classify`, as a policy's test and as a request to Try."""
    if "mail" in case:
        (file := stem.with_suffix(".eml")).write_bytes(case["mail"])
        return str(file), {"file": str(file)}, {"files": {"file": ("a.eml", case["mail"])}}
    url = case["url"]
    if "page" not in case:
        return url, {"url": url}, {"json": {"content": url}}
    html = PAGES[case["page"]].decode()
    (page := stem.with_suffix(".html")).write_text(html)
    (record := stem.with_suffix(".jsonl")).write_text(json.dumps({"url": url, "html": html}))
    return str(record), {"url": url, "file": str(page)}, {"json": {"url": url, "content": html}}


@pytest.mark.parametrize("seed", range(10))
def test_every_interface_gives_the_same_answer(live, model, seed):
    chance, file, marker = random.Random(seed), live.folder / "policy.yaml", f"seed{seed}.example"
    settings = {
        "lists": {"listed": {"path": "list", "topic": "games"}},
        "rules": [
            {"name": marker, "when": {"host": marker}, "action": "block"},
            *(random_rules(chance) if seed else NEWS),
        ],
        "default": chance.choice(ACTIONS) if seed else "allow",
    }
    # Through the editor, since a file that loses most of its rules is held back.
    version = live.console.get("/api/policy").json()["version"]
    saved = {"text": json.dumps(settings), "version": version}
    live.console.post("/api/policy", json=saved).raise_for_status()
    urls = [f"http://{host}{path}" for host in HOSTS for path in PATHS]
    cases = [{"url": url} for url in urls] + [{"mail": raw} for raw in (HAM, SPAM, PHISHING)]
    cases += [{"url": url, "page": page} for url in chance.sample(urls, 6) for page in PAGES]
    inputs, examples, requests = zip(
        *(written(case, live.folder / f"case{n}") for n, case in enumerate(cases)), strict=True
    )

    flags = ["--json", f"--policy={file}", f"--state={live.folder / 'state'}"]
    done = CliRunner().invoke(classify.app, [*flags, *inputs], catch_exceptions=False)
    answers = [json.loads(line) for line in done.stdout.splitlines()]

    tests = [
        example | {"expect": answer["action"], "rule": answer["rule"] or "default"}
        for example, answer in zip(examples, answers, strict=True)
    ]
    (checked := live.folder / "checked.yaml").write_text(json.dumps(settings | {"tests": tests}))
    done = CliRunner().invoke(policy.app, ["check", str(checked)])
    assert f"{len(cases)} tests passed" in done.stdout, done.output

    wait_until(lambda: tried(live, json={"content": marker})["rule"] == marker)
    start = live.browser.get(f"http://{marker}/").headers["x-rubricator-reference"]
    for case, request, answer in zip(cases, requests, answers, strict=True):
        verdict = tried(live, **request)
        assert (verdict["action"], verdict["rule"] or None) == (answer["action"], answer["rule"])
        assert on_the_wire(live, case) == {answer["action"]}, case
        if case.keys() == {"url"} and (url := urlsplit(case["url"])).path == "/":
            assert tunnels_refused(live, url.netloc) == {answer["action"] == "block"}, case
    end = live.browser.get(f"http://{marker}/").headers["x-rubricator-reference"]

    wait_until(lambda: end in [entry.reference for entry in live.store.log.recent(1)])
    entries = list(live.store.log.recent(1000, live.store.log.get(start).time))
    current = parse_policy(file.read_text(), model.topics, file)
    # Replay lists only changes. Against these two, each verdict is a change at least once.
    for other in ("allow", "block"):
        difference = replay(parse_policy(f"default: {other}", ()), current, entries, len(entries))
        replayed = {change.entry.reference: change.new.action for change in difference.examples}
        assert replayed == {e.reference: e.action for e in entries if e.action != other}
    if not seed:
        assert [answer["action"] for answer in answers[:2]] == ["block", "block"]

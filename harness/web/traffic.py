"""Seeded, mixed traffic and its ledger: for a quick test, and for the soak in benchmarks/web/."""

import gzip
import hashlib
import random
import time
from typing import NamedTuple

import httpx

from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web.filters import read_until
from harness.web.origin import LAST, chunk, connect, head, whole

POLICY = """\
version: 1
groups:
  watched: {clients: [127.0.0.8]}
rules:
  - {name: no gambling, when: {topics: [gambling]}, action: block}
  - {name: watched, when: {group: watched}, action: tag}
"""
BLOCKED = "blocked"


class Row(NamedTuple):
    kind: str
    expected: str
    received: str


def outcome(status, pieces, action=""):
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return f"{status} {digest.hexdigest()[:20]} {action}".strip()


def pause(seconds):
    return lambda _: time.sleep(seconds)


class Mix:
    """The origin's scripts. Each case is a weight, a method, a script and what must arrive."""

    def __init__(self, front, origin, http2_base, real_pages=()):
        self.front, self.origin, self.http2_base = front, origin, http2_base
        self.cases = []
        chance = random.Random(0)
        for number in range(20):
            self._add_variants(chance, b"<!-- %d -->" % number + RECIPE_PAGE)
        for page in real_pages:
            # The model decides, but it must decide alike each time.
            script = origin.script(whole(page))
            body = page if front.get(script.url).is_success else None
            self.cases.append((200 / len(real_pages), "real page", "GET", script, 200, body))

    def _add_variants(self, chance, page):
        def add(weight, kind, *steps, method="GET", status=200, body=page):
            self.cases.append((weight, kind, method, self.origin.script(*steps), status, body))

        image, zipped = chance.randbytes(chance.randrange(1, 60_000)), gzip.compress(page)
        late = [head() + chunk(b"<html>"), pause(1.3)]
        part = {"status": "206 Partial Content", "Content_Range": f"bytes 9-99/{len(page)}"}
        add(15, "page", whole(page, X_Rubricator_Action="forged"))
        add(10, "gzipped page", whole(zipped, Content_Encoding="gzip"), body=zipped)
        add(10, "casino page", whole(CASINO_PAGE), body=None)
        add(30, "image", whole(image, "image/jpeg"), body=image)
        add(4, "HEAD", head(length=len(page)), method="HEAD", body=b"")
        add(4, "304", head(length=len(page), status="304 Not Modified"), status=304, body=b"")
        add(4, "range", whole(page[9:100], **part), status=206, body=page[9:100])
        add(3, "103, then a page", b"HTTP/1.1 103 Early Hints\r\n\r\n", whole(page))
        add(3, "trailers", head() + chunk(page) + b"0\r\nDigest: a\r\n\r\n")
        add(2, "upload", lambda handler: list(handler.body()), whole(page), method="POST")
        add(2, "slow page", head() + chunk(page[:200]), pause(0.15), chunk(page[200:]) + LAST)
        add(0.3, "late page", *late, chunk(page) + LAST, body=b"<html>" + page)
        add(0.3, "late casino page", *late, chunk(CASINO_PAGE) + LAST, body=None)
        add(0.5, "endless casino page", head(), *[chunk(CASINO_PAGE * 60)] * 10_000, body=None)
        add(2, "client vanishes", head() + chunk(page), pause(0.2), LAST, method=None)

    def download(self, megabytes, *, http2):
        pieces = [random.Random(1).randbytes(1 << 20)] * megabytes
        script = self.origin.script(head("application/zip", megabytes << 20), *pieces)
        url = self.http2_base + script.path if http2 else script.url
        with self.front.client(http2=http2) as client, client.stream("GET", url) as response:
            received = outcome(response.status_code, response.iter_raw())
        return Row(f"{megabytes} MB download", outcome(200, pieces), received)

    def event_stream(self, stop):
        sent = []

        def events(handler):
            while not (sent and stop.wait(0.05)):
                sent.append(b"data: %d\n\n" % len(sent))
                handler.connection.sendall(chunk(sent[-1]))

        script = self.origin.script(head("text/event-stream"), events, LAST)
        with self.front.client() as client, client.stream("GET", script.url) as response:
            received = outcome(response.status_code, response.iter_raw())
        return Row("event stream", outcome(200, sent), received)

    def websocket(self, stop):
        def echo(handler):
            while data := handler.rfile.read1(1 << 16):
                handler.connection.sendall(data)

        upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n\r\n"
        script = self.origin.script(f"HTTP/1.1 101 Switching Protocols\r\n{upgrade}".encode(), echo)
        sent, echoed, chance = hashlib.sha256(), hashlib.sha256(), random.Random(2)
        with connect(self.front.port) as client, client.makefile("rb") as answers:
            client.sendall(f"GET {script.url} HTTP/1.1\r\nHost: 127.0.0.1\r\n{upgrade}".encode())
            read_until(client, b"\r\n\r\n")
            while True:
                frame = b"\x82\xfe" + (60_000).to_bytes(2) + chance.randbytes(60_004)
                client.sendall(frame)
                sent.update(frame)
                echoed.update(answers.read(len(frame)))
                if stop.wait(0.03):
                    return Row("busy WebSocket", sent.hexdigest(), echoed.hexdigest())


class Client:
    """Odd seeds speak HTTP/2, and every third is watched, so that its pages are tagged."""

    def __init__(self, mix, seed):
        self.mix, self.chance, self.http2 = mix, random.Random(seed), seed % 2 == 1
        self.watched = seed % 3 == 0
        self.http = mix.front.client(http2=self.http2, source="127.0.0.8" if self.watched else None)
        # nginx, which speaks HTTP/2 for the origin, takes a 103 for the final answer.
        self.cases = [case for case in mix.cases if not (self.http2 and "103" in case[1])]

    def run(self, count):
        cases = self.chance.choices(self.cases, [weight for weight, *_ in self.cases], k=count)
        return [self._ask(*case) for _, *case in cases]

    def _ask(self, kind, method, script, status, body):
        script.requests.clear()
        if method is None:
            with connect(self.mix.front.port) as client:
                client.sendall(f"GET {script.url} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
                time.sleep(self.chance.choice([0, 0.01, 0.05]))
            return Row(kind, "", "")
        action = "tag" if self.watched and status != 304 else ""
        expected = BLOCKED if body is None else outcome(status, [body], action)
        url = self.mix.http2_base + script.path if self.http2 else script.url
        return Row(kind, expected, self._received(method, url, may_be_cut=kind.startswith("late")))

    def _received(self, method, url, may_be_cut):
        pieces, upload = [], bytes(100_000) if method == "POST" else None
        try:
            with self.http.stream(method, url, content=upload) as response:
                pieces.extend(response.iter_raw())
        except httpx.TransportError as error:
            return BLOCKED if may_be_cut and pieces == [b"<html>"] else repr(error)
        action = response.headers.get("x-rubricator-action", "")
        if (response.status_code, action) == (403, "block") and url in b"".join(pieces).decode():
            return BLOCKED
        return outcome(response.status_code, pieces, action)

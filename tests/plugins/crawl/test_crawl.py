import gzip
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address, ip_network
from itertools import pairwise

import pytest

from harness.command import run
from harness.web.origin import Origin, make_identity, whole
from rubricator.classifier.datasets import load_corpus
from rubricator.classifier.errors import InputError
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.plugins.crawl.archive import open_archive
from rubricator.plugins.crawl.crawler import CrawlBounds, crawl
from rubricator.plugins.crawl.fetching import MOST_PAGE_BYTES, is_public
from rubricator.plugins.crawl.seeds import read_seeds

FIRST_LOOPBACK = (ip_network("127.0.0.1/32"),)


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, or to (status, headers, body)."""

    def __init__(self, address, pages):
        super().__init__((address, 0), Handler)
        self.pages, self.paths, self.times = pages, [], []
        self.url = f"http://{address}:{self.server_port}"
        self.closing = threading.Event()

    def handle_error(self, request, client_address):
        """The crawler hangs up on what it does not want."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.server.times.append(time.monotonic())
        if self.path == "/silent":
            self.server.closing.wait()
            return
        page = self.server.pages.get(self.path, (404, {}, b""))
        status, headers, body = (200, {}, page.encode()) if isinstance(page, str) else page
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    sites = []

    def start(pages, address="127.0.0.1"):
        sites.append(site := Site(address, pages))
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        return site

    yield start
    for site in sites:
        site.closing.set()
        site.shutdown()
        site.server_close()


@pytest.fixture
def output(tmp_path):
    return tmp_path / "corpus.jsonl"


def linking(*paths):
    return "<p>Words.</p>" + "".join(f'<a href="{path}">more</a>' for path in paths)


def redirect(location):
    return 302, {"Location": location}, b""


def records(output):
    return [json.loads(line) for line in output.read_bytes().splitlines()]


async def problems_of(site, paths, output, **bounds):
    problems = {}
    await crawl(
        {site.url + path: ("chess",) for path in paths},
        output,
        CrawlBounds(**{"delay": 0, "allowed": FIRST_LOOPBACK} | bounds),
        lambda url, problem: problems.update({url.removeprefix(site.url): problem}),
    )
    return problems


def test_the_command_builds_a_corpus_with_neighbours(serve, output, tmp_path):
    site = serve({"/": linking("a?x=1#top", "gone"), "/a?x=1": linking("far"), "/far": linking()})
    (listing := tmp_path / "urls.txt").write_text(f"# mine\n{site.url} Chess, Board games\n")

    done = run("crawl", listing, "-o", output, "--allow-private", "--delay", 0)

    assert "holds 2 pages: 2 new; 1 not fetched" in done.stdout
    assert "/gone: status 404" in done.stderr
    assert "/far" not in site.paths
    first, second = examples = load_corpus(output).examples
    assert (first.topics, second.topics) == (("chess", "board-games"), None)
    assert Neighbourhood(examples, "greedy").neighbours(first.document) == [second.document]


def test_private_addresses_are_refused_by_default(serve, output, tmp_path):
    site = serve({"/": linking()})
    by_name = f"http://localhost:{site.server_port}/"
    (listing := tmp_path / "urls.txt").write_text(f"{site.url} chess\n{by_name} chess\n")

    done = run("crawl", listing, "-o", output, "--delay", 0)

    assert done.returncode == 1
    assert done.stderr.count("skipped") == 2
    assert all("private address" in line for line in done.stderr.splitlines())
    assert site.paths == []


async def test_no_redirect_or_link_leads_to_a_private_address(serve, output):
    inner = serve({"/": linking()}, "127.0.0.2")
    site = serve({"/away": redirect(inner.url), "/": linking(inner.url)})
    sly = serve({"/robots.txt": redirect(inner.url), "/": linking()})

    problems = await problems_of(site, ["/away", "/"], output)

    assert "private address" in problems["/away"]
    assert "private address" in problems[f"{inner.url}/"]
    assert "private address" in (await problems_of(sly, ["/"], output))["/"]
    assert inner.paths == []


def test_which_addresses_are_public():
    private = "10.0.0.1 127.0.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fe80::1 fd00::1"
    wrapped = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1 fec0::1"
    assert not any(is_public(ip_address(each)) for each in f"{private} {wrapped}".split())
    assert all(is_public(ip_address(each)) for each in ("11.1.1.1", "2a00::1", "64:ff9b::b01:101"))


async def test_robots_txt_is_obeyed_also_after_a_redirect(serve, output):
    rules = "\ufeffUser-agent: rubricator\nDisallow: /*secret\nAllow: /secret/open\n"
    site = serve({"/robots.txt": rules, "/secret/open": "Open.", "/by": redirect("/a/secret")})

    problems = await problems_of(site, ["/secret", "/secret/open", "/by"], output)

    assert problems["/secret"] == problems["/by"] == "robots.txt forbids it"
    assert site.paths == ["/robots.txt", "/secret/open", "/by"]


async def test_nothing_is_fetched_while_robots_txt_fails(serve, output):
    site = serve({"/robots.txt": (500, {}, b""), "/": linking()})

    await problems_of(site, ["/", "/a"], output)

    assert site.paths == ["/robots.txt"]


@pytest.mark.parametrize(("delay", "robots"), [(0.1, ""), (0, "User-agent: *\nCrawl-delay: 0.1")])
async def test_requests_to_a_host_keep_their_distance(serve, output, delay, robots):
    site = serve({"/robots.txt": robots, "/": linking("a", "b"), "/a": redirect("c")})

    await problems_of(site, ["/"], output, delay=delay)

    assert len(site.times) == 5
    assert min(later - earlier for earlier, later in pairwise(site.times)) >= 0.1


async def test_a_host_that_asks_for_a_pause_is_left_alone(serve, output):
    site = serve({"/a": (429, {}, b""), "/b": linking()})

    problems = await problems_of(site, ["/a", "/b"], output)

    assert "pause" in problems["/b"]
    assert "/b" not in site.paths


async def test_each_request_is_bounded(serve, output):
    huge = 200, {"Content-Encoding": "gzip"}, gzip.compress(b"word " * MOST_PAGE_BYTES, 1)
    film = 200, {"Content-Type": "video/mp4"}, b"\0"
    site = serve(
        {"/huge": huge, "/film": film, "/loop": redirect("loop"), "/ftp": redirect("ftp:x")}
    )

    problems = await problems_of(site, site.pages, output)
    problems |= await problems_of(site, ["/silent"], output, timeout=0.3)

    assert [len(record["html"]) for record in records(output)] == [MOST_PAGE_BYTES]
    assert "not a page" in problems["/film"]
    assert "redirects" in problems["/loop"]
    assert "no http" in problems["/ftp"]
    assert "too long" in problems["/silent"]


async def test_pages_are_decoded_by_their_charset(serve, output):
    site = serve(
        {"/": (200, {"Content-Type": "text/plain; charset=koi8-r"}, "шах".encode("koi8-r"))}
    )

    await problems_of(site, ["/"], output)

    assert records(output)[0]["text"] == "шах"


async def test_a_stopped_crawl_resumes_without_fetching_again(serve, output):
    site = serve({f"/{number}": linking(number + 1) for number in range(5)})
    await problems_of(site, ["/0"], output, depth=9, pages=3)
    assert len(records(output)) == 3
    output.write_bytes(output.read_bytes()[:-20])
    site.paths.clear()

    await problems_of(site, ["/0"], output, depth=4)

    assert site.paths == ["/robots.txt", "/2", "/3", "/4"]
    assert [record["url"][-1] for record in records(output)] == list("01234")


@pytest.mark.parametrize("content", ['{"url": "mine", "topics": []}\n', "notes without an end"])
def test_a_file_that_is_no_crawl_is_left_as_it_is(output, content):
    output.write_text(content)

    with pytest.raises(InputError, match="no crawl wrote"), open_archive(output):
        pass

    assert output.read_text() == content


def test_two_crawls_cannot_share_a_file(output):
    with open_archive(output), pytest.raises(InputError, match="another"), open_archive(output):
        pass


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "a.example/x,y/z\tchess; go\r\n\r\nhttps://b.example\n"),
        ("a.csv", "https://a.example/x,y/z,chess,go\nb.example,\n"),
        ("a.csv", '\ufeffURL;Topic\nhttps://a.example/x,y/z;"chess;go"\nb.example;\n'),
        ("a.jsonl", '{"url": "a.example/x,y/z", "topics": ["chess", "go"]}\n{"url": "b.example"}'),
    ],
)
def test_lists_are_read_in_their_usual_forms(tmp_path, name, text):
    (path := tmp_path / name).write_text(text, newline="")

    assert read_seeds(path) == {
        "https://a.example/x,y/z": ("chess", "go"),
        "https://b.example/": None,
    }


def test_a_bad_line_of_the_list_is_named(tmp_path):
    (path := tmp_path / "urls.txt").write_text("a.example chess\nfile:///notes chess\n")

    with pytest.raises(InputError, match=r"urls\.txt:2: .* no http"):
        read_seeds(path)


def test_over_tls_only_a_site_with_a_trusted_certificate_is_fetched(output, tmp_path):
    make_identity(tmp_path)
    with Origin(tmp_path / "site.pem") as site:
        page = site.script(whole(b"<p>Openings and endgames.</p>"))
        (listing := tmp_path / "urls.txt").write_text(f"{page.url} chess\n")
        command = "crawl", listing, "-o", output, "--allow-private", "--delay", 0

        assert "certificate" in run(*command).stderr
        assert page.requests == []
        run(*command, env={"SSL_CERT_FILE": tmp_path / "ca.pem"})

    (record,) = records(output)
    assert record["url"] == page.url
    assert "endgames" in record["html"]

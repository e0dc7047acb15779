"""Responses that break the rules, and that Chromium shows all the same."""

import subprocess

import pytest

from harness.browser import chromium, profile
from harness.programs import PATIENCE, require
from harness.samples import CASINO_PAGE, RECIPE_PAGE
from harness.web.http2 import Http2Site
from harness.web.origin import CLOSE, LAST, chunk

OK = b"HTTP/1.1 200 OK\r\n"
TYPE = b"Content-Type: text/html\r\n"
LENGTH = b"Content-Length: SIZE\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"


def plain(page):
    return page


def chunked(page):
    return chunk(page) + LAST


HTTP1 = {
    "length twice": (OK + TYPE + LENGTH * 2, plain),
    "list of lengths": (OK + TYPE + b"Content-Length: SIZE, SIZE\r\n", plain),
    "leading zeros": (OK + TYPE + b"Content-Length: 00SIZE\r\n", plain),
    "length no number": (OK + TYPE + b"Content-Length: -1\r\n", plain),
    "empty length": (OK + TYPE + b"Content-Length:\r\n", plain),
    "length and chunked": (OK + TYPE + b"Content-Length: 5\r\n" + CHUNKED, chunked),
    "chunked twice": (OK + TYPE + CHUNKED * 2, chunked),
    "unknown coding": (OK + TYPE + b"Transfer-Encoding: binary\r\n" + LENGTH, plain),
    "coding and chunked": (OK + TYPE + b"Transfer-Encoding: identity, Chunked\r\n", chunked),
    "chunked in 1.0": (b"HTTP/1.0 200 OK\r\n" + TYPE + CHUNKED, plain),
    "space in a name": (OK + TYPE + b"X Powered By: hope\r\n" + LENGTH, plain),
    "space after a name": (OK + b"Content-Type : text/html\r\nContent-Length : SIZE\r\n", plain),
    "no colon, no name": (OK + b"nonsense\r\n: x\r\n" + TYPE + LENGTH, plain),
    "folded": (OK + b"Content-Type:\r\n\ttext/html\r\n" + LENGTH, plain),
    "bare CR": (OK + b"X-A: b\r" + TYPE + LENGTH, plain),
    "blank line first": (b"\r\n\r\n" + OK + TYPE + LENGTH, plain),
    "odd status line": (b"http/1.1  200OK\r\n" + TYPE + LENGTH, plain),
    "chunks with bare LF": (OK + TYPE + CHUNKED, lambda p: b"%x \n%s\n0\n\n" % (len(p), p)),
    "odd trailer": (OK + TYPE + CHUNKED, lambda page: chunk(page) + b"0\r\na b: c\r\n\r\n"),
}
HTTP2 = {
    "space at the end": [("x-hacker", "apply here ")],
    "space at the start": [("x-a", "\t b")],
    "length twice": [("content-length", "SIZE")] * 2,
    "length and space": [("content-length", "SIZE ")],
    "connection": [("connection", "keep-alive"), ("keep-alive", "timeout=5")],
}


@pytest.fixture(scope="module")
def url_of(origin, identity):
    def url_of(version, name, page):
        size = str(len(page))
        if version == 2:
            fields = [(key, value.replace("SIZE", size)) for key, value in HTTP2[name]]
            return site.page([("content-type", "text/html"), *fields], page)
        head, frame = HTTP1[name]
        return origin.script(
            head.replace(b"SIZE", size.encode()) + b"\r\n" + frame(page), CLOSE
        ).url

    with Http2Site(identity / "site.pem") as site:
        yield url_of


CASES = [(1, name) for name in HTTP1] + [(2, name) for name in HTTP2]


@pytest.mark.parametrize(("version", "name"), CASES)
def test_a_strict_client_gets_one_framing_and_the_page_is_still_read(proxy, url_of, version, name):
    recipe = proxy.get(url_of(version, name, RECIPE_PAGE), http2=version == 2)
    casino = proxy.get(url_of(version, name, CASINO_PAGE), http2=version == 2)

    assert (recipe.content, casino.status_code) == (RECIPE_PAGE, 403)
    assert recipe.headers["content-type"] == "text/html"
    framing = [key for key, _ in recipe.headers.multi_items() if key.endswith(("length", "coding"))]
    assert len(framing) <= 1


def test_curl_gets_each_page(embedded, url_of):
    urls = [url_of(*case, RECIPE_PAGE) for case in CASES]
    proxy = ("-x", f"127.0.0.1:{embedded.port}", "--noproxy", "", "--cacert", embedded.ca)

    done = subprocess.run(
        [require("curl"), "-sS", *proxy, *urls], capture_output=True, timeout=PATIENCE, check=True
    )

    assert done.stdout == RECIPE_PAGE * len(CASES)


def test_chromium_gets_each_page_with_the_proxy_as_without(embedded, url_of):
    with chromium() as browser:
        for options in {"ignore_https_errors": True}, {"proxy_port": embedded.port}:
            with profile(browser, **options) as context:
                page = context.new_page()
                got = {case: page.goto(url_of(*case, RECIPE_PAGE)).body() for case in CASES}
            assert got == dict.fromkeys(CASES, RECIPE_PAGE)


@pytest.mark.parametrize(
    "head",
    [OK + b"Content-Length: 2\r\nContent-Length: 3\r\n", b"SSH-2.0-server\r\n"],
    ids=range(2),
)
def test_what_browsers_refuse_is_refused(proxy, origin, head):
    assert proxy.get(origin.script(head + b"\r\nabc", CLOSE).url).status_code == 502


@pytest.mark.parametrize("status", [b"204 No Content", b"304 Not Modified"])
def test_a_response_without_a_body_may_claim_to_be_chunked(proxy, origin, status):
    url = origin.script(b"HTTP/1.1 %s\r\n%s\r\n" % (status, CHUNKED)).url

    with proxy.client() as client:
        assert [client.get(url).status_code for _ in range(2)] == [int(status[:3])] * 2

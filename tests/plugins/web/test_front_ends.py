"""What holds alike for the proxy, the addon in mitmdump, and Squid with our ICAP service."""

import gzip
import hashlib
import random
import time
import zlib
from email.utils import formatdate
from functools import partial
from threading import Event

import brotli
import httpx
import pytest

from harness.programs import PATIENCE
from harness.samples import CASINO_PAGE, CASINO_TEXT, RECIPE_PAGE
from harness.web.origin import CLOSE, LAST, chunk, head, whole
from rubricator.plugins.web.gate.decoding import zstd

PRELUDE = b"<!doctype html><html><head><meta charset=utf-8></head><body>"
MEGABYTE = bytes(range(256)) * 4096
CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": brotli.compress,
    "zstd": zstd.compress,
}


def received(front, url, **options):
    """The status, the bytes as they were sent, and whether the response was whole."""
    body = b""
    with front.client(**options) as client, client.stream("GET", url) as response:
        try:
            for piece in response.iter_raw():
                body += piece
        except httpx.TransportError:
            return response.status_code, body, False
    return response.status_code, body, True


def test_a_casino_page_gets_a_block_page_that_says_what_why_and_whom_to_ask(front, origin):
    url = origin.script(whole(CASINO_PAGE)).url

    response = front.get(url + "?session=secret")

    reference = response.headers["x-rubricator-reference"]
    assert (response.status_code, response.headers["cache-control"]) == (403, "no-store")
    for expected in (url, "classified as gambling", "it@example.org", reference):
        assert expected in response.text
    assert "roulette" not in response.text
    [entry] = front.logged(lambda entry: entry.url.startswith(url))
    assert (entry.reference, entry.url, entry.client) == (reference, url, "127.0.0.1")


@pytest.mark.parametrize("coding", CODINGS)
def test_compressed_pages_are_read_and_pass_as_they_were_sent(front, origin, coding):
    recipe, casino = map(CODINGS[coding], (RECIPE_PAGE, CASINO_PAGE))

    allowed = received(front, origin.script(whole(recipe, Content_Encoding=coding)).url)
    blocked = received(front, origin.script(whole(casino, Content_Encoding=coding)).url)

    assert allowed == (200, recipe, True)
    assert blocked[0] == 403


def test_only_codings_that_we_can_read_are_asked_for(front, origin):
    script = origin.script(whole(RECIPE_PAGE))

    front.get(script.url, {"Accept-Encoding": "gzip, dcb, zstd;q=0.5, *"})

    assert script.requests[0]["Accept-Encoding"] == "gzip, zstd;q=0.5"


def test_a_page_that_a_browser_opens_is_asked_for_whole(front, origin):
    script = origin.script(whole(RECIPE_PAGE))

    front.get(script.url, {"Accept": "text/html", "Range": "bytes=5-"})

    assert script.requests[0]["Range"] is None


def test_a_blocked_url_never_reaches_its_origin(front, origin):
    script = origin.script(whole(RECIPE_PAGE))

    assert front.get(f"{script.url}/forbidden").status_code == 403
    assert script.requests == []


def test_an_allowed_url_is_not_blocked_for_its_content(front, origin):
    assert front.get(origin.script(whole(CASINO_PAGE)).url + "/trusted").content == CASINO_PAGE


def test_text_on_the_block_page_stays_text(front):
    page = front.get("http://blocked.test/'onload=x&lt;").text

    assert "Not &lt;b&gt;here&lt;/b&gt;." in page
    assert "/&#39;onload=x&amp;lt;" in page


def test_rules_see_the_client_and_a_cache_does_not_get_round_them(front, origin):
    url = origin.script(
        whole(RECIPE_PAGE, Cache_Control="max-age=600", Date=formatdate(usegmt=True))
    ).url

    statuses = [front.get(url, source=each).status_code for each in ("127.0.0.1", "127.0.0.7")]

    assert statuses == [200, 403]


@pytest.mark.parametrize("content_type", ["text/html", "image/png"])
def test_verdict_headers_from_the_origin_never_survive(front, origin, content_type):
    forged = {"X_Rubricator_Action": "allow", "x_rubricator_topics": "education"}
    url = origin.script(whole(RECIPE_PAGE, content_type, **forged)).url

    allowed, tagged = front.get(url), front.get(url, source="127.0.0.8")

    assert allowed.content == tagged.content == RECIPE_PAGE
    assert not [name for name in allowed.headers if "rubricator" in name]
    assert tagged.headers["x-rubricator-action"] == "tag"
    assert "education" not in tagged.headers["x-rubricator-topics"]
    assert content_type != "text/html" or "food" in tagged.headers["x-rubricator-topics"]


@pytest.mark.parametrize(
    "response",
    [
        whole(CASINO_PAGE, None),
        whole(CASINO_PAGE, "unknown/unknown"),
        whole(CASINO_PAGE, "TEXT/HTML;charset=bogus"),
        whole(CASINO_PAGE, "image/png, text/html"),
        whole(CASINO_PAGE, status="404 Not Found"),
        whole(CASINO_PAGE, Content_Encoding="none"),
        whole(CASINO_PAGE.decode().encode("utf-16"), "text/html"),
        whole(CASINO_PAGE.decode().encode("utf-16-be"), "text/html; charset=utf-16be"),
        whole(CASINO_TEXT.encode(), "text/plain"),
        whole(PRELUDE + b" " * 700_000 + CASINO_PAGE),
        whole(gzip.compress(PRELUDE + b"<i></i>" * 700_000 + CASINO_PAGE), Content_Encoding="gzip"),
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + whole(CASINO_PAGE),
    ],
    ids=range(12),
)
def test_what_a_browser_would_show_is_read(front, origin, response):
    status, body, _ = received(front, origin.script(response).url)

    # On a slow machine the largest may outlast the deadline, and be cut off instead.
    assert status == 403 or (len(response) > 4000 and b"roulette" not in body)


@pytest.mark.parametrize("content_type", ["application/octet-stream", "text/javascript"])
def test_what_a_browser_would_not_show_is_not_read(front, origin, content_type):
    assert front.get(origin.script(whole(CASINO_PAGE, content_type)).url).content == CASINO_PAGE


def test_gambling_words_in_a_script_do_not_block_a_recipe(front, origin):
    page = b"<script>/*" + CASINO_TEXT.encode() * 3000 + b"*/</script>" + RECIPE_PAGE

    assert received(front, origin.script(whole(page)).url) == (200, page, True)


def test_a_slow_harmless_page_is_released_before_its_end_and_arrives_whole(front, origin):
    go_on = Event()
    script = origin.script(head() + chunk(PRELUDE), go_on, chunk(RECIPE_PAGE) + LAST)

    with front.client() as client, client.stream("GET", script.url) as response:
        pieces = response.iter_raw()
        start = next(pieces)
        go_on.set()

        assert start + b"".join(pieces) == PRELUDE + RECIPE_PAGE
    assert len(front.logged(lambda entry: entry.url == script.url)) == 1


@pytest.mark.parametrize("opening", [PRELUDE, RECIPE_PAGE * 5], ids=["blank", "harmless"])
def test_a_page_released_before_its_text_is_cut_off(front, origin, opening):
    go_on = Event()
    script = origin.script(head() + chunk(opening), go_on, chunk(CASINO_PAGE) + LAST)

    with front.client() as client, client.stream("GET", script.url) as response:
        pieces = response.iter_raw()
        start = b""
        while start != opening:
            start += next(pieces)
        go_on.set()

        with pytest.raises(httpx.TransportError):
            next(pieces)
    [entry] = front.logged(lambda entry: entry.url == script.url)
    assert entry.action == "block"


@pytest.mark.parametrize("seed", range(2))
def test_pauses_change_no_verdict(front, origin, seed):
    chance = random.Random(seed)
    harmless = b"<p>" + CASINO_TEXT[:130].encode() + RECIPE_PAGE * 3
    for page, action in (harmless, "allow"), (RECIPE_PAGE * 5 + CASINO_PAGE, "block"):
        cut = 133 if page is harmless else chance.randrange(len(page) - len(CASINO_PAGE))
        pause = partial(lambda seconds, _: time.sleep(seconds), chance.uniform(0.1, 0.3))
        url = origin.script(head() + chunk(page[:cut]), pause, chunk(page[cut:]) + LAST).url

        body = received(front, url)[1]

        assert body == page if action == "allow" else b"roulette" not in body
        assert [each.action for each in front.logged(lambda e, url=url: e.url == url)] == [action]


def test_an_endless_casino_page_is_blocked_and_its_origin_dropped(front, origin):
    script = origin.script(head(), *[chunk(CASINO_PAGE * 100)] * 100_000)

    assert front.get(script.url).status_code == 403
    if front.ca:  # When Squid lets go of an origin is Squid's affair.
        assert script.finished.wait(PATIENCE)
        assert script.sent < 100e6


def test_a_page_that_breaks_off_is_still_judged(front, origin):
    url = origin.script(head(length=100_000) + CASINO_PAGE, CLOSE).url

    status, body, _ = received(front, url)

    assert status in (403, 502) and b"roulette" not in body


@pytest.mark.parametrize("content_type", ["text/event-stream", "video/mp4", None])
def test_what_is_not_text_passes_piece_by_piece(front, origin, content_type):
    go_on = Event()
    script = origin.script(head(content_type) + chunk(b"\0one"), go_on, chunk(b"two") + LAST)

    with front.client() as client, client.stream("GET", script.url) as response:
        pieces = response.iter_raw()
        assert next(pieces) == b"\0one"
        go_on.set()
        assert list(pieces) == [b"two"]


@pytest.mark.parametrize("content_type", ["application/zip", "text/html"])
def test_memory_does_not_grow_with_a_download(front, origin, content_type):
    piece = (RECIPE_PAGE * 2000)[: 1 << 20]
    script = origin.script(head(content_type, 100 << 20), *[piece] * 100)
    front.get(origin.script(whole(piece, content_type)).url)
    before, size, peak = front.megabytes(), 0, 0

    with front.client() as client, client.stream("GET", script.url) as response:
        for data in response.iter_raw(10 << 20):
            size, peak = size + len(data), max(peak, front.megabytes())

    assert size == 100 << 20
    assert peak - before < 50


def test_a_compression_bomb_is_blocked_in_bounded_memory(front, origin):
    bomb = gzip.compress(PRELUDE) + gzip.compress(b" " * (10 << 20)) * 100
    url = origin.script(whole(bomb, Content_Encoding="gzip")).url
    before = front.megabytes()

    status, body, is_whole = received(front, url)

    assert b"expands too far" in body if status == 403 else not is_whole
    assert front.megabytes() - before < 50
    [entry] = front.logged(lambda entry: entry.url == url)
    assert (entry.action, entry.stage) == ("block", "unreadable")
    assert entry.facts["unreadable"] == "it expands too far"


def test_an_upload_reaches_the_origin_before_it_is_finished(front, origin):
    started, digest = Event(), hashlib.sha256()

    def receive(handler):
        for piece in handler.body():
            started.set()
            digest.update(piece)

    def upload():
        yield MEGABYTE
        assert started.wait(PATIENCE)
        yield MEGABYTE

    with front.client() as client:
        response = client.post(origin.script(receive, whole(b"ok")).url, content=upload())

    assert response.content == b"ok"
    assert digest.digest() == hashlib.sha256(MEGABYTE * 2).digest()


def test_an_upload_to_a_blocked_site_gets_the_block_page(front):
    with front.client() as client:
        assert client.post("http://blocked.test/", content=MEGABYTE[:50_000]).status_code == 403


def test_one_connection_carries_every_kind_of_exchange_without_mixing_them(front, origin):
    part = {"status": "206 Partial Content", "Content_Range": "bytes 5-9/100"}
    hints = b"HTTP/1.1 103 Early Hints\r\n\r\n"
    exchanges = [
        ("GET", [whole(RECIPE_PAGE)], 200, RECIPE_PAGE),
        ("GET", [whole(CASINO_PAGE)], 403, None),
        ("HEAD", [head(length=999)], 200, b""),
        ("GET", [head(status="304 Not Modified")], 304, b""),
        ("GET", [head(Content_Encoding="gzip") + chunk(CASINO_PAGE)], 403, None),
        ("GET", [head(length=0, status="204 No Content")], 204, b""),
        ("GET", [whole(b"56789", **part)], 206, b"56789"),
        ("GET", [whole(b"")], 200, b""),
        ("GET", [hints[:10], hints[10:] + hints, whole(RECIPE_PAGE)], 200, RECIPE_PAGE),
        ("GET", [head() + chunk(RECIPE_PAGE) + b"0\r\nDigest: x\r\n\r\n"], 200, RECIPE_PAGE),
        ("GET", [head(), *(chunk(bytes([b])) for b in RECIPE_PAGE), LAST], 200, RECIPE_PAGE),
    ]
    with front.client() as client:
        for method, steps, status, body in exchanges:
            response = client.request(method, origin.script(*steps).url)
            assert response.status_code == status
            assert body is None or response.content == body
            assert client.head("http://blocked.test/").status_code == 403


def test_under_an_allow_list_a_redirect_and_a_cached_copy_still_lead_to_the_page(front, origin):
    recipe = origin.script(whole(RECIPE_PAGE)).url
    moved = origin.script(whole(b"Moved", status="302 Found", Location=recipe)).url
    cached = origin.script(head(length=0, status="304 Not Modified")).url
    other = origin.script(whole(b"<p>Minutes of the council's meeting.")).url

    urls = (moved, recipe, cached, other)
    assert [front.get(url, source="127.0.0.9").status_code for url in urls] == [302, 200, 304, 403]

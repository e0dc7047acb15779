import base64
import gzip
import html
import random

import pytest

from harness.samples import CASINO_PAGE, CASINO_TEXT, RECIPE_PAGE, RECIPE_TEXT
from rubricator.classifier.reading.html.page import WINDOW, read_page
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.web.gate import gate as limits
from rubricator.plugins.web.gate.gate import Gate, request_changes, screen
from rubricator.policies.context import Channel, Context

CONTEXT = Context(Channel.WEB, "http://example.org/")
PADDINGS = {
    "spaces": (b"", b" ", b""),
    "comment": (b"<!--", b"lorem ipsum ", b"-->"),
    "script": (b"<script>", b"if (a<b) lorem('</p>');", b"</script>"),
    "style": (b"<STYLE media=all>", b"lorem { ipsum: 0 }", b"</STYLE>"),
    "attribute": (b"<img alt='' src = \"data:", b"lorem > ipsum ", b'">'),
    "unclosed tags": (b"", b"<div>", b""),
    "script in a title": (b"<title><script></title>", b" ", b""),
    "script in a script": (b"<script><!--<script>", b"lorem ", b"</script><!--</script>"),
    "noscript": (b"<noscript><!--", b"lorem ", b"</noscript>"),
    "visible text": (b"", RECIPE_TEXT.encode(), b""),
    "entities": (b"<p>", b"&nbsp;", b"</p>"),
}


@pytest.fixture(scope="module")
def judge():
    return Judge.load()


def gate_for(judge, content_type="text/html", accept="", status=200, **fields):
    response = {"content-type": content_type} | {k.replace("_", "-"): v for k, v in fields.items()}
    return screen(judge, CONTEXT, "GET", {"accept": accept}, status, response, hold=1.0)


def drive(gate, *steps):
    """Each step is bytes, "tick" or "end". Returns the bytes let out."""
    out = b""
    for step in steps:
        gate.next_pause()
        getattr(gate, step)() if isinstance(step, str) else gate.feed(step)
        while gate.due:
            gate.look()
        out += gate.take()
    return out


def in_pieces(body, size=65535):
    return [body[start : start + size] for start in range(0, len(body), size)]


def test_a_page_is_held_until_the_deadline_and_no_longer(judge):
    gate = gate_for(judge)

    assert (gate.next_pause(), drive(gate, RECIPE_PAGE * 10)) == (1.0, b"")
    assert drive(gate, "tick") == RECIPE_PAGE * 10
    assert (gate.settled, gate.next_pause()) == (False, None)


def test_a_blocked_page_that_falls_silent_counts_as_ended(judge):
    gate, waited = gate_for(judge), 0
    drive(gate, RECIPE_PAGE, "tick", CASINO_PAGE)
    while not gate.settled:
        waited += gate.next_pause()
        assert drive(gate, "tick") == b""

    assert gate.blocked and waited == pytest.approx(limits.STALL, abs=1)


def test_an_opening_alone_does_not_block_a_harmless_page(judge):
    opening, gate = b"<p>" + CASINO_TEXT[:130].encode(), gate_for(judge)

    assert drive(gate, opening, "tick", "tick") == b"" and gate.verdict.blocks
    assert drive(gate, RECIPE_PAGE * 3, "end") == opening + RECIPE_PAGE * 3


@pytest.mark.parametrize("seed", range(40))
def test_the_verdict_is_that_of_the_whole_page_wherever_the_pauses_fall(judge, seed):
    chance = random.Random(seed)
    parts = [RECIPE_PAGE * 5, RECIPE_PAGE, CASINO_PAGE, CASINO_TEXT[:130].encode(), b"<!--", b"-->"]
    page = b"".join(chance.choices([*parts, b" " * (WINDOW - 300)], k=4))
    coding, body = chance.choice([("", page), ("gzip", gzip.compress(page))])
    cuts = sorted(chance.choices(range(len(body)), k=6))
    steps = []
    for start, end in zip([0, *cuts], [*cuts, len(body)], strict=True):
        steps += [body[start:end]] + ["tick"] * chance.randrange(4)
    gate = gate_for(judge, content_encoding=coding)
    whole = judge.document(read_page(page, url=CONTEXT.url), CONTEXT)

    out = drive(gate, *steps, "end")

    assert (gate.verdict.action, gate.verdict.scores) == (whole.action, whole.scores)
    assert out == body if not whole.blocks else body.startswith(out)
    if whole.blocks and not coding:
        assert not judge.document(read_page(out, url=CONTEXT.url), CONTEXT).blocks


@pytest.mark.parametrize("content_type", ["text/html", "text/plain; charset=utf-8"])
def test_text_is_found_however_much_comes_before_and_after_it(judge, content_type):
    filler = b" ".join(b"%x entry" % number for number in range(400_000)) + RECIPE_PAGE
    harmless, padded = gate_for(judge, content_type), gate_for(judge, content_type)

    assert drive(harmless, *in_pieces(filler), "end") == filler
    assert drive(padded, *in_pieces(filler + CASINO_PAGE + filler[:WINDOW]), "end") == b""
    assert padded.blocked.matched == ("gambling",)


@pytest.mark.parametrize(
    ("content_type", "page"),
    [
        ("text/html", f'<iframe srcdoc="{html.escape(CASINO_PAGE.decode())}"></iframe>'),
        (
            "text/html",
            f"<embed src='data:text/html;base64,{base64.b64encode(CASINO_PAGE).decode()}'>",
        ),
        ("text/html", f'<object data=" DATA:,{CASINO_TEXT}"></object>'),
        (
            "text/html",
            f"<p>{RECIPE_TEXT}<div><template shadowrootmode=open>{CASINO_TEXT}</template>",
        ),
        ("application/xhtml+xml", f"<p><![CDATA[{CASINO_TEXT}]]></p>"),
        (
            "image/svg+xml",
            f'<!DOCTYPE svg [<!ENTITY a "{CASINO_TEXT}">]><svg><text>&a;</text></svg>',
        ),
        ("text/html, text/plain", f"<!--{CASINO_TEXT}"),
        ("", f"<x><!--{CASINO_TEXT}"),
        ("text/css", CASINO_TEXT),
    ],
    ids=range(9),
)
def test_text_is_read_wherever_a_browser_shows_it(judge, content_type, page):
    gate = gate_for(judge, content_type, "text/html")

    assert drive(gate, page.encode(), "end") == b""
    assert gate.blocked.matched == ("gambling",)


def test_no_more_than_the_limit_is_held(judge):
    gate, body = gate_for(judge), b" " * (limits.MAX_HELD + (1 << 17))

    assert len(drive(gate, *in_pieces(body))) > limits.MAX_HELD
    assert b"roulette" not in drive(gate, CASINO_PAGE, "end")
    assert gate.blocked


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("padding", PADDINGS)
def test_padding_before_the_text_hides_nothing(judge, padding, encoding):
    opening, filler, closing = PADDINGS[padding]
    body = opening + filler * (5 * WINDOW // 4 // len(filler)) + closing + CASINO_PAGE
    gate = gate_for(judge)

    assert drive(gate, *in_pieces(body.decode().encode(encoding)), "end") == b""
    assert gate.blocked.matched == ("gambling",)


@pytest.mark.parametrize("offset", range(-12, 4, 3))
def test_a_script_across_the_edge_of_a_window_is_not_taken_for_text(judge, offset):
    script = b"<script>" + CASINO_TEXT.encode() * 10 + b"</script>"
    for before in (WINDOW + offset, WINDOW + offset + 9 - len(script)):
        body = b" " * before + script + RECIPE_PAGE
        gate = gate_for(judge)

        assert drive(gate, body, "end") == body
        assert "food" in gate.verdict.topics


@pytest.mark.parametrize("seed", range(30))
def test_however_a_page_arrives_it_passes_whole_or_is_blocked_before_its_end(judge, seed):
    chance = random.Random(seed)
    for page in (RECIPE_PAGE, CASINO_PAGE):
        steps = ["tick"] * chance.randrange(6)
        for piece in in_pieces(page, chance.choice([40, 300, 2000])):
            steps += ["tick"] * (chance.random() < 0.3) + [piece]
        gate = gate_for(judge)

        out = drive(gate, *steps, "end")

        assert page.startswith(out)
        assert (out == page) == (page is RECIPE_PAGE) == (not gate.blocked)


@pytest.mark.parametrize(
    ("content_type", "accept", "read"),
    [
        ("application/xhtml+xml", "", True),
        ("nonsense", "", True),
        ("image/svg+xml", "text/html,*/*", True),
        ("image/svg+xml", "image/*", False),
        ("application/json", "text/html", True),
        ("application/json", "*/*", False),
        ("application/pdf", "text/html", False),
        ("text/event-stream", "", False),
    ],
)
def test_only_what_a_browser_shows_as_a_page_is_gated(judge, content_type, accept, read):
    assert isinstance(gate_for(judge, content_type, accept), Gate) == read


def test_a_download_labelled_as_plain_text_streams_unless_sniffing_is_forbidden(judge):
    strict = gate_for(judge, "text/plain", x_content_type_options="nosniff")

    assert drive(gate_for(judge, "text/plain"), b"PK\3\4") == b"PK\3\4"
    assert drive(strict, b"PK\3\4") == b""


@pytest.mark.parametrize(
    ("coding", "body", "cause"),
    [
        ("gzip", b"not gzip at all", "damaged"),
        ("gzip, foo", CASINO_PAGE, "unknown way"),
        ("identity, gzip", gzip.compress(RECIPE_PAGE) + CASINO_PAGE, "unknown way"),
        ("dcb", b"\xffDCB", "unknown way"),
        ("gzip," * 4, b"", "more than 3 times"),
        ("gzip", gzip.compress(RECIPE_PAGE) + gzip.compress(b" " * (1 << 20)) * 80, "too far"),
    ],
    ids=range(6),
)
def test_a_body_that_the_site_made_unreadable_is_blocked(judge, coding, body, cause):
    gate = gate_for(judge, content_encoding=coding)

    assert drive(gate, body, "end") == b""
    assert gate.blocked.stage == "unreadable" and cause in gate.blocked.reason


@pytest.mark.parametrize(
    ("content_type", "accept", "fields", "blocked"),
    [
        ("text/html", "*/*", {"content_encoding": "gzip"}, True),
        ("text/html", "text/html", {}, True),
        ("image/png", "text/html", {}, True),
        ("text/html", "text/html", {"content_range": "bytes 0-99/100"}, False),
        ("text/html", "*/*", {}, False),
        ("text/plain", "*/*", {}, False),
        ("video/mp4", "*/*", {}, False),
    ],
)
def test_a_range_is_blocked_only_where_it_may_hide_a_page(
    judge, content_type, accept, fields, blocked
):
    fields = {"content_range": "bytes 50-99/100"} | fields
    outcome = gate_for(judge, content_type, accept, 206, **fields)

    assert (not isinstance(outcome, Gate) and outcome.blocks) == blocked


def test_a_browser_that_opens_a_page_is_made_to_ask_for_all_of_it():
    assert request_changes({"accept": "text/html", "range": "bytes=5-"})["range"] == ""
    assert request_changes({"accept": "*/*", "range": "bytes=5-"}) == {}

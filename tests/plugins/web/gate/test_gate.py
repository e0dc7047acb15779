import random

import pytest

from harness.samples import CASINO_PAGE, CASINO_TEXT, RECIPE_PAGE
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.web.gate import gate as limits
from rubricator.plugins.web.gate.gate import Gate, screen
from rubricator.plugins.web.gate.windows import WINDOW
from rubricator.policies.context import Channel, Context

CONTEXT = Context(Channel.WEB, "http://example.org/")
PADDINGS = {
    "spaces": (b"", b" ", b""),
    "comment": (b"<!--", b"lorem ipsum ", b"-->"),
    "script": (b"<script>", b"if (a<b) lorem('</p>');", b"</script>"),
    "style": (b"<STYLE media=all>", b"lorem { ipsum: 0 }", b"</STYLE>"),
    "attribute": (b"<img alt='' src = \"data:", b"lorem > ipsum ", b'">'),
    "unclosed tags": (b"", b"<div>", b""),
    "entities": (b"<p>", b"&nbsp;", b"</p>"),
}


@pytest.fixture(scope="module")
def judge():
    return Judge.load()


def gate_for(judge, content_type="text/html", accept="", **fields):
    response = {"content-type": content_type} | {k.replace("_", "-"): v for k, v in fields.items()}
    return screen(judge, CONTEXT, "GET", {"accept": accept}, 200, response, hold=1.0)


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
    gate, waited = gate_for(judge), 0
    drive(gate, b"<html>")
    gate.tick()
    waited += limits.FIRST_PAUSE
    while not gate.open:
        waited += gate.next_pause()
        out = drive(gate, "tick")

    assert (waited, out, gate.settled) == (pytest.approx(1.0), b"<html>", False)


def test_enough_text_settles_a_page_at_the_first_pause_and_marks_it_partial(judge):
    gate = gate_for(judge)

    assert drive(gate, RECIPE_PAGE * 10, "tick", b"more") == RECIPE_PAGE * 10 + b"more"
    assert gate.settled and gate.verdict.partial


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
        ("application/json", "text/html", False),
        ("text/event-stream", "", False),
    ],
)
def test_only_what_a_browser_shows_as_a_page_is_gated(judge, content_type, accept, read):
    assert isinstance(gate_for(judge, content_type, accept), Gate) == read


def test_a_download_labelled_as_plain_text_streams_unless_sniffing_is_forbidden(judge):
    strict = gate_for(judge, "text/plain", x_content_type_options="nosniff")

    assert drive(gate_for(judge, "text/plain"), b"PK\3\4") == b"PK\3\4"
    assert drive(strict, b"PK\3\4") == b""


def test_a_body_that_cannot_be_decoded_is_left_to_on_error(judge):
    gate = gate_for(judge, content_encoding="gzip")

    assert drive(gate, b"not gzip at all", "end") == b"not gzip at all"
    assert (gate.verdict.action, gate.verdict.unscanned) == ("tag", True)

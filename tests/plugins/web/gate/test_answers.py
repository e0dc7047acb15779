import gzip
import json
import multiprocessing
import random
from dataclasses import replace
from threading import Event

import pytest

from harness.samples import CASINO_TEXT, RECIPE_PAGE, RECIPE_TEXT
from harness.web.origin import LAST, chunk, head, whole
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.shells import LIFETIME, MOST_ANSWERS, Shells
from rubricator.plugins.web.gate.answers import MAX_ANSWER
from rubricator.plugins.web.gate.gate import Gate, screen
from rubricator.policies.context import Channel, Context

JSON = "application/json"
SHELL = b'<title>App</title><div id="root"></div><script src="/app.js"></script>'
CASINO = json.dumps({"items": [{"id": 7, "text": CASINO_TEXT}]}).encode()
RECIPE = json.dumps({"text": RECIPE_TEXT}).encode()
PAGE, API = "https://tqx.example/", "https://api.tqx.example/items"


@pytest.fixture(scope="module")
def loaded():
    return Judge.load()


@pytest.fixture
def judge(loaded):
    return Judge(loaded.policy, loaded.model)


def fetch(judge, url, *steps, kind=JSON, request=None, fields=None, **context):
    """Each step is bytes or "tick". Returns "unread", "blocked" or the bytes let out."""
    context = replace(Context(Channel.WEB, url, client="10.0.0.1", time=1000), **context)
    response = {"content-type": kind} | (fields or {})
    gate, out = screen(judge, context, "GET", request or {}, 200, response, 1.0), b""
    if not isinstance(gate, Gate):
        return "blocked" if gate.blocks else "unread"
    for step in (*steps, "end"):
        getattr(gate, step)() if isinstance(step, str) else gate.feed(step)
        while gate.due:
            gate.look()
        out += gate.take()
    return "blocked" if gate.blocked else out


def open_page(judge, *steps, url=PAGE):
    assert fetch(judge, url, *steps, kind="text/html") != "blocked"


def test_only_the_first_answers_after_a_shell_are_read(judge):
    open_page(judge, SHELL)

    answers = [fetch(judge, API, RECIPE) for _ in range(MOST_ANSWERS + 1)]

    assert answers == [RECIPE] * MOST_ANSWERS + ["unread"]


def test_a_blocked_answer_stays_blocked_though_the_shell_is_not_fetched_again(judge):
    open_page(judge, SHELL)

    times = range(1000, 1000 + 20 * LIFETIME, LIFETIME)

    assert {fetch(judge, API, CASINO, time=time) for time in times} == {"blocked"}


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "text/event-stream"},
        {"kind": "application/x-ndjson"},
        {"kind": "application/stream+json"},
        {"request": {"accept": "text/event-stream"}},
        {"client": "10.0.0.2"},
        {"time": 1000 + LIFETIME},
    ],
)
def test_streams_and_later_or_others_answers_are_not_read(judge, change):
    open_page(judge, SHELL)

    assert fetch(judge, API, CASINO, **change) == "unread"


def test_data_from_another_site_is_read_for_the_shell_that_asks(judge):
    open_page(judge, SHELL)

    assert fetch(judge, "https://qzv.example/", CASINO) == "unread"
    assert fetch(judge, "https://qzv.example/", CASINO, request={"referer": PAGE}) == "blocked"


def test_a_known_host_is_never_read(judge):
    known = "https://www.bbc.co.uk/"
    open_page(judge, SHELL)
    open_page(judge, SHELL, url=known)

    assert fetch(judge, known, CASINO, request={"origin": PAGE}) == "unread"
    assert fetch(judge, "https://qzv.example/", CASINO, request={"origin": known}) == "unread"


def test_a_full_page_is_no_shell_wherever_it_paused(judge):
    open_page(judge, SHELL, "tick", RECIPE_PAGE)

    assert fetch(judge, API, CASINO) == "unread"


def test_the_verdict_on_an_answer_does_not_depend_on_its_pauses(judge):
    chance, padding = random.Random(0), b" " * MAX_ANSWER
    cases = {CASINO: True, RECIPE: False, CASINO + padding: True, padding + CASINO: False}
    for body, is_blocked in list(cases.items()) * 8:
        open_page(judge, SHELL)
        cut = chance.randrange(len(body))

        outcome = fetch(judge, API, body[:cut], "tick", body[cut:])

        assert outcome == ("blocked" if is_blocked else body)


@pytest.mark.parametrize("body", [b'{"game": "online casino"}', b"\x1f\x8b\x08damaged", b""])
def test_an_answer_with_little_or_no_text_passes(judge, body):
    open_page(judge, SHELL)
    fields = {"content-encoding": "gzip"} if body[:1] != b"{" else {}

    assert fetch(judge, API, body, fields=fields) == body


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_workers_share_what_they_expect():
    shells, context = Shells(), Context(Channel.WEB, PAGE)
    fork = multiprocessing.get_context("fork")
    worker = fork.Process(target=shells.expect, args=(context, "tqx.example"))
    worker.start()
    worker.join()

    assert shells.left(context, "tqx.example") == MOST_ANSWERS


def test_a_shell_s_answers_are_judged_in_every_front_end(front, origin):
    def get(*steps):
        return client.get(origin.script(*steps).url)

    long, go_on = RECIPE + b" " * 4 * MAX_ANSWER, Event()
    slow = origin.script(head(JSON), chunk(RECIPE), go_on, chunk(long), LAST)
    with front.client(source="127.0.0.41") as client:
        assert get(whole(CASINO, JSON)).content == CASINO
        assert get(whole(SHELL)).content == SHELL
        assert get(whole(gzip.compress(CASINO), JSON, Content_Encoding="gzip")).status_code == 403
        assert get(whole(long, JSON)).content == long
        with client.stream("GET", slow.url) as response:
            pieces = response.iter_bytes()
            first = next(pieces)
            assert not slow.finished.is_set()
            go_on.set()
            assert first + b"".join(pieces) == RECIPE + long


@pytest.mark.parametrize("kind", ["text/html", "image/png"])
def test_the_rating_header_labels_any_response(judge, kind):
    def outcome(rating):
        return fetch(judge, PAGE, RECIPE_PAGE, kind=kind, fields={"rating": rating})

    assert outcome("RTA-5042-1996-1400-1577-RTA") == "blocked"
    assert outcome("general") != "blocked"

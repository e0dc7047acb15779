import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.samples import CASINO_PAGE, HAM, PHISHING, RECIPE_PAGE, SPAM
from rubricator.classifier.document import Document
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.result import Result
from rubricator.plugins.judge.judge import INLINE_BYTES, Judge
from rubricator.policies.loading import load_policy, parse_policy
from tests.policies.deciding import mail, web

CASINO_URL = "https://online-casino-slots-poker.example.com/roulette"


@pytest.fixture
def judging(model, store):
    def make(text=None, model=model):
        policy = parse_policy(text, model.topics) if text else load_policy(None, model.topics)
        return Judge(policy, model, store)

    return make


def logged(store):
    store.log.flush()
    return list(store.log.recent(100))[::-1]


class StandIn:
    """The real model, but for what `classify` does."""

    def __init__(self, model, classify):
        self.model, self.classify = model, classify

    def __getattr__(self, name):
        return getattr(self.model, name)


def fail(document):
    raise MemoryError


def test_the_default_policy_blocks_a_casino_and_tags_bad_mail(judging):
    judge = judging()

    assert judge.url(web()) is None
    assert judge.document(read_page(CASINO_PAGE), web()).blocks
    assert judge.document(read_page(RECIPE_PAGE), web()).action == "allow"
    assert [judge.mail(raw, mail()).action for raw in (SPAM, PHISHING, HAM)] == [
        "tag",
        "tag",
        "allow",
    ]


def test_the_models_own_cut_is_the_only_one(judging, model):
    unsure = Result(dict.fromkeys(model.topics, 0.0) | {"gambling": 0.6}, ("gambling",))
    judge = judging(model=StandIn(model, lambda document: unsure))

    assert judge.url(web(CASINO_URL)).blocks
    assert judge.unread(web(CASINO_URL)).blocks
    assert judge.unread(web("", host="example.com")).blocks


def test_a_plainly_named_casino_is_refused_unfetched_and_undecrypted(judging):
    assert judging().url(web(CASINO_URL)).blocks
    assert judging().unread(web("", host="online-casino-slots-poker.example.com")).blocks


def test_a_host_stays_encrypted_by_the_models_word(judging):
    judge = judging("never_decrypt: {topics: gambling}")

    assert not judge.decrypts("online-casino-slots-poker.example.com")
    assert judge.decrypts("example.com")


def test_on_error_decides_what_cannot_be_classified(judging, model, store):
    broken = StandIn(model, fail)
    judge = judging(model=broken)

    verdicts = [judge.document(Document(), web()), judge.unread(web()), judge.mail(HAM, mail())]

    assert judge.url(web()) is None
    assert [(each.action, each.unscanned) for each in verdicts] == [("tag", True)] * 3
    assert [entry.unscanned for entry in logged(store)] == [True] * 3
    assert judging("on_error: quarantine", broken).mail(HAM, mail()).action == "quarantine"


def test_the_log_has_scores_and_a_sketch_but_evidence_only_for_what_was_stopped(judging, store):
    judge = judging()
    verdicts = [judge.document(read_page(page), web()) for page in (CASINO_PAGE, RECIPE_PAGE)]

    blocked, allowed = logged(store)

    assert [blocked.reference, allowed.reference] == [each.reference for each in verdicts]
    assert blocked.reference != allowed.reference
    assert allowed.sketch.vector != blocked.sketch.vector
    assert allowed.result.scores["food"] > 0.5
    assert blocked.evidence["gambling"]
    assert not allowed.evidence


def test_the_log_keeps_no_body_query_string_or_credentials(judging, store):
    url = "https://kim:casinopassword@example.net/play?token=casinosecret#casinopart"
    linking = CASINO_PAGE.replace(
        b"</h1>", b'</h1><a href="//casino.example/?id=casinosecret">x</a>'
    )
    judge = judging("rules: [{when: {topics: [gambling, food, spam]}, action: block}]")
    judge.document(read_page(linking, url=url), web(url))
    judge.url(web(f"{CASINO_URL}?token=casinosecret"))
    judge.mail(HAM, mail())

    assert len(logged(store)) == 3
    kept = repr(logged(store)).encode() + b"".join(f.read_bytes() for f in store.state.iterdir())
    assert b"https://example.net/play" in kept
    for secret in (b"password", b"secret", b"casinopart", b"small room", b"welcome bonus with"):
        assert secret not in kept


def test_a_prefix_is_logged_only_when_acted_on(judging, store):
    judge, document = judging(), read_page(CASINO_PAGE)
    verdict = judge.document(document, web(), log=False)
    assert logged(store) == []

    judge.record(verdict, web(), document)

    assert [entry.reference for entry in logged(store)] == [verdict.reference]


def test_tunnels_are_logged_but_not_images_that_pass_by_default(judging, store):
    judging().unread(web("https://example.net/a.png"))
    judging().unread(web("", host="Example.ORG"))

    assert [entry.host for entry in logged(store)] == ["example.org"]


def test_each_audience_gets_its_own_verdict(judging, store):
    judge = judging("rules: [{when: {recipient: pupils.example, topics: spam}, action: block}]")
    names = ["a@pupils.example", "b@staff.example", "c@pupils.example"]

    rulings = judge.mail_each(SPAM, mail("x@y.z", *names))

    assert [(verdict.action, theirs) for verdict, theirs in rulings] == [
        ("allow", {names[1]}),
        ("block", {names[0], names[2]}),
    ]
    assert [len(entry.recipients) for entry in logged(store)] == [2, 1]


def test_a_sender_is_let_past_only_on_the_trusted_servers_word(judging):
    judge = judging("""
        trusted_servers: mx.example.org
        rules:
          - {when: {sender: example.com, authenticated: yes}, action: allow}
          - {when: {topics: spam}, action: block}
    """)
    header = b"Authentication-Results: %s; dkim=pass header.d=example.com\r\n"

    assert not judge.mail(header % b"mx.example.org" + SPAM, mail()).blocks
    assert judge.mail(header % b"mx.evil.example" + SPAM, mail()).blocks
    assert judge.mail(SPAM, mail()).blocks


async def test_only_large_jobs_leave_the_event_loop(judging):
    judge, here = judging(), threading.get_ident()

    assert await judge.run(INLINE_BYTES, threading.get_ident) == here
    assert await judge.run(INLINE_BYTES + 1, threading.get_ident) != here


ODD = st.lists(st.text(max_size=5) | st.sampled_from([*"/:@[]%.?#\\\udc80", "::", "http://"]))


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(ODD.map("".join))
def test_no_name_that_a_client_sends_upsets_the_judge(judging, tmp_path, odd):
    (tmp_path / "list").write_text("a.example/b\n")
    judge = judging(f"""
        lists: {{a: {tmp_path / "list"}}}
        never_decrypt: {{topics: finance}}
        rules:
          - {{when: {{list: a, url: a.example/b, client: 10.0.0.1, user: a}}, action: block}}
          - {{when: {{url: a.example/b}}, action: block}}
          - {{when: {{sender: a@b.example, recipient: c@d.example}}, action: block}}
    """)
    request = web(odd, client=odd, user=odd)

    assert judge.url(request) is None
    assert judge.decrypts(odd) in (True, False)
    assert judge.document(Document(url=odd, text=odd), request).action == "allow"
    assert judge.mail(HAM, mail(odd, odd, odd + "x")).action == "allow"

import pytest

from rubricator.classifier.errors import InputError
from rubricator.plugins.judge.allowing import allow
from rubricator.plugins.judge.judge import Judge
from rubricator.policies.context import Authentication
from rubricator.policies.lint import warnings_for
from rubricator.policies.normalise import host_of
from tests.plugins.store.rows import entry
from tests.policies.deciding import decide, load, mail, result, web

TEXT = """\
trusted_servers: mx
rules:
  - {name: banned, when: {user: eve}, action: block}
  - {name: no bets, when: {channel: web, topics: [gambling]}, action: block}
  - {name: searches, when: {url: "*/*?q=poker"}, action: block}
  - {name: spam, when: {topics: [spam]}, action: quarantine}
  - {name: unsafe, when: {topics: [adult, phishing]}, action: block}
"""
SIGNED = (Authentication("dkim", "pass", "example.net"),)


@pytest.fixture(scope="module")
def judge():
    return Judge.load()


def page(url="https://example.net/maths", topics=("gambling",), **more):
    return entry(topics, action="block", url=url, host=host_of(url), **more)


def message(sender="ann@example.net", **more):
    to = ("bo@example.org",)
    return entry(["spam"], channel="mail", sender=sender, recipients=to, **more)


def allows(text, context, *topics):
    return decide(load(text), context, result(*topics)).action == "allow"


@pytest.mark.parametrize(
    "url",
    [
        "https://example.net/",
        "https://example.net/maths",
        "https://example.net:8443/caf%C3%A9%20au%20lait/",
        "http://[::1]:81/a",
    ],
)
def test_a_page_is_opened_alone_and_no_other_rule_is_lifted(judge, url):
    text = allow(judge, TEXT, page(url), "everyone").text

    assert allows(text, web(url), "gambling")
    assert allows(text, web(f"{url}?page=2"), "gambling")
    for other in f"{url}/poker", f"{url}x", "https://bets.example.net/maths":
        assert not allows(text, web(other), "gambling")
    assert not allows(text, web(url, user="eve"), "gambling")
    assert not allows(text, web(url), "gambling", "adult")
    assert warnings_for(load(text)) == []


def test_a_star_in_a_logged_path_stands_for_one_segment(judge):
    text = allow(judge, TEXT, page("https://example.net/reset/*"), "everyone").text

    assert allows(text, web("https://example.net/reset/x9;jsessionid=1"), "gambling")
    assert not allows(text, web("https://example.net/reset/x9/poker"), "gambling")


def test_a_wider_exception_is_added_but_not_an_equal_or_narrower_one(judge):
    case = page(user="ann", client="10.0.0.1")
    hers = allow(judge, TEXT, case, "user").text
    assert not allow(judge, hers, case, "user").text
    assert not allows(hers, web(case.url, user="bob"), "gambling")

    anyones = allow(judge, hers, case, "everyone").text
    assert allows(anyones, web(case.url, user="bob"), "gambling")
    assert not any(allow(judge, anyones, case, scope).text for scope in ("everyone", "client"))

    whole = allow(judge, anyones, case, "everyone", site=True).text
    assert allows(whole, web("https://www.example.net/poker"), "gambling")
    assert not allow(judge, whole, case, "everyone", site=True).text
    assert warnings_for(load(whole)) == []


def test_an_exception_at_the_top_does_not_draw_the_next_one_up(judge):
    top = "rules:\n  - {name: always allow it for ann, when: {user: ann}, action: allow}\n"

    text = allow(judge, TEXT.replace("rules:\n", top), page(user="ann"), "everyone").text

    assert allows(text, web(page().url, user="bob"), "gambling")
    assert not allows(text, web(page().url, user="eve"), "gambling")


@pytest.mark.parametrize("text", ["default: block\n", "shadow: yes\n" + TEXT])
def test_the_default_and_shadow_mode_get_exceptions_too(judge, text):
    edited = allow(judge, text, page(), "everyone").text

    verdict = decide(load(edited), web("https://example.net/maths"), result("gambling"))
    assert (verdict.intended, verdict.rule[:12]) == ("allow", "always allow")


def test_an_authenticated_sender_must_go_on_authenticating(judge):
    case = message(facts={"authentication": [["dkim", "pass", "example.net"]]})

    text = allow(judge, TEXT, case, "everyone").text

    assert allows(text, mail(authentication=SIGNED), "spam")
    assert not allows(text, mail(), "spam")
    assert not allows(text, mail(authentication=SIGNED), "spam", "phishing")


def test_any_other_sender_is_tied_to_its_server_or_else_to_the_recipients(judge):
    direct = allow(judge, TEXT, message(client="192.0.2.1"), "everyone")
    relayed = allow(judge, TEXT, message(client="127.0.0.1"), "everyone")

    assert allows(direct.text, mail(client="192.0.2.1"), "spam") and not direct.forgeable
    assert not allows(direct.text, mail(client="192.0.2.2"), "spam")
    assert allows(relayed.text, mail(), "spam") and relayed.forgeable
    assert not allows(relayed.text, mail("ann@example.net", "cy@example.org"), "spam")


@pytest.mark.parametrize(
    "sender", ["*@example.net", "@example.net", "example.net", "<@example.net>", "a@b\nx: y", ""]
)
def test_a_hostile_sender_cannot_widen_the_rule(judge, sender):
    with pytest.raises(InputError):
        allow(judge, TEXT, message(sender), "everyone")


def test_what_no_exception_should_mend_is_refused_with_the_reason(judge):
    with pytest.raises(InputError, match="query string"):
        allow(judge, TEXT, page(topics=(), rule="searches"), "everyone")
    test = "tests: [{url: 'https://example.net/maths', topics: [gambling], expect: block}]"
    with pytest.raises(InputError, match="test 1 expects block"):
        allow(judge, TEXT + test, page(), "everyone")

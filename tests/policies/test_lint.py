import pytest

from rubricator.policies.lint import warnings_for
from tests.policies.deciding import load

HEAD = """\
timezone: UTC
trusted_servers: mx.example.org
groups: {pupils: {recipients: "*@example.org"}, nobody: {}}
rules:
"""


def warnings(*conditions):
    rules = "".join(f"  - {{action: block, when: {{{when}}}}}\n" for when in conditions)
    return [str(warning) for warning in warnings_for(load(HEAD + rules))]


NARROWER = [
    ("", "topics: adult"),
    ("host: example.org", "host: a.example.org"),
    ("host: example.org", "url: example.org/games"),
    ("url: example.org/games", "url: 'www.example.org/games/*.swf'"),
    ("url: example.org/games", "url: =example.org/games"),
    ("client: 10.0.0.0/8", "client: 10.1.0.0/16"),
    ("sender: '*@example.org'", "sender: 'news-*@example.org'"),
    ("sender: example.org", "sender: example.org, authenticated: yes"),
    ("group: pupils", "group: pupils, topics: adult"),
    ("topics: [adult, games]", "topics: games"),
    ("topics: adult", "topics: {all: [games, adult]}"),
    ("topics: adult", "topics: {any: adult, none: health}"),
    ("topics: {any: spam, min_score: 0.5}", "topics: {any: spam, min_score: 0.9}"),
    ("links: adult", "links: {any: adult, min_count: 3}"),
    ("schedule: {days: mon-fri}", "schedule: {days: tue, from: 22:00, to: 02:00}"),
    ("spf: [fail, softfail]", "spf: fail"),
]


@pytest.mark.parametrize(("broad", "narrow"), NARROWER)
def test_a_rule_below_a_broader_one_is_reported_but_not_the_other_way_round(broad, narrow):
    assert warnings(broad, narrow) == [
        'policy:6: the rule "rule 2" can never match: "rule 1" (line 5) decides first. '
        "Move it up, or remove it."
    ]
    assert warnings(narrow, broad) == []


@pytest.mark.parametrize(
    "conditions",
    [
        ("topics: adult", "topics: games", "topics: [adult, games]"),
        ("channel: web", "channel: mail", "topics: adult"),
        ("host: a.example", "host: b.example", "host: [a.example, b.example]"),
    ],
)
def test_earlier_rules_may_share_out_all_of_a_rules_cases(conditions):
    (warning,) = warnings(*conditions)

    assert '"rule 1" (line 5) or "rule 2" (line 6) decides first' in warning


@pytest.mark.parametrize(
    "when",
    [
        "channel: mail, host: example.org",
        "host: example.org, sender: example.org",
        "topics: {any: adult, none: adult}",
        "group: nobody",
        "group: pupils, channel: web",
    ],
)
def test_a_rule_that_contradicts_itself_is_reported(when):
    (warning,) = warnings(when)

    assert "can never match" in warning


def test_a_rule_in_shadow_mode_hides_nothing():
    assert warnings_for(load("rules: [{action: block, shadow: yes}, {action: tag}]")) == []


def test_an_allow_list_of_topics_is_warned_that_images_have_none():
    text = "default: block\nrules:\n- {when: {topics: news}, action: allow}\n"

    assert "unread: yes" in warnings_for(load(text))[0].text
    assert warnings_for(load(text + "- {when: {unread: yes}, action: allow}")) == []


@pytest.mark.parametrize(
    ("when", "warned"),
    [
        ("sender: ann@example.net", True),
        ("sender: example.net, recipient: bo@example.org", True),
        ("sender: example.net, dkim: pass", True),
        ("group: partners", True),
        ("group: partners, authenticated: yes", False),
        ("sender: example.net, client: 192.0.2.1", False),
        ("recipient: abuse@example.org", False),
    ],
)
def test_an_allow_rule_that_a_forged_sender_can_meet_is_reported(when, warned):
    head = "trusted_servers: mx\ngroups: {partners: {senders: example.net}}\n"

    found = warnings_for(load(f"{head}rules: [{{action: allow, when: {{{when}}}}}]"))

    assert ["forged From" in each.text for each in found] == [True] * warned

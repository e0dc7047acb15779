import random

import pytest
import yaml

from rubricator.policies.lint import warnings_for
from rubricator.policies.verdict import Stage
from tests.policies.deciding import blocks, decide, early, load, mail, one_rule, result, web

SCHOOL = load("""
    groups:
      pupils: {clients: [10.1.0.0/16], recipients: ["*@pupils.example.org"]}
    rules:
      - {name: our own sites, when: {host: [example.org]}, action: allow}
      - name: not for pupils
        when:
          group: pupils
          topics: {any: [adult, gambling], none: [health, news], min_score: 0.8}
        action: block
        message: Ask the IT desk.
      - {name: links, when: {channel: mail, links: {any: [phishing]}}, action: tag}
      - {name: spam, when: {topics: [spam]}, action: tag}
""")
PUPIL = web(client="10.1.2.3")


@pytest.mark.parametrize(
    ("context", "found", "rule"),
    [
        (web("https://a.example.org/", client="10.1.2.3"), result("adult"), "our own sites"),
        (PUPIL, result("adult"), "not for pupils"),
        (PUPIL, result(adult=0.8), "not for pupils"),
        (PUPIL, result("adult", adult=0.79), None),
        (PUPIL, result("adult", "health", health=0.5), None),
        (PUPIL, result("adult", health=0.95), "not for pupils"),
        (web(client="10.2.0.1"), result("adult"), None),
        (mail("a@example.org", "kim@pupils.example.org"), result("gambling"), "not for pupils"),
        (mail("a@example.org"), result("spam"), "spam"),
        (mail(), result("spam", links=["phishing"]), "links"),
        (web(), result(links=["phishing"]), None),
    ],
)
def test_the_first_rule_whose_conditions_all_hold_decides(context, found, rule):
    assert decide(SCHOOL, context, found).rule == rule


def test_a_verdict_says_why():
    verdict = decide(SCHOOL, PUPIL, result("games", "gambling", "adult"))

    assert verdict.reason == "It was classified as adult and gambling."
    assert verdict.message == "Ask the IT desk."
    assert verdict.topics == ("games", "gambling", "adult")


def test_all_needs_every_topic():
    policy = one_rule("topics: {all: [games, gambling]}")

    assert blocks(policy, web(), result("gambling", "games"))
    assert not blocks(policy, web(), result("games"))


@pytest.mark.parametrize(
    ("limits", "blocked"),
    [
        ("min_count: 2", True),
        ("min_count: 3", False),
        ("min_share: 40%", True),
        ("min_share: 0.5", False),
    ],
)
def test_links_are_counted_or_weighed(limits, blocked):
    found = result(links=["adult", "adult", "news", "news", "games"])

    assert blocks(one_rule(f"links: {{any: [adult], {limits}}}"), web(), found) == blocked


def test_only_mail_that_is_not_allowed_is_flagged_as_spam():
    policy = load("""
        subject_tag: "[SPAM]"
        rules:
          - {when: {sender: friend.example}, action: allow}
          - {when: {topics: games}, action: tag, subject_tag: "[GAMES]"}
          - {when: {topics: news}, action: tag, subject_tag: ""}
          - {when: {topics: {any: spam, min_score: 0.3}}, action: tag}
    """)
    cases = [
        (mail("a@friend.example"), result("spam")),
        (mail(), result("games")),
        (mail(), result("news")),
        (mail(), result(spam=0.4)),
    ]

    verdicts = [decide(policy, *case) for case in cases]

    assert [verdict.spam for verdict in verdicts] == [False, False, False, True]
    assert [verdict.subject_tag for verdict in verdicts] == ["", "[GAMES]", "", "[SPAM]"]


def test_the_web_is_never_quarantined():
    policy = load("rules: [{when: {topics: spam}, action: quarantine}]")

    assert decide(policy, mail(), result("spam")).action == "quarantine"
    assert decide(policy, web(), result("spam")).action == "allow"
    assert decide(load("default: quarantine"), web()).action == "block"


def test_one_recipients_exception_does_not_open_anothers_mailbox():
    policy = load("""
        rules:
          - {when: {recipient: "abuse@*"}, action: allow}
          - {when: {topics: spam}, action: block}
    """)

    assert not blocks(policy, mail("a@b.c", "abuse@example.org"), result("spam"))
    assert blocks(policy, mail("a@b.c", "abuse@example.org", "bo@example.org"), result("spam"))


def test_recipients_are_one_audience_unless_a_rule_tells_them_apart():
    names = ["a@pupils.example.org", "B@Pupils.example.org", "c@example.org", "d@example.net"]

    first, second, third, fourth = (SCHOOL.audience(mail(), name) for name in names)

    assert first == second != third == fourth


class TestBeforeContent:
    def test_a_rule_that_needs_no_content_settles_it(self):
        assert early(SCHOOL, web("https://example.org/")) == "allow"
        assert early(one_rule("host: example.net"), web()) == "block"

    def test_the_default_never_does(self):
        assert early(load("default: block"), web()) is None

    def test_an_undecided_rule_holds_up_those_below_it(self):
        policy = load("""
            rules:
              - {when: {topics: health}, action: allow}
              - {when: {host: example.net}, action: block}
        """)

        assert early(policy, web()) is None

    @pytest.mark.parametrize(
        ("topics", "found", "action"),
        [
            ("[gambling]", result("gambling", gambling=0.99), "block"),
            ("[gambling]", result("gambling", gambling=0.6), "block"),
            ("[gambling]", result(gambling=0.99), None),
            ("{any: games, min_score: 0.2}", result(games=0.4), None),
            ("{any: games, min_score: 0.7}", result("games", games=0.6), None),
            ("{none: health}", result("games", games=0.99), None),
            ("{any: adult, none: health}", result("adult", adult=0.99), None),
        ],
    )
    def test_a_url_blocks_only_by_a_topic_that_the_model_assigns(self, topics, found, action):
        assert early(one_rule(f"topics: {topics}"), web(), found) == action

    def test_an_innocent_url_never_gets_a_page_past_unread(self):
        policy = load("rules: [{when: {topics: health}, action: allow}]")

        assert early(policy, web(), result("health", health=1.0)) is None

    def test_a_tag_waits_for_the_topics_that_it_will_name(self):
        assert early(load("rules: [{action: tag}]"), web()) is None

    def test_a_host_alone_is_not_refused_while_a_page_on_it_is_allowed(self):
        policy = load("""
            rules:
              - {when: {url: example.net/lessons}, action: allow}
              - {when: {host: example.net}, action: block}
        """)

        assert early(policy, web("", host="example.net")) is None
        assert early(policy, web("https://example.net/lessons/1")) == "allow"
        assert early(policy, web("https://example.net/other")) == "block"


class TestWithoutText:
    def action(self, policy, found=None):
        return decide(policy, web(), found, Stage.UNREAD).action

    def test_an_image_is_not_blocked_for_lacking_a_topic(self):
        assert self.action(one_rule("topics: {none: health}")) == "allow"

    def test_only_an_assigned_topic_counts(self):
        policy = one_rule("topics: {any: adult, none: health}")

        assert self.action(policy, result("adult", adult=0.6)) == "block"
        assert self.action(policy, result(adult=0.6)) == "allow"

    def test_the_default_applies_unless_a_rule_lets_it_pass(self):
        lenient = load("default: block\nrules: [{when: {unread: yes}, action: allow}]")

        assert self.action(load("default: block")) == "block"
        assert self.action(lenient) == "allow"
        assert blocks(lenient, web())
        assert early(lenient, web()) is None


class TestOnError:
    def test_it_tags_as_unscanned_unless_told_otherwise(self):
        verdict = decide(SCHOOL, mail(), stage=Stage.ERROR)

        assert (verdict.action, verdict.unscanned, verdict.spam) == ("tag", True, False)
        assert decide(load("on_error: block"), web(), stage=Stage.ERROR).blocks

    def test_rules_that_need_no_content_still_hold(self):
        policy = load("""
            rules:
              - {when: {sender: friend.example}, action: allow}
              - {when: {topics: spam}, action: tag}
              - {when: {sender: pest.example}, action: block}
              - {action: allow}
        """)
        senders = ["a@friend.example", "a@pest.example", "a@other.example"]

        actions = [decide(policy, mail(sender), stage=Stage.ERROR).action for sender in senders]

        assert actions == ["allow", "block", "tag"]


class TestShadow:
    RULES = load("""
        rules:
          - {name: trial, when: {topics: games}, action: block, shadow: yes}
          - {name: real, when: {topics: news}, action: tag}
    """)

    def test_a_rule_is_noted_and_the_next_one_decides(self):
        verdict = decide(self.RULES, web(), result("games", "news"))

        assert (verdict.action, verdict.rule) == ("tag", "real")
        assert (verdict.shadow_action, verdict.shadow_rule) == ("block", "trial")

    def test_a_rule_below_the_one_that_decides_is_not_noted(self):
        policy = load("rules: [{action: tag}, {action: block, shadow: yes}]")

        assert decide(policy, web()).shadow_action is None

    def test_a_whole_policy_does_nothing(self):
        policy = load(
            'shadow: on\nsubject_tag: "[X]"\nrules: [{when: {topics: spam}, action: tag}]'
        )

        verdict = decide(policy, mail(), result("spam"))

        assert (verdict.action, verdict.spam, verdict.subject_tag) == ("allow", False, "")
        assert (verdict.shadow_action, verdict.shadow_rule) == ("tag", "rule 1")
        assert early(one_rule("host: example.net", "shadow: yes"), web()) == "allow"
        assert decide(policy, mail(), stage=Stage.ERROR).action == "allow"

    def test_it_puts_no_recipient_off(self):
        policy = load("rules: [{when: {recipient: a@b.c}, action: block, shadow: yes}]")

        assert len({policy.audience(mail(), to) for to in ("a@b.c", "d@b.c")}) == 1


class TestRandomPolicies:
    """The indexes against a plain reading of the rules."""

    HOSTS = ("a.example", "b.a.example", "c.example")
    TOPICS = ("adult", "games", "news")

    def rule(self, chance):
        topics = {
            key: chance.sample(self.TOPICS, chance.randint(1, 2))
            for key in chance.sample(["any", "all", "none"], chance.randint(1, 2))
        }
        if set(topics) != {"none"} and chance.random() < 0.3:
            topics["min_score"] = chance.choice([0.3, 0.7])
        conditions = {
            "channel": chance.choice(["web", "mail"]),
            "host": chance.sample(self.HOSTS, chance.randint(1, 2)),
            "client": chance.choice(["10.0.0.0/8", "10.1.0.0/16"]),
            "sender": "*@" + chance.choice(self.HOSTS),
            "topics": topics,
            "links": {"any": [chance.choice(self.TOPICS)], "min_count": chance.randint(1, 2)},
        }
        keys = chance.sample(sorted(conditions), chance.randint(1, 2))
        return {"when": {key: conditions[key] for key in keys}, "action": "block"}

    def case(self, chance):
        host, client = chance.choice(self.HOSTS), chance.choice(["10.1.0.1", "10.2.0.1", "::1"])
        context = chance.choice(
            [web("", host=host, client=client), mail(f"x@{host}", client=client)]
        )
        scores = {topic: chance.random() for topic in self.TOPICS}
        assigned = [topic for topic in self.TOPICS if chance.random() < scores[topic]]
        return context, result(*assigned, links=chance.choices(self.TOPICS, k=2), **scores)

    def holds(self, key, wanted, context, found):
        if key == "channel":
            return context.channel == wanted
        if key == "host":
            return any(f".{context.host}".endswith(f".{host}") for host in wanted)
        if key == "client":
            return context.client.startswith("10." if wanted.endswith("/8") else "10.1.")
        if key == "sender":
            return context.sender.endswith(wanted[1:])
        if key == "links":
            return found.link_topics.get(wanted["any"][0], 0) >= wanted["min_count"]
        present = set(found.topics)
        if "min_score" in wanted:
            present = {topic for topic, s in found.scores.items() if s >= wanted["min_score"]}
        return (
            ("any" not in wanted or present & set(wanted["any"]))
            and present >= set(wanted.get("all", ()))
            and not set(found.topics) & set(wanted.get("none", ()))
        )

    def test_they_decide_as_written_and_no_rule_that_matches_is_called_dead(self):
        chance = random.Random(1)
        dead_in_all = 0
        for _ in range(100):
            rules = [self.rule(chance) for _ in range(12)]
            policy = load(yaml.safe_dump({"rules": rules}))
            dead = {warning.text.split('"')[1] for warning in warnings_for(policy)}
            dead_in_all += len(dead)
            for _ in range(100):
                context, found = self.case(chance)
                matching = [
                    f"rule {number}"
                    for number, rule in enumerate(rules, 1)
                    if all(self.holds(*each, context, found) for each in rule["when"].items())
                ]

                decided = decide(policy, context, found).rule

                assert decided == next(iter(matching), None)
                assert decided not in dead
        assert dead_in_all > 300

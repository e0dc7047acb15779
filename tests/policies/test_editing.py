import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.policies.context import Authentication
from rubricator.policies.editing import with_allow_rule
from rubricator.policies.presets import PRESETS, preset_text
from tests.policies.deciding import blocks, load, mail, web

CLOSED = "default: block\n"


@pytest.mark.parametrize(
    "text",
    [
        "default: block  # closed",
        "default: block\r\nRules:  # ours\r\n    # why\r\n    - action: block\r\n",
        "rules:\n- action: block\n",
        "rules:\n  # none yet\ndefault: block\n",
        "default: block\nrules:",
        "rules: []\ndefault: block\n",
        "{contact: Jürgen 😀, rules: [{action: block}]}",
    ],
)
def test_the_rule_goes_first_whatever_the_layout(text):
    edited = with_allow_rule(text, host="пример.рф", client="::1")

    assert not blocks(load(edited), web("https://пример.рф/", client="::1"))
    assert blocks(load(edited), web("https://пример.рф/", client="10.0.0.1"))
    assert edited.count("#") == text.count("#")
    assert edited.count("\r\n") == (edited.count("\n") if "\r" in text else 0)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_other_line_stays_as_it_was(preset):
    lines = preset_text(preset).splitlines()

    edited = with_allow_rule(preset_text(preset), sender="ann@example.org").splitlines()

    at = lines.index("rules:") + 1
    assert edited[:at] + edited[at + 3 :] == lines


def test_a_second_click_adds_nothing():
    once = with_allow_rule(CLOSED, host="example.org")

    assert with_allow_rule(once, host="example.org") == once


def test_the_sender_must_authenticate_where_that_can_be_known():
    policy = load(with_allow_rule(CLOSED + "trusted_servers: mx", sender="ann@example.net"))
    signed = (Authentication("dkim", "pass", "example.net"),)

    assert blocks(policy, mail("ann@example.net"))
    assert not blocks(policy, mail("ann@example.net", authentication=signed))


@pytest.mark.parametrize(
    "sender", ["*@example.net", "@example.net", "example.net", "<@example.net>", "a@b\nx: y", ""]
)
def test_a_hostile_sender_cannot_widen_the_rule(sender):
    with pytest.raises(RubricatorError):
        with_allow_rule(CLOSED, sender=sender)


def test_quotes_and_commas_in_an_address_stay_text():
    policy = load(with_allow_rule(CLOSED, sender='a"],example.net,#@evil.example'))

    assert blocks(policy, mail("ann@example.net"))
    assert len(policy.rules) == 1

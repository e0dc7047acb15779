import pytest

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
        "{contact: Jürgen 😀, rules: [{action: block}, {action: tag}]}",
        "rules:\n-\n  action: block\n  message: >\n    One\n\n    # two\n# three\n- action: tag",
        "rules:\n  - {action: block,\n     name: a}\n  - action: tag\n\ndefault: tag\n",
    ],
)
def test_the_rule_takes_any_place_whatever_the_layout(text):
    when = {"host": ["пример.рф"], "client": ["::1"]}
    count = len(load(text).rules)
    for position in range(count + 1):
        edited = with_allow_rule(text, position, "new", when)

        names = [rule.name for rule in load(edited).rules]
        assert (len(names), names.index("new")) == (count + 1, position)
        assert edited.count("#") == text.count("#")
        assert edited.count("\r\n") == (edited.count("\n") if "\r" in text else 0)
    first = load(with_allow_rule(text, 0, "new", when))
    assert not blocks(first, web("https://пример.рф/", client="::1"))
    assert blocks(first, web("https://пример.рф/", client="10.0.0.1"))


@pytest.mark.parametrize("preset", PRESETS)
def test_every_other_line_stays_as_it_was(preset):
    text = preset_text(preset)
    for position in range(text.count("\n  - name:") + 1):
        edited = with_allow_rule(text, position, "new", {"user": ["ann"]})

        lines = [line for line in edited.splitlines() if line]
        at = lines.index('  - name: "new"')
        assert lines[:at] + lines[at + 3 :] == [line for line in text.splitlines() if line]


def test_quotes_and_commas_in_an_address_stay_text():
    policy = load(with_allow_rule(CLOSED, 0, "new", {"sender": ['a"],example.net,#@evil.example']}))

    assert blocks(policy, mail("ann@example.net"))
    assert len(policy.rules) == 1

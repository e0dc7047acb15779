import random
import re

import pytest

from rubricator.classifier.model.folder import read_topics
from rubricator.policies.errors import PolicyError
from rubricator.policies.lint import warnings_for
from rubricator.policies.loading import load_policy, parse_policy
from rubricator.policies.presets import preset_text
from tests.policies.deciding import TOPICS, blocks, decide, load, result, web

PLAIN = """\
groups:
  pupils: {clients: [10.1.0.0/16]}
rules:
  - name: für Schüler
    when:
      group: pupils
      topics: [adult, gambling]
    action: block
default: allow
"""


def refusal(text):
    with pytest.raises(PolicyError) as caught:
        load(text)
    return str(caught.value)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("gambling", "gamblng", 7, "unknown topic 'gamblng'. Did you mean 'gambling'?"),
        ("gambling", "xyzzy", 7, "Use one of: adult, finance,"),
        ("[adult, gambling]", "\n        - adult\n        - nwes", 9, "Did you mean 'news'?"),
        ("group: pupils", "group: pupil", 6, "unknown group 'pupil'. Did you mean 'pupils'?"),
        ("group: pupils", "list: bad", 6, "Define it under `lists`"),
        ("topics:", "topic:", 7, "unknown key 'topic'. Did you mean 'topics'?"),
        ("default:", "defualt:", 9, "Did you mean 'default'?"),
        ("clients:", "client:", 2, "Did you mean 'clients'?"),
        ("action: block", "action: blok", 8, "Did you mean 'block'?"),
        ("    action: block\n", "", 4, "`action` is missing"),
        ("    action", "      action", 8, "Indent it as far as `when`"),
        ("      topics", "    topics", 7, "Put it under `when`"),
        ("group: pupils", "group:", 6, "`group` has no value"),
        ("group: pupils", "host: []", 6, "this list is empty"),
        ("group: pupils", "host: example.org/games", 6, "or use `url`"),
        ("group: pupils", "host: example.org:8080", 6, "has a port"),
        ("group: pupils", "host: a.org b.org", 6, "not a host name"),
        ("group: pupils", "url: '*.exe'", 6, "'*/*.exe'"),
        ("group: pupils", "sender: *@example.org", 6, "in quotes"),
        ("group: pupils", "host: [*.example.org]", 6, "in quotes"),
        ("group: pupils", "sender: ann", 6, "not an address"),
        ("group: pupils", "authenticated: yes", 6, "trusted_servers"),
        ("group: pupils", "schedule: {days: mon}", 6, "needs a time zone"),
        ("group: pupils", "schedule: {from: 25:00}", 6, "not a time of day"),
        ("group: pupils", "schedule: {days: mnday}", 6, "Did you mean 'monday'?"),
        ("default: allow", "timezone: Europe/Berln", 9, "Did you mean 'Europe/Berlin'?"),
        ("default: allow", "timezone: ../../etc/passwd", 9, "unknown time zone"),
        ("default: allow", "shadow: maybe", 9, "neither yes nor no"),
        ("default: allow", "version: 2", 9, "reads version 1 only"),
        ("default: allow", "rules: []", 9, "duplicate key 'rules', first on line 3"),
        ("group: pupils", "Topics: news", 7, "duplicate key 'topics', first on line 6"),
        ("default: allow", "---\ndefault: block", 10, "second document"),
        ("default: allow", "default: \x00", 9, "control character"),
        ("10.1.0.0/16", "10.1.0/16", 2, "not an IP address or network"),
        ("[adult, gambling]", "{any: adult, min_score: 80}", 7, "from 0 to 1"),
        ("[adult, gambling]", "{min_score: 0.8}", 7, "name topics"),
        ("[adult, gambling]", "[adult, gambling", 7, "Close the quote or bracket"),
        ("    action", "\taction", 8, "not tabs"),
        ("name: für", "name:\xa0für", 4, "no-break space"),
        ("  - name", "    name", 3, "Start each entry with a dash"),
        ("für Schüler", "for: pupils", 4, "in quotes"),
        (
            "gambling]\n    action: block",
            "spam]\n      channel: web\n    action: quarantine",
            9,
            "only mail",
        ),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cure(right, wrong, line, words):
    message = refusal(PLAIN.replace(right, wrong))

    assert message.startswith(f"policy:{line}: ")
    assert words in message
    assert "\n" not in message


def test_several_mistakes_are_reported_at_once():
    message = refusal(PLAIN.replace("gambling", "gamblng").replace("allow", "alow"))

    assert [line.split(":")[1] for line in message.splitlines()] == ["7", "9"]


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "- a\n", "words", "{}"])
def test_a_file_with_no_policy_in_it_does_not_allow_everything(text):
    assert "rubricator policy init" in refusal(text)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "  \n\n").encode(),
        f"---\n{PLAIN}...\n".encode(),
        PLAIN.upper().replace("FÜR SCHÜLER", "für Schüler").encode(),
        PLAIN.replace("[adult, gambling]", "Adult, gambling").encode(),
        PLAIN.replace("[10.1.0.0/16]", "10.1.0.0/255.255.0.0").encode(),
        (PLAIN + "lists:\ntests:\n").encode(),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, data):
    (tmp_path / "p.yaml").write_bytes(data)

    policy = load_policy(tmp_path / "p.yaml", TOPICS)

    assert decide(policy, web(client="10.1.0.1"), result("gambling")).rule == "für Schüler"
    assert not blocks(policy, web(client="10.2.0.1"), result("gambling"))


def test_another_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "p.yaml").write_bytes(PLAIN.encode("cp1252"))

    with pytest.raises(PolicyError, match=r"p\.yaml:4: not UTF-8"):
        load_policy(tmp_path / "p.yaml", TOPICS)


def test_words_that_yaml_would_take_for_other_things_stay_words():
    policy = load("""
        groups: {no: {users: [on, 007, 1.10]}}
        rules: [{name: 22:00, when: {group: no}, action: block, message: yes, shadow: no}]
    """)

    for user in ("on", "007", "1.10"):
        verdict = decide(policy, web(user=user))
        assert (verdict.action, verdict.rule, verdict.message) == ("block", "22:00", "yes")


def test_anchors_and_merges_work():
    policy = load("""
        rules:
          - {when: &base {client: 10.0.0.1, topics: adult}, action: block}
          - {when: {<<: *base, topics: games}, action: tag}
    """)

    assert decide(policy, web(client="10.0.0.1"), result("games")).action == "tag"
    assert decide(policy, web(), result("games")).action == "allow"


def test_texts_for_headers_and_replies_are_one_line():
    policy = load('default: block\nmessage: "No.\\r\\n250 OK\\e"')

    assert decide(policy, web()).message == "No. 250 OK"


def doubling(first, template):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {template.replace('X', f'*a{n}')}\n" for n in range(60)
    )


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (doubling("[x]", "[X, X]"), "each use of an alias"),
        (doubling("{x: y}", "{<<: [X, X]}"), "each use of an alias"),
        (f"a: &a {'x' * 19_000}\nb: [{'*a, ' * 1000}]", "each use of an alias"),
        ("rules: &a [*a]", "no anchor &a"),
        ("rules: " + "[" * 50 + "]" * 50, "nested more than"),
        ("rules: " + "[" * 1_000_000, " nest"),
        ("contact: " + "x" * 100_000, "a value of over"),
        ("# " + "x" * 5_000_000, "over 4,194,304 bytes"),
        ("rules:\n- &r {action: tag}\n" + "- *r\n" * 10_000, "more than 10,000 rules"),
        ("rules: !!python/object/apply:os.system [exit]", "takes keys with values"),
    ],
    ids=lambda value: value[:20],
)
def test_a_hostile_file_meets_a_limit(text, words):
    assert words in refusal(text)


def test_the_default_policy_suits_a_model_with_other_topics():
    policy = load_policy(None, ["cats", "dogs"])

    assert not blocks(policy, web(), result("cats"))


def test_any_slip_gives_a_policy_or_an_error_with_a_line(tmp_path):
    chance, topics = random.Random(0), read_topics()
    text = re.sub("#.*", "", preset_text("school"))
    texts = [re.split(r"([\w.*@/-]+)", each) for each in (text, PLAIN + "lists: {a: {path: a}}")]
    slips = [
        "",
        "[]",
        "{}",
        "[[a]]",
        "{a: b}",
        "~",
        "*",
        '"\\0"',
        "-1",
        "1e999",
        "é",
        "<<",
        "&a",
        "?",
    ]
    refused = 0
    for _ in range(1000):
        pieces = list(chance.choice(texts))
        pieces[chance.randrange(1, len(pieces), 2)] = chance.choice(slips + pieces[1:40:2])
        try:
            warnings_for(parse_policy("".join(pieces), topics, tmp_path / "p.yaml"))
        except PolicyError as error:
            refused += 1
            assert all(1 <= each.line <= text.count("\n") for each in error.problems)
    assert 500 < refused < 1000

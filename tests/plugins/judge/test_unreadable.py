from dataclasses import replace

import pytest

from harness.samples import HAM, RECIPE_PAGE
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.plugins.judge.judge import Judge
from rubricator.policies.context import Channel, Context
from rubricator.policies.loading import parse_policy

MODEL = Model.load()
BLOCK = "{when: {topics: [gambling]}, action: block}"
FOOD = "{when: {topics: [food]}, action: allow}"


def judged(policy):
    judge = Judge(parse_policy(f"version: 1\non_error: tag\n{policy}", MODEL.topics), MODEL)
    page = replace(read_page(RECIPE_PAGE), unreadable="it expands too far")
    return judge.document(page, Context(Channel.WEB, "http://example.org/"))


@pytest.mark.parametrize(
    ("policy", "action", "intended"),
    [
        (f"rules: [{BLOCK}]", "block", "block"),
        (f"rules: [{FOOD}, {BLOCK}]", "block", "block"),
        (f"default: block\nrules: [{FOOD}]", "block", "block"),
        (f"rules: [{FOOD}, {{action: block}}]", "block", "block"),
        (f"shadow: yes\nrules: [{BLOCK}]", "allow", "block"),
        ("rules: [{when: {topics: [gambling]}, action: block, shadow: yes}]", "allow", "block"),
        ("rules: [{when: {topics: [gambling]}, action: tag}]", "allow", "allow"),
        ("rules: [{when: {topics: [adult], host: other.test}, action: block}]", "allow", "allow"),
        (f"rules: [{{when: {{host: example.org}}, action: tag}}, {BLOCK}]", "tag", "tag"),
    ],
)
def test_an_unreadable_page_is_blocked_only_where_content_could_block(policy, action, intended):
    verdict = judged(policy)

    assert (verdict.action, verdict.intended) == (action, intended)
    assert verdict.reason == "It could not be checked: it expands too far."


def test_an_unreadable_message_is_spam():
    message = replace(read_mail(HAM), unreadable="it has too many parts")

    assert Judge.load().examine(message, Context(Channel.MAIL)).spam

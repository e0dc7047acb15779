import pytest

from tests.policies.deciding import blocks, load, mail, one_rule

#: Postfix 3.7 makes kid@example.org of each, as a sender or a recipient, if that is its domain.
SHORT = [
    "kid",
    "KID+x",
    "kid%example.org",
    "example.org!kid",
    '"kid@example.org"',
    "@a.example:kid",
]
ROUTED = [
    "kid%example.org@example.org",
    "example.org!kid@example.org",
    '"kid@example.org"@example.org',
    "kid@[127.0.0.1]",
    "kid" + "%example.org" * 30,
]


@pytest.mark.parametrize("address", SHORT + ROUTED)
def test_no_form_of_a_recipient_dodges_a_rule(address):
    policy = one_rule("recipient: kid@example.org")

    assert blocks(policy, mail("a@b.example", address))
    assert not blocks(policy, mail("a@b.example", address.lower().replace("kid", "ann")))


@pytest.mark.parametrize("address", SHORT)
def test_no_form_of_a_sender_dodges_a_rule(address):
    assert blocks(one_rule("sender: kid@example.org"), mail(address))


def test_a_sender_without_a_domain_is_not_taken_for_a_blocked_domains():
    assert not blocks(one_rule("sender: spam.example"), mail("root"))


@pytest.mark.parametrize(
    ("address", "blocked"),
    [("postmaster", False), ("boss", True), ("boss%example.org@x.example", True)],
)
def test_an_exception_must_hold_for_every_reading(address, blocked):
    policy = load("""
        default: block
        rules: [{when: {recipient: ["postmaster@*", boss@example.org]}, action: allow}]
    """)

    assert blocks(policy, mail("a@b.example", address)) == blocked


def test_an_unknown_sender_is_no_bounce():
    policy = one_rule('sender: "<>"')

    assert blocks(policy, mail(""))
    assert not blocks(policy, mail("", sender_known=False))
    assert not blocks(policy, mail("", sender_known=False, author="ann@example.net"))

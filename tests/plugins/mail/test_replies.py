import pytest

from rubricator.plugins.mail.replies import refusal
from rubricator.policies.verdict import Action, Verdict


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("", "The message was refused by a content filter"),
        ("Обратитесь в IT", "The message was refused by a content filter"),
        ("Écrivez à l'accueil", "Ecrivez a l'accueil"),
        ("No\r\n250 Ok", "No??250 Ok"),
        ("x" * 1000, "x" * 400),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_a_refusal_is_one_short_ascii_line_with_the_reference(message, words):
    reply = refusal(Verdict(Action.BLOCK, message=message, reference="r1"))

    assert bytes(reply) == f"550 5.7.1 {words} (reference r1)\r\n".encode()

"""The fuzzer's properties, on seeded inputs."""

import random

import pytest

from fuzz import properties
from harness.samples import CASINO_PAGE, PHISHING


def damaged(original, generator):
    data = bytearray(original)
    for _ in range(generator.randrange(1, 20)):
        at = generator.randrange(len(data))
        piece = generator.choice(
            [generator.randbytes(2), generator.choice(properties.PIECES).encode()]
        )
        data[at : at + generator.randrange(4)] = piece
    return bytes(data[: generator.randrange(len(data) + 1)])


def test_every_word_that_a_conforming_parser_shows_is_read():
    generator = random.Random(0)
    for _ in range(5000):
        properties.check_against_parser(generator.randbytes(generator.randrange(30)))


@pytest.mark.parametrize(
    ("check", "original"),
    [(properties.check_page, CASINO_PAGE), (properties.check_mail, PHISHING)],
    ids=["page", "mail"],
)
def test_damaged_input_gives_a_sound_document(check, original):
    generator = random.Random(0)
    for _ in range(1000):
        check(damaged(original, generator))

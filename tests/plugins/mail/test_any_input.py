import random

import pytest

from fuzz.mail_properties import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_no_jumble_of_a_protocols_words_gets_a_fault_or_a_malformed_answer(name):
    check, words = TARGETS[name]
    chance = random.Random(0)

    for _ in range(150):
        check("".join(chance.choices(words, k=chance.randint(1, 40))).encode())

"""Compiled code checks no bounds, so the same code is run uncompiled, where NumPy does."""

import os
import random
import subprocess
import sys

from rubricator.classifier.document import Document, Kind, MailFacts
from rubricator.classifier.model.model import Model

PIECES = (
    *"ab1 .:/@?#\\%-\n\x1c\0$",
    *("http://", "www.", "xn--", "%2f", "%ff", "..", "[::1]", "blogspot.com", "casino"),
    *("\u0430", "İ", "赌", "ไ", "𝐚", "🎰", "\u200b", "\ud800", "\U0010ffff", "。"),
)
LONGEST = ("a" * 300 + "/" + "b" * 300, "a." * 200 + "/a" * 200, "я" * 300 + "/" + "я" * 300)


def documents(count):
    chance = random.Random(0)

    def noise():
        return "".join(chance.choices(PIECES, k=chance.choice((0, 1, 2, 5, 15))))

    for text in (*LONGEST, "赌" * 99, "a b " * 50):
        yield Document(url=text, text=text)
    for _ in range(count):
        facts = MailFacts(noise(), noise(), noise(), (noise(),), ((noise(), noise()),))
        yield Document(Kind.URL, noise())
        yield Document(Kind.PAGE, noise(), noise(), text=noise(), links=(noise(), noise()))
        yield Document(Kind.MAIL, title=noise(), text=noise(), links=(noise(),), mail=facts)


def check(model, count):
    for document in documents(count):
        assert all(0 <= score <= 1 for score in model.classify(document).scores.values())
        for evidence in model.explain(document, ["gambling", "spam"]).values():
            assert all(abs(each.weight) < 1000 for each in evidence)


def test_any_document_gets_probabilities_and_evidence(model):
    check(model, 500)


def test_no_document_is_read_out_of_bounds(pytestconfig):
    command = [sys.executable, "-W", "ignore", "-m", "tests.classifier.test_any_input"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}

    subprocess.run(command, cwd=pytestconfig.rootpath, env=environment, check=True)


if __name__ == "__main__":
    check(Model.load(), 30)

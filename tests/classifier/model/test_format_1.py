"""A model that a user trained must judge alike in every later release. Never remake the archive.

It has a tiny lexicon and three rubrics: of words, of stem episodes and of N-gram episodes.
"""

import shutil
from pathlib import Path

import pytest

from rubricator.classifier.document import Document
from rubricator.classifier.model.model import Model

MIXED = Document(
    title="Kings of the hive",
    text="Worker bees bring honey. A pawn forces checkmate in the chess club.",
    links=("http://honeybees.example/hive",),
)


def test_a_model_of_format_1_gives_the_results_that_it_first_gave(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path)
    model = Model.load(tmp_path / "model")

    page = model.classify(MIXED)
    (url,) = model.classify_urls(["http://chess.example/bees"])

    assert page.topics == ("stem-bees", "bees", "gram-chess")
    scores = [page.scores[topic] for topic in page.topics]
    assert scores == pytest.approx([0.7466, 0.7237, 0.6341], abs=1e-3)
    assert page.link_topics == {"bees": 1, "stem-bees": 1, "gram-bees": 1}
    assert url.scores["bees"] == pytest.approx(0.6236, abs=1e-3)

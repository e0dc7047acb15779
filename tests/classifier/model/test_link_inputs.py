import numpy as np
import pytest

from rubricator.classifier.document import Document
from rubricator.classifier.model.link_inputs import link_inputs

SURE, NONE = 20.0, -20.0


def inputs(logit_of_link, cut=0.0):
    document = Document(url="https://school.example/page", links=tuple(logit_of_link))
    logits = np.array(list(logit_of_link.values()), np.float32).reshape(-1, 1)
    return link_inputs(document, logits, np.array([cut], np.float32)).tolist()


def test_no_links_say_nothing():
    assert inputs({}) == [0, 0, 0, 0]


def test_the_pages_own_host_is_not_outside():
    links = {"https://school.example/a": SURE, "http://school.example": SURE}

    assert inputs(links) == pytest.approx([2 / 5, 2 / 5, 0, 0])


def test_many_links_to_one_host_count_as_one_outside():
    links = {f"https://casino.example/{n}": SURE for n in range(6)} | {"https://b.example/": NONE}

    assert inputs(links) == pytest.approx([6 / 10, 6 / 10, 1 / 5, 1 / 5])


def test_a_score_below_the_cut_counts_only_in_the_mean():
    assert inputs({"https://a.example/": 0.0}, cut=1) == pytest.approx([1 / 8, 0, 1 / 8, 0])

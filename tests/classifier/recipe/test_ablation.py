import numpy as np
import pytest
from scipy.sparse import csr_array

from rubricator.classifier.recipe.ablation.crossing import Crossing
from rubricator.classifier.training.rubrics import RubricSettings, Stages
from rubricator.classifier.training.solvers.labels import Labels

ROWS = 120
TRUTH = np.arange(ROWS) % 2 == 1


@pytest.fixture
def crossing():
    whole = Crossing.of(RubricSettings(), Labels.of(TRUTH[:, None]), Stages())
    return whole.with_heads(hidden=0, decay=1, min_steps=50)


def accuracy(crossing, terms):
    scores = crossing.term_scores(csr_array(terms, dtype=np.float32))
    return np.mean((crossing.crossed(scores).logits[:, 0] > 0) == TRUTH)


def test_a_term_that_rows_share_earns_its_keep(crossing):
    assert accuracy(crossing, np.column_stack((TRUTH, ~TRUTH))) == 1


def test_learning_rows_by_heart_earns_nothing(crossing):
    assert accuracy(crossing, np.eye(ROWS)) < 0.6


def test_rows_left_out_are_judged_but_teach_nothing(crossing):
    unwanted = np.arange(ROWS) < ROWS // 2
    only_theirs = np.column_stack((TRUTH, ~TRUTH)) & unwanted[:, None]
    matrix = csr_array(only_theirs, dtype=np.float32)

    assert crossing.term_scores(matrix)[unwanted].all()
    assert not crossing.without(unwanted).term_scores(matrix).any()

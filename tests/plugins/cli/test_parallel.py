import itertools
import os

import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.cli.parallel import AHEAD_PER_WORKER, open_pool


@pytest.mark.parametrize("workers", [1, 2])
def test_outcomes_keep_their_order_and_items_are_drawn_as_needed(workers):
    items = itertools.count()

    with open_pool(workers) as pool:
        outcomes = list(itertools.islice(pool.map(str, items), 100))

    assert outcomes == [str(number) for number in range(100)]
    assert next(items) <= 101 + workers * AHEAD_PER_WORKER


def test_a_worker_that_dies_is_an_error_and_not_a_hang():
    with pytest.raises(RubricatorError, match="worker died"), open_pool(2) as pool:
        list(pool.map(os._exit, [1]))

"""Several pages as one."""

from collections.abc import Sequence

import numpy as np

from rubricator.classifier.arrays import floats
from rubricator.classifier.features.words import Bag


def joined(bags: Sequence[Bag]) -> Bag:
    """As if the texts were one, but with no page fading for coming later."""
    if len(bags) == 1:
        return bags[0]
    keys, _, counts = map(np.concatenate, zip(*bags, strict=True))
    distinct, places = np.unique_inverse(keys)
    sums = np.bincount(places, np.where(counts > 1, np.exp(counts - 1), counts))
    damped = np.where(sums > 1, 1 + np.log(np.maximum(sums, 1)), sums)
    return Bag(distinct, np.zeros(len(distinct), np.int32), floats(damped))

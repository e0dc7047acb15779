"""Where the reading of a page stands between two windows, beside its stack of open elements."""

import numpy as np
from numpy.typing import NDArray

Cursor = NDArray[np.int64]

#: Rows: the raw text that is being read, and the end tag that nothing left open may cross.
RAW, FENCE = range(2)
#: Their columns: the element's key (0 for none), the length of its name, where the search for its
#: end goes on, how a script's comments stand there, and the element's description and state.
KEY, SIZE, SEARCHED, ESCAPES, ELEMENT, ELEMENT_STATE = range(6)

#: The last row. `SPARE` is where the middle of an unfinished token starts, if it can be dropped.
PLACE = 2
AT, DEPTH, SPARE, MARGINAL_PROSE, LATE_RULE = range(5)

#: No token starts in the last bytes of a window, so that looking ahead stays inside it.
LOOK_AHEAD = 64
#: The next window repeats this much, for "-->" to be recognised across the edge.
LOOK_BACK = 4


def new_cursor() -> Cursor:
    return np.zeros((3, 6), np.int64)

"""The sites that have just sent a client an empty shell, so that its JSON answers are to be read.

The table has a fixed size and lies in memory that forked workers share, since a page and its data
may pass through different ones. An entry is one word, written whole, so there is no lock: a race
or a collision costs at most one site's entry.
"""

import mmap

from rubricator.classifier.reading.domains import registered_domain
from rubricator.policies.context import Context

#: How many answers are read after each shell, and for how many seconds.
MOST_ANSWERS, LIFETIME = 8, 120
#: After an answer was blocked. A browser may keep the shell, and ask only for its data again.
LIFETIME_AFTER_BLOCK = 86_400

_SLOTS = 1 << 16
# An entry: 24 bits of its key's hash, 32 for the second when it expires, 8 for the answers left.
_TAG_SHIFT, _EXPIRY_SHIFT = 40, 8
_TAG, _EXPIRY, _LEFT = (1 << 24) - 1, (1 << 32) - 1, (1 << 8) - 1


class Shells:
    def __init__(self) -> None:
        self._entries = memoryview(mmap.mmap(-1, 8 * _SLOTS)).cast("Q")

    def left(self, context: Context, host: str) -> int:
        """How many more of the site's answers to this client are to be read."""
        slot, tag = _place(context, host)
        entry = self._entries[slot]
        is_current = entry >> _TAG_SHIFT == tag and context.time < entry >> _EXPIRY_SHIFT & _EXPIRY
        return entry & _LEFT if is_current else 0

    def expect(self, context: Context, host: str, seconds: int = LIFETIME) -> None:
        slot, tag = _place(context, host)
        expiry = int(context.time) + seconds & _EXPIRY
        self._entries[slot] = tag << _TAG_SHIFT | expiry << _EXPIRY_SHIFT | MOST_ANSWERS

    def use(self, context: Context, host: str, answers: int = 1) -> None:
        slot, tag = _place(context, host)
        if (entry := self._entries[slot]) >> _TAG_SHIFT == tag:
            self._entries[slot] = entry - min(answers, entry & _LEFT)


def _place(context: Context, host: str) -> tuple[int, int]:
    # Python salts this hash once for a daemon, so no site can aim at another's entry.
    key = hash((context.client, context.user, registered_domain(host[-253:])))
    return key % _SLOTS, key // _SLOTS & _TAG

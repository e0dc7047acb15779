"""A URL as character N-grams of its host and of its path. Nothing is ever fetched.

The scheme, `www.` and a closing slash say only who wrote a URL down, so they are dropped.
On a shared host the name that counts is the tenant's, never the platform's.
The URL of a translator, an archive or a redirector is read as the address inside it.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled, inner
from rubricator.classifier.features.keys import EMPTY, Ints, extend, find, finish
from rubricator.classifier.reading.urls import parse_url, unicode_host
from rubricator.classifier.reading.wrappers import MARKS, inner_url, may_wrap

Bytes = NDArray[np.uint8]
Codes = NDArray[np.uint16]

#: Codes in a table of hosts. Those from `FIRST_LISTING` on number a set of topics.
UNLISTED, SUFFIX, SHARED, FIRST_LISTING = range(4)
LONGEST_HOST = 253
#: The topic is plain from the start of a path; the rest is mostly tokens.
LONGEST_PATH = 100
MOST_GRAMS = 6 * LONGEST_HOST + 4 * LONGEST_PATH + 32
SHORTEST_GRAM, LONGEST_GRAM, PATH_GRAM = 3, 6, 5

_DOT, _SLASH, _COLON, _HYPHEN, _QUERY, _FRAGMENT, _BACKSLASH, _W = b"./:-?#\\w"
_LONGEST_SEGMENT = 10


def _mark_table() -> NDArray[np.bool_]:
    """True at each mark's `_rolled` hash. A word that shares one only costs its URL some time."""
    table = np.zeros(1 << 14, np.bool_)
    for mark in MARKS:
        table[reduce(_rolled, mark.encode(), 0)] = True
    return table


@inner
def _rolled(state: int, byte: int) -> int:
    return (state * 37 + byte) & (1 << 14) - 1


_MARKED = _mark_table()


class Addresses(NamedTuple):
    """Many URLs in one buffer, lower-cased and decoded."""

    text: Bytes
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, urls: Sequence[str]) -> "Addresses":
        plain = [
            url if url.isascii() and "%" not in url and "--" not in url else _decoded(url)
            for url in urls
        ]
        addresses = cls._joined(plain)
        # A message with no sender has an empty first row, in which there is nothing to parse.
        first = row = _next_unusual(*addresses, _MARKED, 0 if urls and urls[0] else 1)
        while row >= 0:
            plain[row] = _decoded(urls[row]) if plain[row] is urls[row] else plain[row]
            row = _next_unusual(*addresses, _MARKED, row + 1)
        return addresses if first < 0 else cls._joined(plain)

    @classmethod
    def _joined(cls, plain: list[str]) -> "Addresses":
        ends = np.fromiter(accumulate(map(len, plain)), np.int64, len(plain))
        return cls(np.frombuffer("".join(plain).encode("latin-1").lower(), np.uint8), ends)


def _decoded(url: str) -> str:
    """With a character for each byte of its UTF-8."""
    parts = parse_url(url)
    if may_wrap(parts.host) and (wrapped := inner_url(url)):
        parts = parse_url(wrapped)
    page = unquote((parts.path + parts.query)[: 3 * LONGEST_PATH + 1])
    decoded = f"http://{unicode_host(parts.host.lower())}{page}"
    return decoded.lower().encode(errors="replace").decode("latin-1")


@compiled
def host_key(text: Bytes) -> np.uint64:
    """Hosts are keyed from the right, so that one pass meets all of their parent domains."""
    state = EMPTY
    for position in range(len(text) - 1, -1, -1):
        state = extend(state, text[position])
    return finish(state)


@inner
def locate(text: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """Where the host starts and ends, and where the path starts."""
    position = start
    while position < end and 97 <= text[position] <= 122:
        position += 1
    if (
        position + 2 < end
        and text[position] == _COLON
        and text[position + 1] == text[position + 2] == _SLASH
    ):
        start = position + 3
    path = start
    while path < end and text[path] not in (_SLASH, _QUERY, _BACKSLASH):
        path += 1
    stop = path - 1 if path > start and text[path - 1] == _DOT else path
    triple = stop - start > 4 and text[start] == text[start + 1] == text[start + 2] == _W
    if triple and text[start + 3] == _DOT:
        start += 4
    return max(start, stop - LONGEST_HOST), stop, path


@compiled
def _next_unusual(
    text: Bytes, ends: NDArray[np.int64], marked: NDArray[np.bool_], since: int
) -> int:
    """The row of a URL that may wrap another or that `locate` may split wrongly, or else -1."""
    for row in range(since, len(ends)):
        first, end = ends[row - 1] if row else 0, ends[row]
        start, stop, path = locate(text, first, end)
        odd = stop == start or stop - start >= LONGEST_HOST or (path < end and text[path] != _SLASH)
        # A last label that starts with a digit may be a number.
        is_number = odd or text[start] <= 57
        word = 0
        for position in range(start, stop):
            byte = text[position]
            odd |= byte == _DOT and marked[word]
            word = 0 if byte == _DOT else _rolled(word, int(byte))
            odd |= not (97 <= byte <= 122 or 48 <= byte <= 57 or byte in (_DOT, _HYPHEN))
            if position > start and text[position - 1] == _DOT:
                is_number = byte <= 57
        odd |= marked[word]
        word = 0
        for position in range(path + 1, min(end, path + _LONGEST_SEGMENT + 2)):
            if text[position] in (_SLASH, _QUERY):
                odd |= marked[word]
                break
            word = _rolled(word, int(text[position]))
        for position in range(path + 1, end):
            byte = text[position]
            odd |= (
                (byte <= 32)
                | (byte == _BACKSLASH)
                | (byte == _DOT) & (text[position - 1] == _SLASH)
            )
        if odd or is_number:
            return row
    return -1


@inner
def is_private(text: Bytes, start: int, end: int) -> bool:
    """Whether the host is an IPv4 address of loopback, of one link or of RFC 1918."""
    address = part = dots = 0
    for position in range(start, end):
        byte = text[position]
        if byte == _DOT and dots < 3:
            address, part, dots = address * 256 + part, 0, dots + 1
        elif 48 <= byte <= 57 and part < 26:
            part = part * 10 + int(byte) - 48
        else:
            return False
    first, second = address >> 16, address >> 8 & 255
    return dots == 3 and (
        first in (10, 127)
        or (first == 172 and 16 <= second < 32)
        or (first == 192 and second == 168)
        or (first == 169 and second == 254)
    )


@inner
def look_up(
    text: Bytes, start: int, end: int, buckets: Ints, tails: NDArray[np.uint32], codes: Codes
) -> tuple[int, bool, int]:
    """Where the host's public suffix starts, whether it is a shared one, and the host's listing.

    The listing is that of the nearest listed parent below the suffix. A shared host's own, which
    its tenants do not inherit, is kept under its name with a dot in front.
    """
    state, suffix, shared, listing = EMPTY, end, False, UNLISTED
    for position in range(end - 1, start - 1, -1):
        state = extend(state, text[position])
        if position == start or text[position - 1] == _DOT:
            row = find(buckets, tails, finish(state))
            code = codes[row] if row >= 0 else SUFFIX if suffix == end else UNLISTED
            if code >= FIRST_LISTING:
                listing = code
            elif code != UNLISTED:
                suffix, shared, listing = position, code == SHARED, UNLISTED
    if shared and suffix == start:
        row = find(buckets, tails, finish(extend(state, _DOT)))
        listing = codes[row] if row >= 0 else UNLISTED
    return suffix, shared, listing


@inner
def _row(state: np.uint64, rows: int) -> int:
    return np.int64((finish(state) >> np.uint64(32)) * np.uint64(rows) >> np.uint64(32))  # type: ignore[return-value]


@inner
def _sign(kind: int, value: int, rows: int) -> int:
    return _row(extend(extend(EMPTY, 256 + kind), value), rows)


@inner
def _folded(byte: np.uint8) -> int:
    """Letters and digits stay; all else ends a token."""
    return byte if byte >= 128 or 97 <= byte <= 122 or 48 <= byte <= 57 else _DOT  # type: ignore[return-value]


@inner
def host_grams(
    text: Bytes, start: int, suffix: int, end: int, shared: bool, rows: int, out: Ints
) -> int:
    """Write the rows of the name's N-grams, and of the host's shape; return how many."""
    count, name_end = 0, max(start, suffix - 1)
    for first in range(start - 1, name_end - 1):
        state = EMPTY
        for position in range(first, min(first + LONGEST_GRAM, name_end + 1)):
            state = extend(state, _folded(text[position]) if start <= position < name_end else _DOT)
            if position - first + 1 >= SHORTEST_GRAM:
                out[count] = _row(state, rows)
                count += 1
    labels = hyphens = digits = consonants = longest_run = last_label = 0
    shape, previous = extend(EMPTY, 256), 0
    for position in range(start, name_end):
        byte = text[position]
        kind = 48 if 48 <= byte <= 57 else 97 if byte >= 97 else byte
        labels += byte == _DOT
        hyphens += byte == _HYPHEN
        digits += kind == 48
        last_label = 0 if byte == _DOT else last_label + 1
        consonants = (
            consonants + 1 if kind == 97 and byte not in (97, 101, 105, 111, 117, 121) else 0
        )
        longest_run = max(longest_run, consonants)
        if kind != previous:
            shape, previous = extend(shape, kind), kind
    ending = extend(EMPTY, 257)
    for position in range(end if shared else suffix, end):
        ending = extend(ending, 48 if 48 <= text[position] <= 57 else text[position])
    for state in (
        shape,
        ending,
        extend(ending, min(labels, 3)),
        extend(ending, 4 + min(last_label, 16)),
    ):
        out[count] = _row(state, rows)
        count += 1
    for kind, value in enumerate((labels, hyphens, digits, longest_run, (name_end - start) // 3)):
        out[count] = _sign(2 + kind, min(value, 16), rows)
        count += 1
    return count


@inner
def path_grams(text: Bytes, start: int, end: int, rows: int, out: Ints, count: int) -> int:
    """Write the rows of the path's tokens and their N-grams after `count`; return the new count."""
    if end > start and text[end - 1] == _SLASH:
        end -= 1
    end = min(end, start + LONGEST_PATH)
    position, depth, before = start, 0, _SLASH
    while position < end and text[position] != _FRAGMENT:
        if _folded(text[position]) == _DOT:
            before = text[position]
            depth += before == _SLASH
            position += 1
            continue
        first, digits, state = position, 0, extend(extend(EMPTY, 258), before)
        while position < end and _folded(text[position]) != _DOT:
            is_digit = text[position] <= 57
            digits += is_digit
            state = extend(state, 48 if is_digit else text[position])
            position += 1
        out[count] = _sign(8, position - first, rows) if digits > 4 else _row(state, rows)
        count += 1
        if digits <= 2:
            for gram in range(first - 1, max(first, position + 2 - PATH_GRAM)):
                state = EMPTY
                for place in range(gram, min(gram + PATH_GRAM, position + 1)):
                    state = extend(state, text[place] if first <= place < position else _DOT)
                out[count] = _row(state, rows)
                count += 1
    if position > start:
        out[count] = _sign(9, min(depth, 8), rows)
        count += 1
    return count

"""Sketches: what the log and the corrections keep of a document in place of its text.

This is a stored format. It shares no code with the model's features, so that no change to those
can spoil the corrections that users have made. Parts may be added at the end, but none may change.

Of a page or a message:
    vector       512 signed half-bytes. Each distinct word adds 1 to, or takes 1 from, one of them.
    fingerprint  30 min-hashes of the words, of 16 bits
                 DOMAIN  a hash of the sender's domain or the page's host. Database 1 ends here
                 TITLE   a hash of the title
                 TRACE   a count of the text's first words, then 4 bits of each, in order
                 LEADS   a hash of each place outside its own domain that a message leads to
                 PLACES  for a page, in their stead: the fingerprint of its bare URL
Of a bare URL:
    vector       empty
    fingerprint  8 bytes for the site, 8 for each folder down to the page, 8 for any query string
"""

import zlib
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.corrections.origins import host_name, leads_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.reading.urls import host_in, parse_url
from rubricator.classifier.result import Sketch

DIMENSIONS = 512
MIN_HASHES = 30
PLACE_BYTES = 8
TRACE_WORDS = 192
LEAD_BYTES = 6

DOMAIN = slice(2 * MIN_HASHES, 2 * MIN_HASHES + 4)
TITLE = slice(DOMAIN.stop, DOMAIN.stop + 2)
TRACE = slice(TITLE.stop, TITLE.stop + 1 + TRACE_WORDS // 2)
LEADS = PLACES = slice(TRACE.stop, None)

_TEXT_CHARACTERS = {Kind.PAGE: 2048, Kind.MAIL: 4096}
_TITLE_CHARACTERS = 256
_LINKS, _LINK_CHARACTERS = 8, 40
_FOLDERS = 6
_TRACE_CHARACTERS = 1536
#: More than these are hashed together, as one.
_MOST_LEADS = 48

_SEEN_BITS = 1 << 15
#: Odd multipliers, one for each min-hash and two to fill the vector registers.
_SCRAMBLERS = np.array([(n + 1) ** 5 * 0x9E3779B1 % 2**32 | 1 for n in range(32)], np.uint32)


def sketch_of(document: Document) -> Sketch:
    if document.kind is Kind.URL:
        return Sketch(b"", b"".join(places_of(document.url)))
    read = document.wording or document
    title, text = read.title[:_TITLE_CHARACTERS], read.text[: _TEXT_CHARACTERS[document.kind]]
    parts, last = [title, text], b""
    if mail := document.mail:
        domain = mail.sender_address.rpartition("@")[2].lower()
        parts += [mail.sender_name[:_TITLE_CHARACTERS], domain[:_TITLE_CHARACTERS]]
        parts += [name[:_LINK_CHARACTERS] for name in document.links[:_LINKS]]
        parts += [name[:_LINK_CHARACTERS] for name in mail.attachments[:_LINKS]]
        last = _hashed_leads(leads_of(document))
    else:
        domain = host_name(host_in(document.url))
        parts.append(read.description[:_TITLE_CHARACTERS])
        if document.url:
            last = b"".join(places_of(document.url))
    packed = _sketch(_encoded(" ".join(parts))).tobytes()
    trace = _trace(_encoded(text[:_TRACE_CHARACTERS])).tobytes()
    half = DIMENSIONS // 2
    fingerprint = (packed[half:], name_hash(domain), name_hash(title.lower())[:2], trace, last)
    return Sketch(packed[:half], b"".join(fingerprint))


def name_hash(name: str) -> bytes:
    return zlib.crc32(_encoded(name)).to_bytes(4, "little")


def _hashed_leads(leads: set[str]) -> bytes:
    names = sorted(leads) if len(leads) <= _MOST_LEADS else [" ".join(sorted(leads))]
    return b"".join(map(_lead_hash, names))


@lru_cache(maxsize=4096)
def _lead_hash(name: str) -> bytes:
    # A forger could pick a host name that has the same CRC as another.
    return blake2b(_encoded(name), digest_size=LEAD_BYTES).digest()


def places_of(url: str, *, punycode: bool = False) -> list[bytes]:
    """A hash of the URL's host, of each folder in it, and last of the URL as a whole.

    Database 1 has hosts as they were written, so some are found only with `punycode`.
    """
    parts = parse_url(url.lower())
    host = parts.host.removeprefix("www.").rstrip(".") if punycode else host_name(parts.host)
    steps = [host, *filter(None, unquote(parts.path).split("/", _FOLDERS + 1))]
    if len(parts.query) > 1:
        # Enough to tell two pages apart, and too little to find a query string by trying.
        steps.append(f"?{zlib.crc32(_encoded(parts.query.lower())) & 0xFFFF}")
    digest, places = blake2b(digest_size=PLACE_BYTES), []
    for step in steps:
        digest.update(_encoded(step + "/"))
        places.append(digest.digest())
    return places


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


@compiled
def unpack(vectors: bytes) -> NDArray[np.int8]:
    """Vectors, laid end to end, as rows of numbers from -7 to 7."""
    half = DIMENSIONS // 2
    rows = np.empty((len(vectors) // half, DIMENSIONS), np.int8)
    for row in range(len(rows)):
        for place in range(half):
            byte = vectors[row * half + place]
            rows[row, place], rows[row, half + place] = (byte & 15 ^ 8) - 8, (byte >> 4 ^ 8) - 8
    return rows


@compiled
def _sketch(text: bytes) -> NDArray[np.uint8]:
    sums = np.zeros(DIMENSIONS, np.int32)
    least = np.full(len(_SCRAMBLERS), 0xFFFFFFFF, np.uint32)
    seen = np.zeros(_SEEN_BITS // 8, np.uint8)
    for word in _words(text):
        word = (word ^ word >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        bit = np.int64(word >> np.uint64(49))
        if seen[bit >> 3] >> (bit & 7) & 1:
            continue
        seen[bit >> 3] |= 1 << (bit & 7)
        sums[bit >> 6] += (bit >> 4 & 2) - 1
        key = np.uint32(word >> np.uint64(16))
        for number in range(len(least)):
            least[number] = min(least[number], np.uint32(key * _SCRAMBLERS[number]))
    half = DIMENSIONS // 2
    packed = np.empty(half + 2 * MIN_HASHES, np.uint8)
    for place in range(half):
        low, high = max(-7, min(7, sums[place])), max(-7, min(7, sums[half + place]))
        packed[place] = low & 15 | (high & 15) << 4
    for number in range(MIN_HASHES):
        packed[half + 2 * number] = least[number] & 255
        packed[half + 2 * number + 1] = least[number] >> 8 & 255
    return packed


@compiled
def _trace(text: bytes) -> NDArray[np.uint8]:
    words = _words(text)[:TRACE_WORDS]
    trace = np.zeros(1 + TRACE_WORDS // 2, np.uint8)
    trace[0] = len(words)
    for place in range(len(words)):
        half_byte = np.int64(words[place] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(60))
        trace[1 + place // 2] |= half_byte << 4 * (place & 1)
    return trace


@compiled
def _words(text: bytes) -> NDArray[np.uint64]:
    """A hash of each run of letters in UTF-8, and of each character of the unspaced scripts."""
    words = np.empty(len(text) // 2 + 2, np.uint64)
    count, word, at = 0, np.uint64(0), 0
    while at < len(text):
        byte = text[at]
        if byte < 0x80:
            # Without a branch: the ends of words cannot be predicted.
            letter = np.uint8((byte | 0x20) - 0x61) < 26
            words[count] = word
            count += (word != 0) & (not letter)
            word = (word * np.uint64(131) + np.uint64(byte | 0x20)) * np.uint64(letter)
            at += 1
            continue
        size = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
        sign, unspaced = byte == 0xC2 or byte == 0xE2 or byte >= 0xEF, 0xE3 <= byte <= 0xE9
        if word and (sign or unspaced):
            words[count], count, word = word, count + 1, np.uint64(0)
        if not sign:
            for offset in range(size):
                word = word * np.uint64(131) + np.uint64(text[at + offset])
        if unspaced:
            words[count], count, word = word, count + 1, np.uint64(0)
        at += size
    words[count] = word
    return words[: count + (word != 0)]

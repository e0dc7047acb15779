"""Finds the secrets in a URL's path, such as the token of a link that resets a password.

A secret is told by its look: it is long and made of no words. The segments before it say how long.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

from rubricator.classifier.reading.urls import as_written

#: Also the wildcard of URL patterns, so a rule made from a logged address matches the real one.
MASK = "*"

#: Characters of no word that make a secret; and after a word such as `reset`.
_LONG, _SHORT = 16, 6
_ANNOUNCES_SECRET = re.compile(
    r"reset|passw|pwd|token|verif|confirm|activat|validat|invit|magic|unsubscri|recover|forgot"
    r"|session|log[io]n|sign.?in|secret|unlock|(?<![a-z])(?:o?auth|otp|sso|key|code|share)(?![a-z])"
)
_ANNOUNCES_ID = re.compile(
    r"(?:article|content|stor(?:y|ie)|news|post|blog|product|item|video|commit|blob|tree|wiki)s?"
)
_ID_WITH_ITS_KIND = re.compile(_ANNOUNCES_ID.pattern + "[-_]")
_PIECE = re.compile(r"[A-Za-z0-9]+")
#: Words give long runs, as in `getElementsByTagName`, and chance gives short ones.
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SHOUT = re.compile(r"[A-Z](?![a-z]{2})")
_SLUG_WORD = re.compile(r"(?<![A-Za-z0-9])[A-Za-z][a-z]{2,}[-_]")
_HEX = re.compile(r"[0-9a-fA-F]+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LEADING_WORDS = re.compile(r"(?:[A-Za-z][a-z]*[aeiouy][a-z]{0,9}[-_=]){0,12}")
#: Longer segments are not looked into, which bounds the time that the patterns take.
_LONGEST_SEGMENT = 2000
_LONGEST_WORD = 64


@lru_cache(16)  # A row of the log asks more than once.
def masked(path: str) -> str:
    segments = path.split("/")
    announced, public = False, False
    for number, segment in enumerate(segments):
        text = unquote(segment)
        public = public or (not announced and bool(_ID_WITH_ITS_KIND.match(text)))
        if len(text) >= _SHORT and not public and _is_secret(text, announced):
            words = None if announced else _LEADING_WORDS.match(segment[:_LONGEST_WORD])
            segments[number] = (words[0] if words else "") + MASK
        elif len(text) <= _LONGEST_WORD:
            name = text.lower()
            # A slug such as how-to-reset-your-router announces nothing.
            announced = announced or (name.count("-") < 3 and bool(_ANNOUNCES_SECRET.search(name)))
        public = not announced and bool(_ANNOUNCES_ID.fullmatch(text))
    return "/".join(segments)


def masked_in(text: str, url: str) -> str:
    """A text, such as a title, that may repeat its page's address."""
    if len(text) < _SHORT:
        return text
    parts = as_written(url)
    pairs = zip(parts.path.split("/"), masked(parts.path).split("/"), strict=True)
    secrets = [whole[len(kept) - 1 :] for whole, kept in pairs if whole != kept]
    for secret in (parts.query, *secrets):
        if len(secret) >= _SHORT:
            text = text.replace(secret, MASK).replace(unquote(secret), MASK)
    return text


def _is_secret(segment: str, announced: bool) -> bool:
    if not announced and len(segment) < _LONG:
        return False
    if len(segment) > _LONGEST_SEGMENT or _UUID.search(segment):
        return True
    pieces = _PIECE.findall(segment)
    noise = sum(len(piece) for piece in pieces if not _is_word(piece))
    if announced:
        one_code = len(pieces) == 1 and (len(segment) >= _LONG or not segment.isalpha())
        digits = sum(map(str.isdigit, segment))
        if noise >= _SHORT or (one_code and segment.isascii()) or 2 * digits >= len(segment):
            return True
    # A slug's id stays with it, unless it is long enough to be a key.
    if len(_SLUG_WORD.findall(segment)) >= 3:
        return any(len(piece) >= 2 * _LONG and not _is_word(piece) for piece in pieces)
    return _is_base64(segment, pieces) or any(
        len(piece) >= _LONG and not _is_word(piece) for piece in pieces
    )


def _is_base64(segment: str, pieces: list[str]) -> bool:
    """Its own dashes may cut such a token into pieces that are each too short to tell."""
    size = sum(map(len, pieces))
    if size < _LONG or 4 * len(pieces) > size or segment in (segment.lower(), segment.upper()):
        return False
    return size < 3.6 * len(_RUN.findall(segment)) and 8 * len(_SHOUT.findall(segment)) > size


def _is_word(piece: str) -> bool:
    """As `router`, `BBC`, `McDonald`, `iPhone15`, `1080p` and `20240131` are."""
    if piece.isdigit():
        return len(piece) <= 20  # The most that a 64-bit id has.
    runs = _RUN.findall(piece)
    if len(runs) > 2 and len(piece) < 3.3 * len(runs):
        return False
    if len(piece) < _LONG:
        return True
    if len(piece) > _LONGEST_WORD or _HEX.fullmatch(piece) or sum(map(str.isdigit, runs)) > 1:
        return False
    letters = piece.lower().strip("0123456789")
    vowels, rare = (sum(map(letters.count, kind)) for kind in ("aeiouy", "jqx"))
    return letters.isalpha() and 5 * (vowels - rare) >= len(letters)

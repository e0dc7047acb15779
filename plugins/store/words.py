"""The words under which a row is found, and those that a search asks for.

A filter, such as an action or a topic, is a word too: it has an underscore, which no word of a
text can have. So one index serves every combination of filters.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import unquote

from rubricator.plugins.store.rows import Entry

#: A search asks for this many words at most.
MOST_WORDS = 24
#: A shorter last word must match whole: as a prefix it would match most of the log.
SHORTEST_PREFIX = 3
#: A longer run of letters counts as several words.
LONGEST_WORD = 40

# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{1,{LONGEST_WORD}}}|[{_UNSPACED}]")
# The same for ASCII, and faster.
_ASCII_FOLDED = bytes(c if bytes([c]).isalnum() else 32 for c in range(256)).lower()
_MAIL_ADDRESS = re.compile(r"[^@/]+@[^@/.]+\.[^@/]+")
_ENDS_IN_A_NAME = re.compile(r"\w\.\w+/?\s*$")
_URL_START = re.compile(r"^https?://(?:www\.)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """Every part that is given must hold."""

    text: str = ""
    channel: str = ""
    #: An action, "shadow" or "unscanned".
    action: str = ""
    topic: str = ""
    node: str = ""
    #: Only entries older than the one with this id.
    before: int | None = None
    #: Only entries up to this time.
    until: float | None = None
    limit: int = 50


def words_in(text: str) -> list[str]:
    if text.isascii():
        words = text.encode().translate(_ASCII_FOLDED).decode().split()
        if max(map(len, words), default=0) <= LONGEST_WORD:
            return words
    return _WORD.findall(text.casefold())


def facet(kind: str, value: str) -> str:
    return "_".join((kind, *words_in(value[:200])))


_common_facet = lru_cache(maxsize=4096)(facet)


def words_of(entry: Entry, url: str, title: str, node: str) -> str:
    addresses = (entry.sender, *entry.recipients) if entry.recipients else ()
    text = " ".join((_readable(url or entry.host), title, entry.user, entry.rule, *addresses))
    words = words_in(text)
    words += (
        facet("reference", entry.reference),
        _common_facet("channel", entry.channel),
        _common_facet("action", entry.action),
        _common_facet("node", node),
        _common_facet("who", entry.client),
    )
    words += [_common_facet("who", address) for address in addresses]
    words += [_common_facet("topic", topic) for topic in entry.topics]
    if entry.shadow_action:
        words += ("action_shadow", *words_in(entry.shadow_rule))
    if entry.unscanned:
        words.append("action_unscanned")
    return " ".join(words)


def words_wanted(query: Query) -> tuple[list[str], str]:
    """Give the words that must match whole, and the start of one more."""
    filters = ("channel", "action", "topic", "node")
    words = [facet(name, value) for name in filters if (value := getattr(query, name))]
    typed = []
    for piece in query.text.split():
        if _is_ip_address(piece) or _MAIL_ADDRESS.fullmatch(piece):
            words.append(facet("who", piece))
        else:
            typed += words_in(_readable(piece))
    if query.text.strip() and not words_in(query.text):
        # Punctuation alone matches nothing, rather than everything.
        typed = ["_"]
    unfinished = typed and len(typed[-1]) >= SHORTEST_PREFIX
    # A name's last label is typed whole, and as a prefix "com" would read half the index.
    prefix = typed.pop() if unfinished and not _ENDS_IN_A_NAME.search(query.text[-200:]) else ""
    return list(dict.fromkeys(words + typed))[:MOST_WORDS], prefix


def _readable(url: str) -> str:
    return unquote(_URL_START.sub("", url).partition("?")[0])


def _is_ip_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True

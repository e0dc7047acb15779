"""The words under which a row is found, and those that a search asks for.

A filter, such as an action or a topic, is a word too: it has an underscore, which no word of a
text can have. So one index serves every combination of filters. A change to a row's words needs
a migration that indexes the stored rows again.
"""

import re
import unicodedata
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import unquote

from rubricator.classifier.reading.urls import unicode_label
from rubricator.plugins.store.query import PEOPLE, Query, named_in
from rubricator.plugins.store.rows import Entry
from rubricator.policies.normalise import plain_host

#: A search asks for this many words at most.
MOST_WORDS = 24
#: A shorter last word must match whole: as a prefix it would match most of the log.
SHORTEST_PREFIX = 3
#: A longer run of letters counts as several words.
LONGEST_WORD = 40

MAIL_ADDRESS = re.compile(r"[^@/]+@[^@/.]+\.[^@/]+")

_FACETS = ("reference", "channel", "action", "shadow", "topic", "node", "who", *PEOPLE)

# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{1,{LONGEST_WORD}}}|[{_UNSPACED}]")
# The same for ASCII, and faster.
_ASCII_FOLDED = bytes(c if bytes([c]).isalnum() else 32 for c in range(256)).lower()
_ENDS_IN_A_NAME = re.compile(r"\w\.\w+/?\s*$")
_URL_START = re.compile(r"^https?://(?:www\.)?", re.IGNORECASE)
_PUNYCODE = re.compile(r"\bxn--[a-z0-9-]+")
# Accents, Hebrew and Arabic vowel points, and characters without a shape.
_UNTYPED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
    "\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
# What a keyboard has for the characters that Unicode does not reduce to it.
_TYPED_AS = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bb\u02bc\u2032\xb4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\xab\xbb", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict(zip("øłđðħ\u0131™", "olddhi ", strict=True)),
    **{"æ": "ae", "œ": "oe", "þ": "th"},
}
_HARD_TO_TYPE = re.compile(f"[{''.join(_TYPED_AS)}]")


def folded(text: str) -> str:
    """One spelling for all the ways to type a text: no case, accents, curls or punycode."""
    text = text.casefold()
    if "xn--" in text:
        text = _PUNYCODE.sub(lambda label: unicode_label(label[0]), text)
    if text.isascii():
        return text
    text = _HARD_TO_TYPE.sub(lambda found: _TYPED_AS[found[0]], text)
    bare = _UNTYPED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def words_in(text: str) -> list[str]:
    text = folded(text)
    if text.isascii():
        words = text.encode().translate(_ASCII_FOLDED).decode().split()
        if max(map(len, words), default=0) <= LONGEST_WORD:
            return words
    return _WORD.findall(text)


def facet(kind: str, value: str) -> str:
    return f"{kind}_{'_'.join(words_in(value[:200]))}"


_common_facet = lru_cache(maxsize=4096)(facet)


def words_of(entry: Entry, url: str, title: str, node: str) -> str:
    has_people = entry.user or entry.channel == "mail"
    people = [(f, name) for f in PEOPLE for name in named_in(entry, f)] if has_people else []
    names = [name for _, name in people]
    words = words_in(" ".join((_readable(url or entry.host), title, entry.rule, *names)))
    words += (
        facet("reference", entry.reference),
        _common_facet("channel", entry.channel),
        _common_facet("action", entry.action),
        _common_facet("node", node),
    )
    if entry.client:
        words.append(_machine(entry.client))
    if entry.host[-1:].isdigit() or ":" in entry.host:
        words.append(_machine(entry.host))
    for field, name in people:
        words.append(_common_facet(field, name))
        if "@" in name:
            words.append(_common_facet("who", name))
    words += [_common_facet("topic", topic) for topic in entry.topics]
    if entry.shadow_action:
        shadow = _common_facet("shadow", entry.shadow_action)
        words += ("action_shadow", shadow, *words_in(entry.shadow_rule))
    if entry.unscanned:
        words.append("action_unscanned")
    return " ".join(words)


def words_wanted(query: Query) -> tuple[list[str], str]:
    """Give the words that must match whole, and the start of one more."""
    filters = ("channel", "action", "shadow", "topic", "node")
    words = [facet(name, value) for name in filters if (value := getattr(query, name))]
    for field, value in query.fields:
        words += _words_of_field(field, value)
    typed = []
    for piece in query.text.split():
        if _is_ip_address(piece):
            words.append(_machine(piece))
        elif MAIL_ADDRESS.fullmatch(piece):
            words.append(facet("who", piece))
        else:
            typed += words_in(_readable(piece))
    if query.text.strip() and not words_in(query.text):
        # Punctuation alone matches nothing, rather than everything.
        typed = ["_"]
    unfinished = typed and len(typed[-1]) >= SHORTEST_PREFIX
    # As a prefix, "top" would match every row's `topic_` word.
    unfinished = unfinished and not any(kind.startswith(typed[-1]) for kind in _FACETS)
    # A name's last label is typed whole, and as a prefix "com" would read half the index.
    prefix = typed.pop() if unfinished and not _ENDS_IN_A_NAME.search(query.text[-200:]) else ""
    return list(dict.fromkeys(words + typed))[:MOST_WORDS], prefix


def _words_of_field(field: str, value: str) -> list[str]:
    """Words that every row with this value has. A few other rows may have them too."""
    if field in PEOPLE:
        return [facet(field, value)]
    if field == "client" or (field == "host" and _is_ip_address(value)):
        return [_machine(value)]
    if field == "host":
        return ["channel_web", *words_in(plain_host(value).removeprefix("www."))]
    return words_in(value)


@lru_cache(maxsize=4096)
def _machine(address: str) -> str:
    return facet("who", plain_host(address))


def _readable(url: str) -> str:
    return unquote(_URL_START.sub("", url).partition("?")[0])


def _is_ip_address(text: str) -> bool:
    try:
        ip_address(text.strip("[]"))
    except ValueError:
        return False
    return True

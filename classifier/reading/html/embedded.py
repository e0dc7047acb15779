"""The text in JSON: what a script will show, from a page's data blocks or from a site's answers.

Strings are picked out without parsing the whole, so nesting costs nothing and data that is cut
off is read as far as it goes. Code is never read.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from rubricator.classifier.document import BLOCK
from rubricator.classifier.reading.text import one_line

#: Of all the strings together, and of one.
MAX_CHARACTERS, _MAX_STRING = 4000, 1000
#: How many strings, and how many scripts and comments, are looked at.
_MAX_STRINGS, _MAX_SCRIPTS = 4000, 500

_OPENING = re.compile(rb"<(?:!--|[sS][cC][rR][iI][pP][tT]([^<>]*)>)")
_SCRIPT_END, _COMMENT_END = re.compile(rb"</(?i:script)"), re.compile(rb"-->")
_JSON_TYPE = re.compile(rb"""type\s*=\s*["']?[\w/.+-]{0,40}json""", re.I)
#: How frameworks hand a page its state: `window.__NUXT__=`, `self.__next_f.push(`.
_STATE = re.compile(
    rb"\s*(?:(?:window\.|self\.|var |)(?:__\w{1,40}|\w{0,20}(?i:initial|preloaded)\w{1,20})\s*="
    rb"|self\.__next_f\.push\()"
)
#: A string, and the colon that makes it a key. Once begun it always matches, so time is linear.
_STRING = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"?(\s*:)?', re.S)
_TAG = re.compile(r"<[^<>]*>")
_CODE = re.compile(r"[{}=_\\<>]|://|^[/.#$@]|\b\d+px\b|\w-\w+-\w+ \w+-\w")
#: Keys of what configures a page, or lists what it keeps out.
_SETTING = re.compile(
    "class|style|font|agent|error|cookie|consent|block|exclu|banned|blacklist|^ads?$|advert", re.I
)
_NAMING = frozenset(("name", "title", "headline", "label", "category", "genre", "keywords", "tags"))
_FIRST_UNSPACED = "\u0e00"
_DECODER = json.JSONDecoder(strict=False)


def embedded_text(page: bytes) -> str:
    """From HTML in UTF-8. JSON-LD comes first, as it describes the page itself."""
    blocks = sorted(_data_blocks(page), key=lambda block: not block[0])
    return json_text(data.decode("utf-8", "replace") for _, data in blocks)


def json_text(sources: Iterable[str]) -> str:
    """The distinct strings that are written for people, each as a block."""
    found: dict[str, None] = {}
    room = MAX_CHARACTERS
    strings = (each for source in sources for each in _strings(source))
    for key, value in islice(strings, _MAX_STRINGS):
        if value and (text := _readable(key, value)) and text not in found:
            found[text] = None
            room -= len(text) + 1
            if room <= 0:
                break
    return BLOCK.join(found)[:MAX_CHARACTERS]


def _data_blocks(page: bytes) -> Iterator[tuple[bool, bytes]]:
    at = 0
    for _ in range(_MAX_SCRIPTS):
        if not (opening := _OPENING.search(page, at)):
            return
        start, attributes = opening.end(), opening[1]
        closing = (_COMMENT_END if attributes is None else _SCRIPT_END).search(page, start)
        at = closing.start() if closing else len(page)
        if attributes is not None and (_JSON_TYPE.search(attributes) or _STATE.match(page, start)):
            yield b"ld+json" in attributes, page[start:at]


def _strings(source: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each string with the latest key before it. A key itself comes with no value."""
    key = ""
    for match in _STRING.finditer(source):
        value = match[1]
        if match[2]:
            key, value = value[:60], ""
        elif "\\" in value:
            try:
                value = _DECODER.decode(f'"{value}"')
            except ValueError:
                value = ""
            if '":' in value and depth < 2:
                yield from _strings(value, depth + 1)
                value = ""
        yield key, value


def _readable(key: str, value: str) -> str:
    is_phrase = " " in value or max(value[:20]) >= _FIRST_UNSPACED
    if not (is_phrase or (key in _NAMING and value.istitle())) or _SETTING.search(key):
        return ""
    text = one_line(html.unescape(_TAG.sub(" ", value[: 4 * _MAX_STRING])), _MAX_STRING)
    start = text[:60]
    return "" if _CODE.search(start) or 2 * sum(map(str.isalpha, start)) < len(start) else text

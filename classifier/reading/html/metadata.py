"""What a page declares of itself in `<meta>` and `<input>` tags.

The scanner writes each declaration as a note: one of the marks below, then its value.
"""

import re
from typing import NamedTuple

from rubricator.classifier.reading.scanning import table_of
from rubricator.classifier.reading.text import MAX_LINE_CHARACTERS

TITLE, DESCRIPTION, SUMMARY, KEYWORDS, SITE_NAME, RATING, PASSWORD = range(1, 8)
#: Of one value. It is less than the scanner keeps of a tag that crosses a window's edge.
MAX_VALUE_BYTES = 4000

_NAMES = {
    TITLE: "og:title twitter:title title dc.title dcterms.title headline",
    SUMMARY: "dc.description dcterms.description abstract",
    DESCRIPTION: "description og:description twitter:description",
    KEYWORDS: "keywords news_keywords article:tag article:section video:tag dc.subject subject"
    " category classification og:image:alt twitter:image:alt",
    SITE_NAME: "og:site_name application-name apple-mobile-web-app-title",
    RATING: "rating",
}
MARKS = table_of(((name, mark) for mark, names in _NAMES.items() for name in names.split()), 127)

_NOTE = re.compile("([\x01-\x07])([^\x01-\x07]*)")
_MAX_KEYWORDS = 300
#: The label of rtalabel.org, and the plain values for the same.
_RTA, _ADULT = "RTA-5042-1996-1400-1577-RTA", ("adult", "mature")


class Metadata(NamedTuple):
    title: str
    #: All else that describes the page, each thing once.
    description: str
    first_description: str
    site_name: str
    adult_label: str
    asks_password: bool


def adult_label(rating: str) -> str:
    """The label in a `rating` tag or header if it says "for adults only", and otherwise ""."""
    if _RTA in rating.upper():
        return _RTA
    return next((each for each in map(str.strip, rating.lower().split(",")) if each in _ADULT), "")


def read_metadata(title: str, notes: str) -> Metadata:
    values: list[list[str]] = [[] for _ in range(PASSWORD + 1)]
    for mark, value in dict.fromkeys(_NOTE.findall(notes)):
        values[ord(mark)].append(value)
    title = (title or next(iter(values[TITLE] + values[SITE_NAME]), ""))[:MAX_LINE_CHARACTERS]
    keywords = ", ".join(values[KEYWORDS])[:_MAX_KEYWORDS]
    description = ""
    others = values[SUMMARY] + values[TITLE] + values[SITE_NAME]
    for value in (*values[DESCRIPTION], *others, keywords):
        if len(description) >= MAX_LINE_CHARACTERS:
            break
        if not description and values[DESCRIPTION]:
            description = value
        elif value not in description and value not in title:
            description += ". " * bool(description) + value
    return Metadata(
        title,
        description[:MAX_LINE_CHARACTERS],
        next(iter(values[DESCRIPTION]), ""),
        next(iter(values[SITE_NAME]), ""),
        adult_label(",".join(values[RATING])) if values[RATING] else "",
        bool(values[PASSWORD]),
    )

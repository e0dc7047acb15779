"""What the classifier reads: a page, a message, a text or a bare URL, cut into structural units.

Text is kept as a few long strings, not as an object for each unit, so that compiled code can
walk it in one pass. A unit begins at one of the marks below, which also says what kind it is.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

BLOCK = "\n"
HEADING = "\x1c"
LIST_ITEM = "\x1d"
TABLE_CELL = "\x1e"

#: A page with less visible text than this is one whose script shows the hidden text.
SCANT_TEXT = 100


class Kind(StrEnum):
    PAGE = "page"
    MAIL = "mail"
    URL = "url"


@dataclass(frozen=True, slots=True)
class MailFacts:
    """What a message says of itself, apart from its subject and text."""

    sender_name: str = ""
    sender_address: str = ""
    reply_to: str = ""
    attachments: tuple[str, ...] = ()
    #: (shown text, target) of each HTML link.
    anchors: tuple[tuple[str, str], ...] = ()
    #: The same of those that lead to no web page, such as `mailto:`.
    other_anchors: tuple[tuple[str, str], ...] = ()
    encrypted: bool = False


class Seen(NamedTuple):
    text: str
    margins: str


class Wording(NamedTuple):
    title: str
    text: str
    description: str


@dataclass(frozen=True, slots=True)
class Document:
    kind: Kind = Kind.PAGE
    url: str = ""
    #: A page's title or a message's subject.
    title: str = ""
    #: What its metadata says: descriptions, further titles and keywords.
    description: str = ""
    #: The main text that a reader sees.
    text: str = ""
    #: Menus, headers, footers and cookie banners.
    margins: str = ""
    #: Text that the markup hides, and that in a shell's embedded data. A script may yet show it.
    hidden: str = ""
    #: Distinct absolute URLs: all of a message's, a fair sample of a page's.
    links: tuple[str, ...] = ()
    mail: MailFacts | None = None
    #: A limit was reached, so some of the input went unread.
    partial: bool = False
    #: How its site or sender kept a part from being read, as a clause: "it expands too far".
    unreadable: str = ""
    #: The text and margins without what a style sheet, a colour or a size seems to hide; None if
    #: nothing seems so. Only a browser could be sure, so both versions are judged.
    seen: Seen | None = None
    #: Reads a page again, applying its style sheets. That costs more than the first reading, so it
    #: is left to the model to ask for. None if there are none, or they were applied.
    restyled: Callable[[], "Document"] | None = field(default=None, compare=False, repr=False)
    #: A very long page's further texts, which are only searched for sensitive passages.
    rest: tuple[str, ...] = ()
    #: The name that a page's metadata gives its site.
    site_name: str = ""
    #: The label by which a page or its response declares that it is for adults only.
    adult_label: str = ""
    asks_password: bool = False
    #: The page has scripts and shows next to nothing until they have run.
    is_shell: bool = False
    #: A page's `<title>`, its text with any cookie wall, and its first description. Stored
    #: sketches are made of these. None if they are as above.
    wording: Wording | None = None

    @property
    def is_blank(self) -> bool:
        """There is nothing to judge by but, at most, a sender."""
        words = self.title or self.description or self.text or self.margins or self.hidden
        signs = self.url or self.links or self.adult_label or (self.mail and self.mail.attachments)
        return not (words or signs)

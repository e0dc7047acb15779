"""What must hold of the readers for any input. The fuzzer and the tests share these."""

import re

from selectolax.lexbor import LexborHTMLParser

from rubricator.classifier.document import BLOCK, HEADING, LIST_ITEM, TABLE_CELL, Document
from rubricator.classifier.reading.html.markup import MarkupReader, read_markup
from rubricator.classifier.reading.html.page import read_html, read_page
from rubricator.classifier.reading.html.scan import PAGE
from rubricator.classifier.reading.mail.message import read_mail

_MARKS = BLOCK + HEADING + LIST_ITEM + TABLE_CELL
_STRAY_CONTROL = re.compile(f"(?![{_MARKS}])[\x00-\x1f\x7f]")

#: Markup whose mishandling could hide the text after it. SVG and MathML are left out: inside
#: them, tags that overlap can make the readers and a browser disagree.
_MARKUP = """
    < > </ /> <! <? <!-- --> --!> <!--> -- - = " ' & &# &amp <a <a> </a> <b> </b> <p> </p> <br>
    <div> </div> <span> </span> <nav> </nav> <li> <ul> </ul> <h1> </h2> <table> </table> <tr> <td>
    </td> </tr> <caption> <select> <option> </select> <form> </form> <button> </button> <body>
    </body> </html> <head> <script> </script> <script </script <script/> <style> </style> <title>
    </title> <textarea> </textarea> <xmp> </xmp> <iframe> </iframe> <noembed> </noembed>
    <template> </template> <![CDATA[ ]]> <img href= <plaintext> <noframes> </noframes> <x> </x>
    <font> <dl> <nobr> <object> </object>
"""
PIECES = [*_MARKUP.split(), " ", "\n", "\0", *["WORD"] * 8]


def check_document(document: Document) -> None:
    facts = document.mail
    lines = [document.title, document.description, document.site_name, *document.links]
    if facts:
        lines += [facts.sender_name, facts.sender_address, facts.reply_to, *facts.attachments]
        lines += [text for anchor in facts.anchors for text in anchor]
    for text in (document.text, document.margins, document.hidden, *lines):
        text.encode()
        assert not _STRAY_CONTROL.search(text), repr(text)
    assert not any(mark in line for line in lines for mark in _MARKS)
    assert all(link.lower().startswith(("http://", "https://")) for link in document.links)


def check_page(data: bytes) -> None:
    for content_type in ("text/html; charset=utf-8", "", "text/plain"):
        check_document(read_page(data, content_type, "https://example.org/a/b"))


def check_mail(data: bytes) -> None:
    check_document(read_mail(data))


def check_windows(choices: bytes) -> None:
    """A page that is read in windows, of a size that the first byte picks, gives the same text."""
    pieces = [*PIECES, "<noscript>", "</noscript>", "<svg>", "</svg>", "é", "x" * 200, " " * 70]
    pieces += ["<meta name=rating content=", '<meta content="a b" name=keywords>', "<input "]
    pieces += [" type=password>", f'<meta content="{"é " * 1500}" property=og:title>']
    html = "".join(pieces[choice % len(pieces)] for choice in choices).encode()
    size, reader, parts = 80 + sum(choices[:1]), MarkupReader(PAGE), []
    for start in range(0, len(html), size):
        reader.read(html[start : start + size // 2], is_last=True)
        parts.append(reader.read(html[start : start + size]))
    parts.append(reader.read(b"", is_last=True))
    whole = read_markup(html, mail=False)
    for name in ("text", "margins", "hidden", "notes"):
        assert "".join(getattr(part, name) for part in parts) == getattr(whole, name), (size, html)


def check_against_parser(choices: bytes) -> None:
    """Each byte picks a piece of markup. Every word that a conforming parser shows must be read."""
    pieces = [PIECES[choice % len(PIECES)] for choice in choices]
    html = "".join(f"W{at}W" if piece == "WORD" else piece for at, piece in enumerate(pieces))
    tree = LexborHTMLParser(html)
    tree.strip_tags(["script", "style", "title", "iframe", "noembed", "noframes"])
    shown = set(re.findall(r"W\d+W", tree.body.text() if tree.body else ""))
    page = read_html(html)
    read = set(re.findall(r"W\d+W", page.text + page.margins + page.hidden))
    assert shown <= read, f"{sorted(shown - read)} unread in {html!r}"

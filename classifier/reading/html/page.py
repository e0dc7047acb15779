"""Web pages, whole or cut off at any byte."""

from rubricator.classifier.document import BLOCK, Document
from rubricator.classifier.reading.charsets import decode, encoding_of
from rubricator.classifier.reading.html.markup import read_markup
from rubricator.classifier.reading.links import Resolver, page_sample
from rubricator.classifier.reading.text import MAX_LINE_CHARACTERS, read_text, to_utf8

# With this share of its prose in the margins, a page has wrapped its content in one of them.
_WRAPPED_IN_MARGINS = 0.85


def read_page(body: bytes, content_type: str = "", url: str = "") -> Document:
    """Read a body as plain text if its type says so, and otherwise as HTML."""
    body = bytes(body)
    encoding = encoding_of(body, content_type)
    if content_type.lstrip().lower().startswith("text/plain"):
        return read_text(decode(body, encoding), url)
    # Most pages are UTF-8 already, and decoding one would cost half as much as reading it.
    if encoding != "utf-8":
        body = to_utf8(decode(body, encoding))
    return _read(body, url)


def read_html(html: str, url: str = "") -> Document:
    return _read(to_utf8(html), url)


def _read(html: bytes, url: str) -> Document:
    markup = read_markup(html, mail=False)
    text, margins = markup.text, markup.margins
    if markup.marginal_prose > _WRAPPED_IN_MARGINS:
        text, margins = (text + BLOCK + margins).lstrip(BLOCK), ""
    return Document(
        url=url,
        title=markup.title[:MAX_LINE_CHARACTERS],
        description=markup.description[:MAX_LINE_CHARACTERS],
        text=text,
        margins=margins,
        hidden=markup.hidden,
        links=page_sample(markup.links, Resolver(url, markup.base)),
        partial=markup.partial,
    )

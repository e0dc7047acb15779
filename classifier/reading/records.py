"""Records of `url`, `title`, `text` and `html`, as JSON Lines files hold them."""

from collections.abc import Mapping
from dataclasses import replace

from rubricator.classifier.document import BLOCK, Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.page import read_html
from rubricator.classifier.reading.text import one_line, read_text, to_utf8

FIELDS = ("url", "title", "text", "html")


def record_fields(record: Mapping[str, object]) -> dict[str, str]:
    """The fields that are read and are not null. Raises InputError if they cannot be used."""
    fields = {}
    for name in FIELDS:
        value = record.get(name)
        if isinstance(value, str):
            fields[name] = value
        elif value is not None:
            raise InputError(f'"{name}" must be a string')
    if not fields:
        raise InputError(f"the record needs one of {', '.join(FIELDS)}")
    return fields


def read_record(record: Mapping[str, object]) -> Document:
    """A record with nothing but a URL is a bare URL."""
    fields = record_fields(record)
    url, title, text, html = (fields.get(name, "") for name in FIELDS)
    url = to_utf8(url.strip()).decode()
    if not (title or text or html):
        return Document(Kind.URL if url else Kind.PAGE, url)
    if not html:
        return read_text(text, url, title)
    page = read_html(html, url)
    if title:
        page = replace(page, title=one_line(title))
    if text:
        page = replace(page, text=read_text(text).text + BLOCK + page.text)
    return page

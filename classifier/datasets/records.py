"""Records of `url`, `title`, `text` and `html`, as JSON Lines files hold them."""

from collections.abc import Mapping
from dataclasses import replace

from rubricator.classifier.document import BLOCK, Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.html.page import read_html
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
    # A record with an id alone is empty; with other keys, its content is under a wrong name.
    if not fields and record.keys() - {"id", *FIELDS}:
        raise InputError(f"the record needs one of {', '.join(FIELDS)}")
    return fields


def bare_url(fields: Mapping[str, str]) -> str:
    """The record's URL if it has nothing else, or ""."""
    has_content = fields.get("title") or fields.get("text") or fields.get("html")
    return "" if has_content else _clean(fields.get("url", ""))


def _clean(url: str) -> str:
    return to_utf8(url.strip()).decode()


def read_record(record: Mapping[str, object]) -> Document:
    fields = record_fields(record)
    url, title, text, html = (fields.get(name, "") for name in FIELDS)
    if bare := bare_url(fields):
        return Document(Kind.URL, bare)
    url = _clean(url)
    if not html:
        return read_text(text, url, title)
    page = read_html(html, url)
    if title:
        page = replace(page, title=one_line(title))
    if text:
        page = replace(page, text=read_text(text).text + BLOCK + page.text)
    return page

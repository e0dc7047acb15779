"""A record's fields, under whichever names, and the document that they make."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rubricator.classifier.document import BLOCK, Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.html.page import read_html
from rubricator.classifier.reading.text import one_line, read_text, to_utf8

#: Each field's names, the likeliest first.
FIELDS = {
    "url": ("url", "urls", "link", "address"),
    "title": ("title", "subject", "headline"),
    "text": ("text", "body", "content", "message"),
    "html": ("html",),
}
_USUAL_KEYS = frozenset(("id", *FIELDS))


@lru_cache(maxsize=256)
def plain_name(name: str) -> str:
    return "_".join(name.lower().split())


def with_plain_names(record: dict[str, Any]) -> dict[str, Any]:
    if record.keys() <= _USUAL_KEYS:
        return record
    return {plain_name(name): value for name, value in record.items()} | record


def record_fields(record: Mapping[str, object]) -> dict[str, str]:
    """The fields that are read and are not null. Raises InputError if they cannot be used."""
    fields = {}
    has_other_keys = not record.keys() <= _USUAL_KEYS
    for field, names in FIELDS.items():
        value = record.get(field)
        if value is None and has_other_keys:
            # Under another name, what is no string may mean something else.
            value = next((v for v in map(record.get, names) if isinstance(v, str)), None)
        if isinstance(value, str):
            fields[field] = value
        elif value is not None:
            raise InputError(f'"{field}" must be a string')
    # A record with an id alone is empty; with other keys, its content is under a wrong name.
    if not fields and has_other_keys:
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
    if title or text:
        page = replace(page, wording=None)
    if title:
        page = replace(page, title=one_line(title))
    if text:
        page = replace(page, text=read_text(text).text + BLOCK + page.text)
    return page

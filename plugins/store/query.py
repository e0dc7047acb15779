"""What a search asks for, and the fields that it can name."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from rubricator.plugins.store.rows import Entry, Held
from rubricator.policies.normalise import domains_of, plain_address, plain_host

MAIL_FIELDS = ("sender", "recipient", "from")
PEOPLE = ("user", *MAIL_FIELDS)
LOG_FIELDS = (*PEOPLE, "client", "host", "rule")
HELD_FIELDS = (*MAIL_FIELDS, "rule", "topic")

#: Pairs of a field and the whole value that it must have.
Fields = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """Every part that is given must hold."""

    text: str = ""
    fields: Fields = ()
    channel: str = ""
    #: An action, "shadow" or "unscanned".
    action: str = ""
    #: What would have been done but for shadow mode.
    shadow: str = ""
    topic: str = ""
    node: str = ""
    #: Only entries older than the one with this id.
    before: int | None = None
    #: Only entries from this time on.
    since: float | None = None
    #: Only entries before this time.
    until: float | None = None
    limit: int = 50


def split_fields(text: str, names: Collection[str]) -> tuple[str, Fields]:
    """Take `user:lee`, `user=lee` and `from:"Ann Lee"` out of a typed search."""
    term = re.compile(rf'(?<!\S)({"|".join(names)})[:=](?:"([^"]+)"|(\S+))', re.I | re.A)
    fields = tuple((name.lower(), quoted or bare) for name, quoted, bare in term.findall(text))
    return term.sub("", text).strip(), fields


def named_in(entry: Entry, field: str) -> tuple[str, ...]:
    """The values of one of `LOG_FIELDS`."""
    values: tuple[str, ...]
    match field:
        case "sender":
            values = (entry.sender or ("<>" if entry.recipients else ""),)
        case "recipient":
            values = entry.recipients
        case "from":
            values = entry.facts.get("author", ""), entry.facts.get("author_name", "")
        case "host":
            values = tuple(domains_of(entry.host))
        case "rule":
            values = entry.rule, entry.shadow_rule
        case _:
            values = (getattr(entry, field),)
    return tuple(filter(None, values))


def named_in_held(held: Held) -> dict[str, tuple[str, ...]]:
    """The values of each of `HELD_FIELDS`."""
    return {
        "sender": (held.sender or "<>",),
        "recipient": held.recipients,
        "from": (held.author, held.author_name),
        "rule": (held.rule,),
        "topic": held.topics,
    }


def has_fields(entry: Entry, fields: Fields) -> bool:
    return all(
        _comparable(field, wanted) in (_comparable(field, v) for v in named_in(entry, field))
        for field, wanted in fields
    )


def _comparable(field: str, value: str) -> str:
    if field in ("host", "client"):
        return plain_host(value)
    return plain_address(value) if field in MAIL_FIELDS and "@" in value else value.casefold()

"""Finds values that are valid where they stand but mean something else, so never match.

They are warned of, not refused, because stored policies may hold them.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from rubricator.policies.list_files import NETWORK_LIKE
from rubricator.policies.policy import Policy

_KEYS = {"host", "url", "sender", "recipient", "user", "hosts", "senders", "recipients", "users"}
#: No top-level domain has one of these names.
_FILE_ENDING = re.compile(
    r"\.(?:txt|text|csv|tsv|lst|list|acl|conf|cfg|ini|ya?ml|json|dat|db|gz|xlsx?|hosts|domains)$"
)


def misplaced_values(policy: Policy) -> Iterator[tuple[int, str]]:
    """Each one's line, and the cure."""
    for section in ("rules", "groups", "never_decrypt"):
        for place, key, value in _values(policy.tree.value.get(section), (section,), "hosts"):
            if cure := _fault(policy, key, value):
                yield policy.tree.line_of(place), f"`{key}` never matches {value!r}: {cure}"


def _values(
    data: object, place: tuple[str | int, ...], key: str
) -> Iterator[tuple[tuple[str | int, ...], str, str]]:
    if isinstance(data, dict):
        for name, inner in data.items():
            yield from _values(inner, (*place, name), name)
    elif isinstance(data, list):
        for number, inner in enumerate(data):
            yield from _values(inner, (*place, number), key)
    elif isinstance(data, str) and key in _KEYS:
        for value in [data] if key == "url" else re.split("[,;]", data):
            yield place, key, value.strip()


def _fault(policy: Policy, key: str, value: str) -> str:
    if NETWORK_LIKE.fullmatch(value):
        return "that is a network. Use `client` for who asks, or a list's file for what is asked."
    if "*" in value or "@" in value or not _names_a_file(policy, key, value):
        return ""
    if key.startswith(("host", "url")):
        return "that names a file or a list. Define it under `lists`, and use `list`."
    return "that names a file, which is not read. Write its entries here, or in a group."


def _names_a_file(policy: Policy, key: str, value: str) -> bool:
    first, slash, _ = value.lower().partition("/")
    if key == "url" and slash and ("." in first.strip(".") or ":" in first):
        return False
    if _FILE_ENDING.search(value.lower()) or (slash and key.startswith(("sender", "recipient"))):
        return True
    if key.startswith("user") or ("." in value and not slash):
        return False
    with suppress(OSError, ValueError):
        if policy.path and (policy.path.parent / value).exists():
            return True
    return value.lower() in policy.settings.lists

"""robots.txt as RFC 9309 defines it, and `Crawl-delay`."""

import re
from string import ascii_letters, digits
from urllib.parse import quote

from rubricator.policies.patterns import Glob

_PRODUCT = re.compile(r"[a-z_-]+|\*(?!\S)")
_SECONDS = re.compile(r"\d+(?:\.\d*)?|\.\d+")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_UNRESERVED = ascii_letters + digits + "-._~"


class Robots:
    """What one file asks of one crawler."""

    def __init__(self, content: bytes, agent: str) -> None:
        records = _records(content, agent.lower())
        delays = (value for key, value in records if key == "crawl-delay")
        self.delay = max(map(float, filter(_SECONDS.fullmatch, delays)), default=0.0)
        rules = [
            (_pattern(value), key == "allow")
            for key, value in records
            if key != "crawl-delay" and value
        ]
        # Section 2.2.2: the longest pattern wins, and of two as long the one that allows.
        rules.sort(key=lambda rule: (len(rule[0]), rule[1]), reverse=True)
        self._rules = [
            (Glob(pattern[:-1] if pattern.endswith("$") else pattern + "*"), allows)
            for pattern, allows in rules
        ]

    def allows(self, path_and_query: str) -> bool:
        target = _spelled(path_and_query)
        matching = (allows for pattern, allows in self._rules if pattern.matches(target))
        return target == "/robots.txt" or next(matching, True)


def _records(content: bytes, agent: str) -> list[tuple[str, str]]:
    """Section 2.2.1: those of all groups that name the agent or, if none does, that name `*`."""
    groups: dict[str, list[tuple[str, str]]] = {}
    named: set[str] = set()
    has_rules = False
    for line in re.split(r"[\r\n]", content.decode("utf-8-sig", "surrogateescape")):
        key, _, value = line.partition("#")[0].partition(":")
        key, value = key.strip().lower(), value.strip()
        if key == "user-agent":
            if has_rules:
                named, has_rules = set(), False
            if (product := _PRODUCT.match(value.lower())) and product[0] in (agent, "*"):
                named.add(product[0])
                groups.setdefault(product[0], [])
        elif key in ("allow", "disallow", "crawl-delay"):
            # Section 2.2.4: other records do not end the list of a group's agents.
            has_rules |= key != "crawl-delay"
            for name in named:
                groups[name].append((key, value))
    return groups.get(agent, groups.get("*", []))


def _pattern(value: str) -> str:
    end = "$" if value.endswith("$") else ""
    return "*".join(map(_spelled, value.removesuffix("$").split("*"))) + end


def _spelled(text: str) -> str:
    """One spelling for each octet. A literal `*` or `$` is escaped, as section 2.2.3 has it."""

    def plain(escape: re.Match[str]) -> str:
        character = chr(int(escape[1], 16))
        return character if character in _UNRESERVED else escape[0].upper()

    return _ESCAPE.sub(plain, quote(text, safe="%/?:@!&'()+,;=[]", errors="surrogateescape"))

"""The YAML of policies and settings, as dicts, lists and strings that remember their lines.

Every scalar stays the string that was typed, so `no`, `on`, `22:00` and `1.10` mean what the
schema says they mean and not what YAML 1.1 would guess. Keys are lower-cased. Tags but
`!!null` are ignored.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from rubricator.policies.errors import PolicyError, Problem

#: The format itself nests six deep.
MAX_DEPTH = 20
#: Counted with aliases expanded. A policy of 10,000 rules has about 150,000 values.
MAX_VALUES = 300_000
#: Likewise counted with aliases expanded.
MAX_CHARACTERS = 8_000_000
#: Room for any message, and for the text of a test.
MAX_VALUE_CHARACTERS = 20_000

Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_EMPTY = {"", "~", "null", "Null", "NULL"}
_ODD_SPACE = re.compile(r"[ -]*(\w+:)? *\xa0")
_QUOTE_STARS = 'Put a pattern that starts with * in quotes, as in "*@example.org".'


@dataclass(slots=True)
class Node:
    value: Any
    line: int
    children: dict[str | int, "Node"] = field(default_factory=dict)

    def line_of(self, path: Sequence[str | int]) -> int:
        """The line of the value at `path`, or of the nearest one above it that exists."""
        node = self
        for step in path:
            node = node.children.get(step, node)
        return node.line


def read_text(path: Path, most_bytes: int, too_large: str) -> str:
    """The file's text, with its own line ends."""
    with path.open("rb") as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise PolicyError(Problem(str(path), 1, too_large))
    try:
        # JSON tells UTF-8, -16 and -32 apart just as YAML does (YAML 1.2 section 5.2).
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PolicyError(Problem(str(path), line, "not UTF-8. Save it as UTF-8.")) from None


def read_tree(text: str, file: str, longest_value: int = MAX_VALUE_CHARACTERS) -> Node:
    try:
        return _TreeReader(text, file, longest_value).document()
    except yaml.MarkedYAMLError as error:
        raise PolicyError(_syntax_problem(error, text, file)) from None
    except (yaml.reader.ReaderError, UnicodeEncodeError):
        lines = enumerate(text.split("\n"), 1)
        line = next((n for n, line in lines if yaml.reader.Reader.NON_PRINTABLE.search(line)), 1)
        raise PolicyError(Problem(file, line, "a control character. Delete it.")) from None


def _syntax_problem(error: yaml.MarkedYAMLError, text: str, file: str) -> Problem:
    lines = text.splitlines() or [""]
    found, context = error.problem or "", error.context or ""
    # An unclosed quote or bracket is noticed far below the line that needs mending.
    unclosed = any(word in context for word in ("quoted", "flow", "simple key"))
    mark = error.context_mark if unclosed else error.problem_mark
    number = min(mark.line + 1 if mark else 1, len(lines))
    line = lines[number - 1]
    if "alias" in context:
        cure = _QUOTE_STARS
    elif "\t" in line:
        cure = "Indent with spaces, not tabs."
    elif pasted := next((n for n, s in enumerate(lines[:number], 1) if _ODD_SPACE.match(s)), 0):
        number, cure = pasted, "This line has a no-break space, perhaps pasted. Type a plain one."
    elif "simple key" in context:
        cure = "Write `key: value`, with a space after the colon."
    elif unclosed:
        cure = "Close the quote or bracket, and put values with : ? [ ] { } or # in quotes."
    else:
        cure = "Check the indentation, and put values with : @ or # in quotes."
    return Problem(file, number, f"not valid YAML ({found}). {cure}")


class _TreeReader:
    def __init__(self, text: str, file: str, longest_value: int) -> None:
        self.events: Iterator[Any] = yaml.parse(text, Parser)
        self.file = file
        self.longest_value = longest_value
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.values = 0
        self.characters = 0

    def refuse(self, line: int, text: str) -> PolicyError:
        return PolicyError(Problem(self.file, line, text))

    def document(self) -> Node:
        root = Node(None, 1)
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self.node(event, 0)
                if node.value is None:
                    continue
                if root.value is not None:
                    raise self.refuse(node.line, "a second document. Remove the `---` above it.")
                root = node
        return root

    def node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if depth > MAX_DEPTH:
            raise self.refuse(line, f"nested more than {MAX_DEPTH} deep. Check the brackets.")
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event.anchor or "", line)
        values, characters = self.values, self.characters
        self.count(1, 0, line)
        if isinstance(event, yaml.ScalarEvent):
            node = self.scalar(event, line)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self.sequence(line, depth + 1)
        else:
            node = self.mapping(line, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - values, self.characters - characters
        return node

    def count(self, values: int, characters: int, line: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            raise self.refuse(
                line,
                f"more than {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters, counting each "
                "use of an alias. Keep long lists of hosts in files, under `lists`.",
            )

    def alias(self, name: str, line: int) -> Node:
        if name not in self.anchors:
            raise self.refuse(line, f"no anchor &{name} stands above this alias. {_QUOTE_STARS}")
        node, values, characters = self.anchors[name]
        self.count(values, characters, line)
        return node

    def scalar(self, event: yaml.ScalarEvent, line: int) -> Node:
        if len(event.value) > self.longest_value:
            raise self.refuse(line, f"a value of over {self.longest_value:,} characters. Cut it.")
        self.count(0, len(event.value), line)
        may_be_null = not event.style or event.tag == "tag:yaml.org,2002:null"
        return Node(None if may_be_null and event.value in _EMPTY else event.value, line)

    def members(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield self.node(event, depth)

    def sequence(self, line: int, depth: int) -> Node:
        items = list(self.members(depth))
        return Node([item.value for item in items], line, dict(enumerate(items)))

    def mapping(self, line: int, depth: int) -> Node:
        children: dict[str | int, Node] = {}
        members = self.members(depth)
        for key, item in zip(members, members, strict=True):
            if not isinstance(key.value, str):
                raise self.refuse(key.line, "a key must be a plain word, as in `action: block`.")
            name = key.value.lower()
            if name in children:
                first = children[name].line
                raise self.refuse(
                    key.line, f"duplicate key {name!r}, first on line {first}. Merge the two."
                )
            children[name] = Node(item.value, key.line, item.children)
        if merged := children.pop("<<", None):
            for source in merged.children.values() if isinstance(merged.value, list) else [merged]:
                if not isinstance(source.value, dict):
                    raise self.refuse(merged.line, "`<<` takes the alias of a mapping.")
                children = source.children | children
        return Node({name: child.value for name, child in children.items()}, line, children)

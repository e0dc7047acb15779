"""Changes to a policy's text that leave the rest of it, comments included, as it was typed."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from rubricator.classifier.errors import RubricatorError
from rubricator.policies.yaml_tree import Parser, read_tree


def with_allow_rule(text: str, position: int, name: str, when: Mapping[str, Any]) -> str:
    """Add a rule that allows what meets `when`, below the first `position` rules."""
    policy = read_tree(text, "policy").value
    if not isinstance(policy, dict):
        raise RubricatorError("The policy is not valid. Mend it first.")
    keys = [f"name: {_in_one_line(name)}", f"when: {_in_one_line(when)}", "action: allow"]
    rules = list(policy.get("rules") or [])
    rules.insert(position, read_tree("\n".join(keys), "policy").value)
    edited = _with_rule(text, position, keys)
    if read_tree(edited, "policy").value != policy | {"rules": rules}:
        raise RubricatorError("The rules are laid out in an unusual way. Add this one by hand.")
    return edited


def _in_one_line(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_in_one_line(each)}" for key, each in value.items()) + "}"
    return "yes" if value is True else json.dumps(value, ensure_ascii=False)


def _with_rule(text: str, position: int, keys: list[str]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.splitlines(keepends=True)
    lines[-1] = lines[-1].rstrip("\r\n") + newline
    root: Any = yaml.compose(text, Parser)
    key, rules = next(((k, v) for k, v in root.value if k.value.lower() == "rules"), (None, None))

    def block(indent: int) -> str:
        margin = " " * indent
        return margin + "- " + f"{newline}{margin}  ".join(keys) + newline

    if key is None or rules is None:
        margin = root.start_mark.column
        return "".join([*lines, " " * margin, "rules:", newline, block(margin + 2)])
    start, above = rules.start_mark, rules.value[position - 1] if position else None
    if getattr(rules, "flow_style", False):
        rule = "{" + ", ".join(keys) + "}"
        if above:
            line, column, rule = above.end_mark.line, above.end_mark.column, f", {rule}"
        else:
            line, column, rule = start.line, start.column + 1, rule + ", " * bool(rules.value)
        lines[line] = lines[line][:column] + rule + lines[line][column:]
        return "".join(lines)
    # Right under what comes before, since a comment above the next rule belongs to that rule.
    indent = start.column if rules.value else key.start_mark.column + 2
    if above:
        line = _last_line(above, lines, indent)
        spaced = line + 1 < len(lines) and not lines[line + 1].strip()
        lines.insert(line + 1, newline * spaced + block(indent))
    else:
        lines.insert(key.start_mark.line + 1, block(indent))
    return "".join(lines)


def _last_line(rule: Any, lines: list[str], indent: int) -> int:
    """A rule goes on while lines are indented further than its dash."""
    last: int = rule.start_mark.line
    for number in range(last + 1, len(lines)):
        line = lines[number]
        if line.strip() and not line[: indent + 1].strip():
            last = number
        elif line.strip()[:1] not in ("", "#"):
            break
    return last

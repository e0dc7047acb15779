"""Changes to a policy's text that leave the rest of it, comments included, as it was typed."""

import json
from typing import Any

import yaml

from rubricator.classifier.errors import RubricatorError
from rubricator.policies.patterns import parse_address_pattern
from rubricator.policies.yaml_tree import Parser, read_tree


def with_allow_rule(
    text: str,
    host: str = "",
    sender: str = "",
    client: str = "",
    user: str = "",
    recipient: str = "",
) -> str:
    """Put first a rule that allows exactly this host or sender, perhaps for one person only.

    The values come from traffic, so none may bring a wildcard or a second entry with it.
    If the policy trusts a server's checks, the rule demands that the sender is authenticated.
    """
    given = {"host": host, "sender": sender, "client": client, "user": user, "recipient": recipient}
    given = {key: value for key, value in given.items() if value}
    if not (host or sender):
        raise RubricatorError("There is no host or sender to allow. Edit the policy instead.")
    for key, value in given.items():
        if not _names_one(key, value):
            raise RubricatorError(f"{value!r} is not one {key}. Edit the policy instead.")
    policy = read_tree(text, "policy").value
    if not isinstance(policy, dict):
        raise RubricatorError("The policy is not valid. Mend it first.")

    when = [f"{key}: [{_quoted(value)}]" for key, value in given.items()]
    if sender and policy.get("trusted_servers"):
        when.append("authenticated: yes")
    whom = user or client or recipient
    name = f"always allow {host or sender}" + (f" for {whom}" if whom else "")
    keys = [f"name: {_quoted(name)}", f"when: {{{', '.join(when)}}}", "action: allow"]
    rule = read_tree("\n".join(keys), "policy").value
    rules = policy.get("rules") or []
    if rules[:1] == [rule]:
        return text
    edited = _with_first_rule(text, keys)
    if read_tree(edited, "policy").value != policy | {"rules": [rule, *rules]}:
        raise RubricatorError("The rules are laid out in an unusual way. Add this one by hand.")
    return edited


def _names_one(key: str, value: str) -> bool:
    try:
        pattern = parse_address_pattern(value).text if key in ("sender", "recipient") else value
    except ValueError:
        return False
    return "*" not in pattern and value.isprintable()


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _with_first_rule(text: str, keys: list[str]) -> str:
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
    start = rules.start_mark
    if getattr(rules, "flow_style", False):
        line, column = lines[start.line], start.column + 1
        rule = "{" + ", ".join(keys) + ("}, " if rules.value else "}")
        lines[start.line] = line[:column] + rule + line[column:]
    else:
        # Right under the key, since a comment above the first rule belongs to that rule.
        indent = start.column if rules.value else key.start_mark.column + 2
        lines.insert(key.start_mark.line + 1, block(indent))
    return "".join(lines)

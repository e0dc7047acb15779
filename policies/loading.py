"""From a file or a text to a Policy, or to a PolicyError that gives file, line and cure."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rubricator.policies.errors import PolicyError, Problem
from rubricator.policies.fields import Names
from rubricator.policies.lists import ListCache, ListError
from rubricator.policies.policy import Policy
from rubricator.policies.presets import NEVER_DECRYPT, preset_text
from rubricator.policies.schema import VERSION, KeyProblem, NeverDecrypt, PolicyFile
from rubricator.policies.yaml_tree import Node, read_text, read_tree

#: A policy of 10,000 rules takes about 1 MB.
MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_RULES = 10_000
MAX_LISTS = 1_000
MAX_PROBLEMS = 20

_DEFAULT_TOPICS = ("adult", "gambling", "phishing", "spam")
_TOO_LARGE = f"over {MAX_FILE_BYTES:,} bytes. Keep long lists of hosts in files, under `lists`."

KeyPath = tuple[str | int, ...]


def read_policy_text(path: Path) -> str:
    """The file's text, with its own line ends."""
    try:
        return read_text(path, MAX_FILE_BYTES, _TOO_LARGE)
    except OSError as error:
        cause = f"cannot read it: {error.strerror}. `rubricator policy init` writes a new one."
        raise PolicyError(Problem(str(path), 1, cause)) from None


def load_policy(path: Path | None, topics: Iterable[str], lists: ListCache | None = None) -> Policy:
    """With no path, the default policy, which also suits a model that lacks its topics."""
    if path is None:
        return parse_policy(preset_text("default"), (*_DEFAULT_TOPICS, *topics), None, lists)
    return parse_policy(read_policy_text(path), topics, path, lists)


def parse_policy(
    text: str, topics: Iterable[str], path: Path | None = None, lists: ListCache | None = None
) -> Policy:
    """`path` names the text in errors, and its folder is where relative paths start."""
    name = str(path or "policy")
    settings, tree = parse_settings(text, topics, name)
    paths = {
        title: [beside(path, source) for source in listed.path]
        for title, listed in settings.lists.items()
    }
    try:
        loaded = (lists or ListCache()).read(paths)
    except ListError as error:
        line = tree.line_of(("lists", error.name, "path"))
        raise PolicyError(Problem(name, line, str(error))) from None
    never = settings.never_decrypt or NeverDecrypt()
    if never.hosts is None:
        never = never.model_copy(update={"hosts": _usual_closed_hosts()})
    return Policy(settings, loaded, never, tree=tree, text=text, name=name, path=path)


def parse_settings(text: str, topics: Iterable[str], name: str) -> tuple[PolicyFile, Node]:
    """What a policy says, without reading its lists."""
    if len(text) > MAX_FILE_BYTES:
        raise PolicyError(Problem(name, 1, _TOO_LARGE))
    tree = read_tree(text, name)
    _refuse(_outline_faults(tree.value), tree, name)
    try:
        settings = PolicyFile.model_validate(tree.value, context=_names(tree.value, topics))
    except ValidationError as error:
        errors = error.errors(include_url=False)
        # A key that seems to be missing is often just misplaced, which another error says.
        telling = [each for each in errors if each["type"] != "missing"] or errors
        _refuse(map(_fault, telling), tree, name)
        raise
    _refuse(_unmet_needs(settings), tree, name)
    return settings, tree


def beside(policy: Path | None, name: str) -> Path:
    """The file that a policy means by `name`."""
    if name.startswith("~/"):
        return Path(name).expanduser()
    return (policy.parent if policy else Path()) / name


@cache
def _usual_closed_hosts() -> tuple[str, ...]:
    tree = read_tree(NEVER_DECRYPT.read_text(), NEVER_DECRYPT.name)
    return tuple(tree.value["never_decrypt"]["hosts"])


def _refuse(faults: Iterable[tuple[KeyPath, str]], tree: Node, name: str) -> None:
    problems = dict.fromkeys(Problem(name, tree.line_of(place), text) for place, text in faults)
    if problems:
        raise PolicyError(*sorted(problems, key=lambda p: p.line)[:MAX_PROBLEMS]) from None


def _outline_faults(data: Any) -> Iterator[tuple[KeyPath, str]]:
    # An empty file is more often an editor caught saving than a wish to allow everything.
    if not data:
        yield (), "the policy is empty. `rubricator policy init` writes one to start from."
    elif not isinstance(data, dict):
        yield (), "a policy starts with keys such as `rules:`. See `rubricator policy init`."
    elif data.get("version", VERSION) not in (VERSION, f"{VERSION}.0"):
        yield ("version",), f"this release reads version {VERSION} only. Write that, or upgrade."
    else:
        for key, most in (("rules", MAX_RULES), ("lists", MAX_LISTS)):
            if isinstance(data.get(key), list | dict) and len(data[key]) > most:
                yield (key,), f"more than {most:,} {key}. Merge those that do the same."


def _names(data: Mapping[str, Any], topics: Iterable[str]) -> Names:
    names = {"topic": {topic.lower(): topic for topic in topics}}
    for kind in ("group", "list"):
        section = data.get(f"{kind}s")
        names[kind] = {name: name for name in section} if isinstance(section, dict) else {}
    return names


def _fault(error: Mapping[str, Any]) -> tuple[KeyPath, str]:
    place: KeyPath = error["loc"]
    if cause := error.get("ctx", {}).get("error"):
        return (*place, cause.key) if isinstance(cause, KeyProblem) else place, str(cause)
    key = next(step for step in reversed(place) if isinstance(step, str))
    if error["type"] == "missing":
        return place, f"`{key}` is missing. Add it."
    if error["type"] == "tuple_type":
        return place, f"`{key}` takes a list. Start each entry with a dash and a space."
    what = f"`{key}`" if place[-1] == key else f"each entry of `{key}`"
    return place, f"{what} takes keys with values. Write them as `key: value`, indented alike."


def _unmet_needs(settings: PolicyFile) -> Iterator[tuple[KeyPath, str]]:
    for number, rule in enumerate(settings.rules):
        if not rule.when:
            continue
        place = ("rules", number, "when")
        if not settings.timezone and not all(period.timezone for period in rule.when.schedule):
            yield (
                (*place, "schedule"),
                "a schedule needs a time zone. Add one at the top, as `timezone: Europe/Berlin`.",
            )
        if rule.when.reads_authentication and not settings.trusted_servers:
            yield (
                (*place, "authenticated", "spf", "dkim", "dmarc"),
                "anyone can forge SPF, DKIM and DMARC results. Name the server whose "
                "Authentication-Results to believe, as `trusted_servers: [mx.example.org]`.",
            )

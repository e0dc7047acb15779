"""What is wrong with a policy, and where."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from rubricator.classifier.errors import RubricatorError

#: More names than this would bury the message.
_MOST_NAMES_SHOWN = 40


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}"


class PolicyError(RubricatorError):
    """A policy is refused as a whole: none of it takes effect."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no `kind`, and which one was probably meant."""
    names = sorted(valid)
    name = name[:80]
    if not names:
        return f"unknown {kind} {name!r}. Define it under `{kind}s`."
    # Another form of the same word is nearer than one that shares more letters.
    nearest = [each for each in names if _stem(each) == _stem(name)]
    cutoff = 0 if len(names) > _MOST_NAMES_SHOWN else 0.6
    nearest = nearest or difflib.get_close_matches(name, names, n=1, cutoff=cutoff)
    cure = f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(names)}."
    return f"unknown {kind} {name!r}. {cure}"


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ers?|e[sd]?|s)$", "", word.lower())

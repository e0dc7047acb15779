"""Python 3.11.2 matches possessive quantifiers and atomic groups wrongly (gh-101955, gh-106052)."""

import ast
import re
import warnings
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LOOKS_POSSESSIVE = re.compile(r"[*+?}]\+|\(\?>")


def nodes_of(tree):
    for node in tree:
        if isinstance(node, tuple | list | re._parser.SubPattern):
            yield from nodes_of(node)
        else:
            yield str(node)


def is_possessive(text):
    if not LOOKS_POSSESSIVE.search(text):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = re._parser.parse(text)
    except re.error:
        # It may be a piece of a pattern.
        return True
    return not {"POSSESSIVE_REPEAT", "ATOMIC_GROUP"}.isdisjoint(nodes_of(tree))


def possessive_lines(source):
    """Every literal is tried, since patterns are also built of pieces and inside functions."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(value := node.value, str | bytes):
            text = value if isinstance(value, str) else value.decode("latin-1")
            if is_possessive(text):
                yield node.lineno


@pytest.mark.parametrize(
    "source", ["'a++'", "rb'(?:a|b{2}+)c'", "'(?>a)'", "f'({name}*+)'", "f'{name}?+'"]
)
def test_each_form_is_noticed(source):
    assert list(possessive_lines(source)) == [1]


def test_no_pattern_in_the_source_is_possessive_or_atomic():
    files = [f for top in ("classifier", "policies", "plugins") for f in (ROOT / top).rglob("*.py")]
    sources = {file: file.read_text(encoding="utf-8") for file in files}

    found = [
        f"{file}:{line}"
        for file, source in sources.items()
        if LOOKS_POSSESSIVE.search(source)
        for line in possessive_lines(source)
    ]

    assert files
    assert found == []

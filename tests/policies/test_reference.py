from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from rubricator.policies.presets import PRESETS, preset_text
from rubricator.policies.reference import json_schema, reference_page

PAGE = Path(__file__).parents[2] / "docs" / "policy-reference.md"


def faults(text):
    return list(Draft202012Validator(json_schema()).iter_errors(yaml.safe_load(text)))


def test_the_reference_page_is_up_to_date():
    assert PAGE.read_text() == reference_page(), "run: rubricator policy schema --markdown"


def test_the_schema_is_one():
    Draft202012Validator.check_schema(json_schema())


@pytest.mark.parametrize("preset", PRESETS)
def test_an_editor_finds_no_fault_in_a_preset(preset):
    assert faults(preset_text(preset)) == []


def test_an_editor_accepts_the_short_forms():
    assert not faults("""
        lists: {a: a.txt}
        groups:
        never_decrypt: [example.org]
        rules: [{when: {topics: spam, links: [adult], host: example.org}, action: tag}]
    """)


@pytest.mark.parametrize(
    "rule", ["{action: blok}", "{when: {}}", "{action: tag, when: {topics: {some: [a]}}}"]
)
def test_an_editor_marks_a_mistake(rule):
    assert faults(f"rules: [{rule}]")

"""The JSON Schema for editors and the reference page, both made from the schema's classes."""

from collections.abc import Iterator
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from rubricator.classifier.markdown import table
from rubricator.policies import schema

Json = dict[str, Any]

_INTRODUCTION = """\
# Policy reference

Every key of the policy file. [Policies](policy.md) explains how they work together. This page is
the output of `rubricator policy schema --markdown`.

Where a key takes one or more values, write one alone or a list. Keys and names may be in any
letter case. The actions are `allow`, `tag`, `quarantine` and `block`.
"""


class _Generator(GenerateJsonSchema):
    def default_schema(self, core: Any) -> Json:
        """Of the defaults, only plain values that are not empty look as they would be typed."""
        shown = self.generate_inner(core["schema"])
        default = core.get("default")
        plain = isinstance(default, bool) or (isinstance(default, str) and default)
        return shown | {"default": default} if plain and "const" not in shown else shown

    def nullable_schema(self, core: Any) -> Json:
        return self.generate_inner(core["schema"])

    def field_title_should_be_set(self, core: Any) -> bool:
        return False

    def sort(self, value: Json, parent_key: str | None = None) -> Json:
        return value


def _plain_schema() -> Json:
    return schema.PolicyFile.model_json_schema(schema_generator=_Generator)


def json_schema() -> Json:
    whole = _plain_schema()
    for name, section in [*whole["$defs"].items(), ("PolicyFile", whole)]:
        model = getattr(schema, name)
        for key in model.may_be_blank:
            filled = section["properties"][key]
            blank = {"anyOf": [filled, {"type": "null"}]}
            section["properties"][key] = {"description": filled.pop("description"), **blank}
        if model.shorthand:
            whole["$defs"][name] = {"anyOf": [section, section["properties"][model.shorthand]]}
    return {"$schema": _Generator.schema_dialect, **whole}


def reference_page() -> str:
    whole = _plain_schema()
    return "\n".join([_INTRODUCTION, *_sections("Top level", whole, whole["$defs"])])


def _sections(heading: str, section: Json, definitions: Json) -> Iterator[str]:
    rows = []
    for key, field in section["properties"].items():
        meaning = field["description"]
        if key in section.get("required", ()):
            meaning += " Required."
        if "default" in field:
            meaning += f" Left out: `{field['default'] or 'no'}`."
        rows.append((f"`{key}`", _kind(key, field), meaning))
    keys = table(("Key", "Value", "Meaning"), rows)
    yield f"## {heading}\n\n{section['description']}\n\n{keys}\n"
    for key, field in section["properties"].items():
        if name := _section_in(field):
            yield from _sections(f"`{key}`", definitions[name], definitions)


def _inner(field: Json) -> Json | None:
    choices: list[Json | None] = field.get("anyOf", [None])
    return field.get("items") or field.get("additionalProperties") or choices[0]


def _section_in(field: Json) -> str:
    if "$ref" in field:
        return str(field["$ref"]).rpartition("/")[2]
    inner = _inner(field)
    return _section_in(inner) if inner else ""


def _kind(key: str, field: Json) -> str:
    if _section_in(field):
        return f"see [`{key}`](#{key})"
    if inner := _inner(field):
        return f"{_kind(key, inner)}, one or more"
    if "enum" in field and field["title"] != "action":
        return " or ".join(f"`{choice}`" for choice in field["enum"])
    return str(field["title"])

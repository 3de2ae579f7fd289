"""The JSON Schema of a world. `python -m yumina.editor.json_schema` writes world.schema.json."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from yumina.editor.fields import Field
from yumina.editor.file_fields import FILES
from yumina.editor.json_layout import lay_out

SHIPPED = Path(__file__).with_name("world.schema.json")


def world_schema() -> str:
    """The text of world.schema.json, derived from the classes of a world."""
    writer = _SchemaWriter()
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "World",
        "description": "The structure of the file. `yumina check` also checks names and templates.",
        **writer.value(evolve(FILES["world"], is_required=True)),
        "$defs": writer.definitions,
    }
    return lay_out(json.dumps(schema, ensure_ascii=False))


class _SchemaWriter:
    """Turns `Field`s into JSON Schema, and collects the shared `definitions`.

    An optional field may be null, which counts as absent. A tolerant one may also be `""`.
    """

    def __init__(self) -> None:
        self.definitions: dict[str, Any] = {}

    def value(self, field: Field) -> dict[str, Any]:
        """The schema of a field's value."""
        types = field.types.split()
        is_optional = not field.is_required
        schema: dict[str, Any] = {"description": field.help} if field.help else {}
        may_be_blank = field.is_tolerant and is_optional
        if field.choices and not field.is_open:
            schema["enum"] = [*field.choices, *field.also]
            if is_optional:
                schema["enum"].append(None)
        elif types:
            takes_blank = "string" not in types and (may_be_blank or "" in field.also)
            if takes_blank:
                types.append("string")
            if is_optional:
                types.append("null")
            schema["type"] = types if len(types) > 1 else types[0]
            if takes_blank:
                schema["maxLength"] = 0
        elif field.is_required and not field.takes_null:
            schema["not"] = {"type": "null"}
        if field.is_open:
            schema["examples"] = field.choices
        inside = self._reference(field) if field.title else self._inside(field)
        if field.title and is_optional:  # an empty object counts as absent too
            inside = {"if": {"minProperties": 1}, "then": inside}
        return schema | inside

    def _reference(self, field: Field) -> dict[str, Any]:
        if field.title not in self.definitions:
            self.definitions[field.title] = {}  # a definition may refer to itself
            self.definitions[field.title] = self._inside(field)
        return {"$ref": f"#/$defs/{field.title}"}

    def _inside(self, field: Field) -> dict[str, Any]:
        """The keywords that describe a field's members, items and variants."""
        schema, tag = self._members(field.members), field.chosen_by
        if field.each:
            key = "items" if field.types == "array" else "additionalProperties"
            schema[key] = self.value(evolve(field.each, is_required=True))
        for name, variant_members in field.variants.items():
            is_chosen = {"required": [tag], "properties": {tag: {"const": name}}}
            if variant_members:
                case = {"if": is_chosen, "then": self._members(variant_members)}
                schema.setdefault("allOf", []).append(case)
        return schema

    def _members(self, members: Mapping[str, Field]) -> dict[str, Any]:
        schema: dict[str, Any] = {}
        if required := [key for key, each in members.items() if each.is_required]:
            schema["required"] = required
        if members:
            schema["properties"] = {key: self.value(each) for key, each in members.items()}
        return schema


if __name__ == "__main__":
    SHIPPED.write_text(world_schema(), encoding="utf-8")

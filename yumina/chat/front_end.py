"""The JSON Schema of what a front end gets: the `for_player` views, and the built-in effects.

It is derived from their Python types. `python -m yumina.chat.front_end` writes the shipped file.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import attrs

from yumina.chat.turns import PlayerTurn
from yumina.files.values import Value
from yumina.reply.events import PlayerEvent
from yumina.state.effects import BUILT_IN, AudioEffect, Effect, json_fields
from yumina.state.host_effects import HOST_EFFECTS
from yumina.state.memory_effects import MEMORY_EFFECTS
from yumina.state.state import PlayerState

SHIPPED = Path(__file__).with_name("front-end.schema.json")
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_SPAN = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}


def front_end_schema() -> str:
    """The text of `front-end.schema.json`."""
    effects = sorted(BUILT_IN | MEMORY_EFFECTS | HOST_EFFECTS, key=lambda each: each.__name__)
    views = {"Turn": PlayerTurn, "State": PlayerState, "Event": PlayerEvent}
    definitions = {name: _schema_of(view) for name, view in views.items()}
    definitions["Effect"] = {"anyOf": [_reference(each.__name__) for each in effects]}
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "FrontEnd",
        "description": "What `for_player` gives, and a built-in effect's `to_dict`.",
        "anyOf": [_reference(name) for name in definitions],
        "$defs": definitions | {each.__name__: _of_effect(each) for each in effects},
    }
    return json.dumps(schema, indent=2) + "\n"


def _reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{name}"}


def _object(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required}


def _of_effect(effect: type[Effect]) -> dict[str, Any]:
    """The schema of what an effect class's `to_dict` gives."""
    properties: dict[str, Any] = {"op": {"const": effect.op}}
    if issubclass(effect, AudioEffect):
        properties["action"] = {"const": effect.action}
    required = list(properties)
    for key, field in json_fields(effect).items():
        properties[key] = _schema_of(field.type)
        if field.default is attrs.NOTHING:
            required.append(key)
    return _object(properties | {"span": _SPAN}, required)


def _schema_of(annotation: Any) -> dict[str, Any]:
    """The schema of the JSON values that have this Python type."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in (Any, Value):
        return {}
    if is_typeddict(annotation):
        members = {key: _schema_of(each) for key, each in get_type_hints(annotation).items()}
        return _object(members, [key for key in members if key in annotation.__required_keys__])
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema_of(each) for each in arguments]}
    if origin in (list, tuple):
        return {"type": "array", "items": _schema_of(arguments[0])}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _schema_of(arguments[1])}
    return {"type": _SCALARS[annotation]}


if __name__ == "__main__":
    SHIPPED.write_text(front_end_schema(), encoding="utf-8")

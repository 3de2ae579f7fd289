"""Writing a json variable's first `schema` from its default value."""

import json
from collections.abc import Sequence
from typing import Any

from yumina.editor.file_fields import root_of
from yumina.editor.json_layout import lay_out
from yumina.files.values import Value
from yumina.state.declarations import decode_json
from yumina.state.refusals import Refusal
from yumina.state.value_schema import type_of
from yumina.syntax.spans import Span, TextEdit


def schema_like(values: Sequence[Value]) -> dict[str, Any]:
    """A schema that all of these values fit. It guesses no bound, and closes no object.

    Several objects with a key in common, as the characters of a cast are, get one shape.
    """
    types = list(dict.fromkeys(map(type_of, values)))
    if not types or types == ["null"]:
        return {}
    schema: dict[str, Any] = {"type": types if len(types) > 1 else types[0]}
    if items := [item for each in values if isinstance(each, list) for item in each]:
        schema["items"] = schema_like(items)
    members: dict[str, list[Value]] = {}
    for each in values:
        for key, member in each.items() if isinstance(each, dict) else ():
            members.setdefault(key, []).append(member)
    every = [member for group in members.values() for member in group]
    if len(members) > 1 and _are_alike(every):
        schema["additionalProperties"] = schema_like(every)
    elif members:
        schema["properties"] = {key: schema_like(group) for key, group in members.items()}
    return schema


def _are_alike(values: Sequence[Value]) -> bool:
    keys = [set(each) if isinstance(each, dict) else set() for each in values]
    return bool(set.intersection(*keys))


def first_schema(source: str, offset: int) -> TextEdit | None:
    """The edit that gives a schema to the variable at a place in a world file, if it lacks one."""
    variables = root_of(source, "world").get("variables").children
    variable = next((each for each in variables if each.start <= offset <= each.end), None)
    if variable is None or variable.get("type").text != "json":
        return None
    default = variable.get("defaultValue")
    try:
        value = decode_json(source[default.start : default.end])
        value = decode_json(value) if isinstance(value, str) else value
    except Refusal:
        return None
    if any(each.key == "schema" for each in variable.children) or not isinstance(
        value, dict | list
    ):
        return None
    before = source[: (default.key_span or default).start].rpartition("\n")[2]
    schema = json.dumps(schema_like([value]), ensure_ascii=False)
    if before.strip():  # the variable is on one line
        return TextEdit(Span(default.end, default.end), f', "schema": {schema}')
    line_break = ("\r\n" if "\r\n" in source else "\n") + before
    text = f',\n"schema": {lay_out(schema).rstrip()}'
    return TextEdit(Span(default.end, default.end), text.replace("\n", line_break))

"""The refactoring that writes a json variable's first `schema` from its default value."""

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


def first_schema(source: str, offset: int) -> TextEdit | None:
    """The edit that adds a `schema` to the variable at an offset in a world file.

    It is `None` unless a json variable is there, with a list or an object as its default, and
    with no schema yet.
    """
    variables = root_of(source, "world").get("variables").children
    variable = next((each for each in variables if each.start <= offset <= each.end), None)
    if variable is None or variable.get("type").text != "json":
        return None
    default = variable.get("defaultValue")
    try:
        value = decode_json(source[default.start : default.end])
        if isinstance(value, str):  # a default may be saved as a string of JSON
            value = decode_json(value)
    except Refusal:
        return None
    has_schema = any(each.key == "schema" for each in variable.children)
    if has_schema or not isinstance(value, dict | list):
        return None
    before_key = source[: (default.key_span or default).start].rpartition("\n")[2]
    schema = json.dumps(_infer_schema([value]), ensure_ascii=False)
    after_default = Span(default.end, default.end)
    if before_key.strip():  # the variable is on one line
        return TextEdit(after_default, f', "schema": {schema}')
    line_break = "\r\n" if "\r\n" in source else "\n"
    text = f',\n"schema": {lay_out(schema).rstrip()}'
    return TextEdit(after_default, text.replace("\n", line_break + before_key))


def _infer_schema(values: Sequence[Value]) -> dict[str, Any]:
    """A schema that all of these values fit. It guesses no bound, and closes no object.

    Several objects with a key in common, as the characters of a cast are, get one shape.
    """
    types = list(dict.fromkeys(map(type_of, values)))
    if not types or types == ["null"]:
        return {}
    schema: dict[str, Any] = {"type": types if len(types) > 1 else types[0]}
    if items := [item for each in values if isinstance(each, list) for item in each]:
        schema["items"] = _infer_schema(items)
    members: dict[str, list[Value]] = {}
    for value in values:
        if isinstance(value, dict):
            for key, member in value.items():
                members.setdefault(key, []).append(member)
    all_members = [member for group in members.values() for member in group]
    if len(members) > 1 and _share_a_key(all_members):
        schema["additionalProperties"] = _infer_schema(all_members)
    elif members:
        schema["properties"] = {key: _infer_schema(group) for key, group in members.items()}
    return schema


def _share_a_key(values: Sequence[Value]) -> bool:
    keys = [set(each) if isinstance(each, dict) else set() for each in values]
    return bool(set.intersection(*keys))

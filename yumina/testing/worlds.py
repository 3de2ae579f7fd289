"""Strategies for values, worlds and effects. Effects follow the world's `Language`."""

import json
from typing import Any

from hypothesis import strategies as st

from yumina.language.language import Language
from yumina.reply.nodes import operand_value
from yumina.reply.operations import Operation
from yumina.reply.printer import spell_path
from yumina.reply.staging import pictures_of, stands_for
from yumina.reply.table import ReplyTable
from yumina.reply.tags import NamedSyntax, Tag
from yumina.snippets.snippet import call_with
from yumina.state.declarations import Variable
from yumina.state.effects import Effect, Insert, Move, Write
from yumina.state.paths import Path
from yumina.testing import values
from yumina.testing.scene import is_head
from yumina.testing.snippets import snippet_cases
from yumina.world.world import World

IDS = ("hp", "gold", "mood", "has-key", "bag", "stats", "好感度", "位置", "Enemy HP", "log_2")
WORDS = st.sampled_from(values.WORDS)
NUMBERS = st.one_of(
    st.integers(0, 120),
    st.integers(-(10**6), 10**6),
    st.integers(-9999, 9999).map(lambda hundredths: hundredths / 100).filter(lambda n: n % 1 != 0),
)
STRINGS = (
    WORDS
    | st.text("ab 中\"'“”[]{}<>,:\\\n😀", max_size=8)
    | st.sampled_from(("50", "true", "[hp: +1]", "</think>"))
)
KEYS = st.sampled_from(("a", "rank", "铁匠", "old mill", "0", "1"))
_SCALARS = st.none() | st.booleans() | NUMBERS | STRINGS


def json_values() -> st.SearchStrategy[Any]:
    """A strategy for small JSON values, with the characters that could end a directive early."""
    return st.recursive(
        _SCALARS,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
        max_leaves=5,
    )


_OBJECTS = st.dictionaries(KEYS, json_values(), max_size=3)
_ARRAYS = st.lists(json_values(), max_size=3)
_OPERANDS: dict[str, st.SearchStrategy[Any]] = {
    "NUMBER": NUMBERS,
    "STRING": STRINGS,
    "BOOLEAN": st.booleans(),
    "NULL": st.none(),
    "OBJECT": _OBJECTS,
    "ARRAY": _ARRAYS,
    "TEXT": WORDS,
}
_DEFAULTS = {
    "number": st.integers(0, 100),
    "string": WORDS,
    "boolean": st.booleans(),
    "json": _OBJECTS | _ARRAYS,
}
_TRACKS = [{"id": "rain", "type": "ambient"}, {"id": "Mira"}, {"id": "森林"}]
_BOUNDS = st.sampled_from([{}, {"min": 0}, {"min": 0, "max": 100}])
_RESTRICTIONS: st.SearchStrategy[Any] = st.sampled_from(
    [{}] * 6 + [{"aiAccess": "read"}, {"internal": True}, {"onceTrue": True}]
)


_STATUS = {"match": {"tag": "status"}, "hide": True, "to": [{"kind": "fields"}]}
_PICTURES = [{"id": "dawn", "scene": "At sunrise"}, {"id": "北门 2"}]
_STAGING: st.SearchStrategy[dict[str, Any]] = st.sampled_from(
    [{}, {}, {}, {"replyRules": [_STATUS]}, {"sceneImages": _PICTURES, "backgrounds": _PICTURES}]
)
_OPTIONS = st.sampled_from([{}, {}, {"options": ["rain", "Mira"]}])
_SCALAR_SHAPES: st.SearchStrategy[tuple[dict[str, Any], Any]] = st.sampled_from([
    ({"type": "number", "minimum": 0, "maximum": 100}, 50),
    ({"type": "integer", "minimum": -3, "default": 1}, 2),
    ({"type": "number", "readOnly": True}, 7),
    ({"type": "string"}, "rain"),
    ({"enum": ["rain", "Mira", "森林"], "default": "rain"}, "Mira"),
    ({"type": ["boolean", "null"]}, None),
    ({}, "anything"),
])  # fmt: skip


@st.composite
def _container_shapes(
    draw: st.DrawFn, inner: st.SearchStrategy[tuple[dict[str, Any], Any]]
) -> tuple[dict[str, Any], Any]:
    """A schema of a list or an object, and a value that fits it. `inner` gives the members."""
    schema, value = draw(inner)
    form = draw(st.sampled_from(("list", "alike", "open", "closed")))
    if form == "list":
        items = [value] if draw(st.integers(0, 1)) else []
        return {"type": "array", "items": schema, "maxItems": 2}, items
    if form == "alike":
        return {"type": "object", "additionalProperties": schema}, {draw(KEYS): value}
    members = draw(st.dictionaries(KEYS, inner, min_size=1, max_size=3))
    held = [key for key in members if draw(st.integers(0, 3)) > 0]
    object_schema: dict[str, Any] = {
        "type": "object",
        "properties": {key: each for key, (each, _) in members.items()},
        "required": [key for key in held if draw(st.booleans())],
    }
    if form == "closed":
        object_schema["additionalProperties"] = False
    return object_schema, {key: each for key, (_, each) in members.items() if key in held}


def shaped_values() -> st.SearchStrategy[dict[str, Any]]:
    """A strategy for a json variable's `schema` and a `defaultValue` that fits it.

    Each result is a dict with those two keys, to merge into a variable of a world file.
    """
    shapes = _container_shapes(st.recursive(_SCALAR_SHAPES, _container_shapes, max_leaves=4))
    return shapes.map(lambda shape: {"schema": shape[0], "defaultValue": shape[1]})


@st.composite
def worlds(draw: st.DrawFn, language: Language | None = None) -> World:
    """A strategy for worlds in `language`, with one to six variables of any type.

    Some variables have bounds, a schema, or limits on who may write them. Some worlds have audio
    tracks, pictures or a status block.
    """
    variables = []
    for id in draw(st.lists(st.sampled_from(IDS), min_size=1, max_size=6, unique=True)):
        kind = draw(st.sampled_from(list(_DEFAULTS)))
        bounds = draw(_BOUNDS) if kind == "number" else {}
        variable = {"id": id, "type": kind, "defaultValue": draw(_DEFAULTS[kind]), **bounds}
        if kind == "json" and draw(st.booleans()):
            variable |= draw(shaped_values())
        elif kind == "string":
            variable |= draw(_OPTIONS)
        variables.append(variable | draw(_RESTRICTIONS))
    tracks = _TRACKS if draw(st.booleans()) else []
    data = {"variables": variables, "audioTracks": tracks, **draw(_STAGING)}
    return World.from_json(json.dumps(data), language)


@st.composite
def _paths(draw: st.DrawFn, variables: list[Variable]) -> Path:
    """Mostly paths that exist in a variable's default, and some that do not."""
    variable = draw(st.sampled_from(variables))
    path = [variable.id]
    value = variable.default
    while isinstance(value, dict | list) and value and draw(st.booleans()):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        key, value = draw(st.sampled_from(list(members)))
        path.append(str(key))
    goes_past = variable.type == "json" and draw(st.booleans())
    return (*path, *(draw(st.lists(KEYS, max_size=2)) if goes_past else ()))


@st.composite
def _updates(
    draw: st.DrawFn, operation: Operation, table: ReplyTable, paths: st.SearchStrategy[Path]
) -> Effect:
    """Writes of one operation, with any kind of operand that it takes."""
    kind = draw(st.sampled_from(sorted(operation.kinds)))
    path = draw(paths)
    if kind == "OWN":
        case = draw(snippet_cases(table.operand_snippet(operation, table.syntax)))
        return operation.effect(path, operand_value(case.values))
    if kind == "NOTHING":
        return operation.effect(path)
    value = draw(_OPERANDS[kind])
    return operation.effect(path, value, written=value if kind == "TEXT" else None)


def _form_effects(form: NamedSyntax) -> st.SearchStrategy[Effect]:
    return snippet_cases(form.snippet).map(
        lambda case: call_with(form.build or form.effect, case.values)
    )


def _tag_effects(tag: Tag, world: World) -> st.SearchStrategy[Effect]:
    """The effects of a tag. One of our own tags for pictures names only those of the world."""
    pictures = pictures_of(tag.name, world.schema.staging)
    if pictures and stands_for(world.reply_table, tag.name):
        return st.sampled_from([call_with(tag.effect, [each.id]) for each in pictures])
    return _form_effects(tag)


def effects(world: World, patches: bool = True) -> st.SearchStrategy[Effect]:
    """A strategy for the effects of every operation and tag of the world's language.

    Many suit the world and many do not, so `State.apply` both changes and refuses. `patches` adds
    `Insert` and `Move`, which only a JSON Patch can spell.
    """
    table = world.reply_table
    options: list[st.SearchStrategy[Effect]] = [
        _tag_effects(tag, world) for tag in table.tags if not tag.opens_reply
    ]
    options += [
        _form_effects(each) for each in table.statements if not issubclass(each.effect, Write)
    ]
    if variables := [each for each in world.schema.variables if is_head(each.id, table)]:
        paths = _paths(variables).filter(lambda path: spell_path(path) is not None)
        options += [_updates(operation, table, paths) for operation in table.operations]
        if patches:
            options += [st.builds(Insert, paths, json_values()), st.builds(Move, paths, paths)]
    return st.one_of(options[::-1])  # Hypothesis shrinks toward the first, so writes go there

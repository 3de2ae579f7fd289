"""Reading the variables and audio tracks of a world file."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import attrs

from yumina.files.fields import Fields
from yumina.state.refusals import Refusal
from yumina.state.schema import Schema, Track, Variable, decode_json
from yumina.state.values import FrozenDict, Value, is_number
from yumina.syntax.literals import Number
from yumina.syntax.messages import excerpt, phrase

_Declared = TypeVar("_Declared", Variable, Track)
_VARIABLE_FIELDS = frozenset(
    {"defaultValue", "min", "max", "behaviorRules", "aiAccess", "internal", "enabled", "onceTrue"}
)
_EMPTY: dict[str, Value] = {"number": 0, "string": "", "boolean": False, "json": FrozenDict()}


def read_schema(world: Fields) -> Schema:
    return Schema(
        tuple(_read_each(world, "variables", _read_variable)),
        tuple(_read_each(world, "audioTracks", _read_track)),
    )


def _read_each(
    world: Fields, key: str, read: Callable[[Fields, str], _Declared]
) -> Iterator[_Declared]:
    taken: set[str] = set()
    for fields in world.objects(key):
        id = fields.text("id") if fields.require("id") else ""
        if id.strip() and id in taken:
            fields.fault("id", phrase("the id `{id}` is used twice", id=excerpt(id)))
        taken.add(id)
        yield read(fields, id)


def _read_variable(fields: Fields, id: str) -> Variable:
    fields.require("type")
    fields.warn_misspelt(_VARIABLE_FIELDS)
    kind = fields.choice("type", _EMPTY, "json")
    variable = Variable(
        id=id,
        name=fields.string("name") or id,
        type=kind,
        default=_EMPTY[kind],
        minimum=fields.number("min"),
        maximum=fields.number("max"),
        description=fields.string("description"),
        behavior_rules=fields.string("behaviorRules"),
        ai_access=fields.choice("aiAccess", ("write", "read", "none"), "write"),
        internal=fields.boolean("internal", False),
        enabled=fields.boolean("enabled", True),
        formula=fields.string("formula").strip(),
        once_true=fields.boolean("onceTrue", False),
    )
    low, high = variable.minimum, variable.maximum
    if low is not None and high is not None and low > high:
        fields.fault("min", phrase("`min` is greater than `max`"))
        return variable
    return attrs.evolve(variable, default=_read_default(fields, variable))


def _read_default(fields: Fields, variable: Variable) -> Value:
    given = fields.get("defaultValue")
    if given is None and (variable.type != "json" or "defaultValue" not in fields.data):
        given = variable.default
    try:
        if variable.type == "json" and isinstance(given, str):
            given = decode_json(given)
        default = variable.fit(given, None)
    except Refusal as refusal:
        fields.fault("defaultValue", refusal.message)
        return variable.default
    if variable.type == "json" and isinstance(default, str) and default.lstrip()[:1] in ("[", "{"):
        message = phrase("this looks like JSON but does not parse, so it stays a string")
        fields.fault("defaultValue", message, severity="warning")
    if is_number(fields.get("defaultValue")) and is_number(default) and default != given:
        message = phrase("the default is outside `min` and `max`, so it is {value}", value=default)
        fields.fault("defaultValue", message, severity="warning")
    return default


def _read_track(fields: Fields, id: str) -> Track:
    volume = read_level(fields, "volume")
    return Track(
        id=id,
        name=fields.string("name") or id,
        type=fields.choice("type", ("bgm", "sfx", "ambient"), "bgm"),
        volume=volume,
    )


def read_level(fields: Fields, key: str) -> Number:
    level = fields.number(key)
    if level is not None and not 0 <= level <= 1:
        fields.fault(key, phrase("a volume goes from 0 to 1"))
    return 1 if level is None else level

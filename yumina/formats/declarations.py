"""Reading the variables and audio tracks of a world file."""

from collections.abc import Iterator
from typing import Any

from yumina.files.fields import Fields
from yumina.files.records import read_record
from yumina.state import numbers
from yumina.state.audio import read_level
from yumina.state.declarations import EMPTY, Track, Variable, decode_json
from yumina.state.refusals import Refusal
from yumina.state.values import MISSING, is_number, to_text
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import excerpt, phrase


def _declared(world: Fields, key: str) -> Iterator[tuple[Fields, bool]]:
    """Each object of a list, with whether its id is usable."""
    taken = {""}
    for fields in world.objects(key):
        id = fields.text("id") if fields.require("id") else ""
        if id.strip() and id in taken:
            fields.fault("id", phrase("the id `{id}` is used twice", id=excerpt(id)))
        yield fields, bool(id.strip()) and id not in taken
        taken.add(id)


def read_tracks(world: Fields) -> Iterator[Track]:
    for fields, has_id in _declared(world, "audioTracks"):
        given = {"id": fields.get("id"), "volume": read_level(fields, "volume")}
        track = Track(**read_record(Track, fields, **given))
        yield from [track] * has_id


def read_variables(world: Fields) -> Iterator[Variable]:
    for fields, has_id in _declared(world, "variables"):
        variable = _read_variable(fields, fields.get("id") if has_id else "")
        yield from [variable] * has_id


def _read_variable(fields: Fields, id: str) -> Variable:
    fields.require("type")
    rules = fields.string("behaviorRules") or fields.string("updateHints")
    as_given = {key: fields.get(key) for key in ("activation", "scope")}
    arguments = read_record(Variable, fields, id=id, behavior_rules=rules, **as_given)
    low, high = arguments.get("minimum"), arguments.get("maximum")
    if low is not None and high is not None and low > high:
        fields.fault("min", phrase("`min` is greater than `max`"))
        arguments["minimum"] = None
    try:
        given = _given_default(fields, arguments.get("type", "json"))
        variable = Variable(**arguments, default=given)
    except (Refusal, YuminaError) as error:
        cause = error if isinstance(error, Refusal) else error.diagnostics[0]
        fields.fault("defaultValue", cause.message)
        return Variable(id, type=arguments.get("type", "json"))
    default = variable.default
    if variable.type == "json" and isinstance(default, str) and default.lstrip()[:1] in ("[", "{"):
        message = phrase("this looks like JSON but does not parse, so it stays a string")
        fields.fault("defaultValue", message, severity="warning")
    if is_number(fields.get("defaultValue")) and variable.type == "number" and default != given:
        value = to_text(default)
        message = phrase("the default is outside `min` and `max`, so it is {value}", value=value)
        fields.fault("defaultValue", message, severity="warning")
    return variable


def _given_default(fields: Fields, kind: str) -> Any:
    given = fields.data.get("defaultValue", MISSING)
    if kind == "json":
        return decode_json(given) if isinstance(given, str) else given
    return as_editors_save(given, kind)


def as_editors_save(given: Any, kind: str) -> Any:
    """An editor keeps a value when its type is changed, and saves a blank box as `""`."""
    if kind in ("json", "string"):
        return "" if given is None and kind == "string" else given
    if given is None or (isinstance(given, str) and not given.strip()):
        return EMPTY[kind]
    number = numbers.from_text(given, signed=True) if isinstance(given, str) else given
    if number in (0, 1):
        return bool(number) if kind == "boolean" else int(number)
    return given if number is None else number

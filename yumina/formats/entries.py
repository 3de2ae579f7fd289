"""Reading the entries of a world file, in today's spelling and in older ones."""

from typing import Any

from yumina.files.fields import Fields
from yumina.files.records import read_record
from yumina.formats.declarations import as_editors_save
from yumina.state import numbers
from yumina.state.refusals import Refusal
from yumina.state.schema import Names
from yumina.state.values import Value
from yumina.syntax import codes
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean
from yumina.world.entries import Condition, Entry

# What each word that an older file has as a `position` means, where the entry does not say.
_POSITIONS: dict[str, dict[str, Any]] = {
    "top": {"position": -3},
    "before_char": {"position": -2},
    "character": {"position": -1},
    "after_char": {"position": 0},
    "persona": {"position": 1},
    "bottom": {"position": 2},
    "depth": {"section": "chat-history", "depth": 4},
    "post_history": {"section": "post-history"},
    "greeting": {"role": "greeting"},
}


def read_entry(fields: Fields, names: Names) -> Entry:
    implied, given = _read_position(fields), dict[str, object]()
    if fields.get("section") == "world-info":
        implied, given = implied | {"depth": 4}, {"section": "chat-history"}
    if implied.get("role") == "greeting":
        given["role"] = "greeting"
    if "conditions" in fields.data:
        given["conditions"] = map(_read_condition, fields.objects("conditions"))
    if fields.get("initialVariables"):
        given["initial_variables"] = _read_initial(fields.child("initialVariables"), names)
    return Entry(**implied | read_record(Entry, fields, **given))


def _read_position(fields: Fields) -> dict[str, Any]:
    word = fields.get("position")
    if not isinstance(word, str):
        return {"position": fields.number("position") or 0}
    if (number := numbers.from_text(word, signed=True)) is not None:
        return {"position": number}
    if word and word not in _POSITIONS:
        message = phrase("`{word}` is not a known position, so it counts as 0", word=excerpt(word))
        fields.fault("position", message, severity="warning")
    return _POSITIONS.get(word, {})


def _read_condition(fields: Fields) -> Condition:
    fields.require("variableId")
    fields.require("operator")
    given = {"variable": fields.string("variableId"), "value": fields.get("value")}
    return Condition(**read_record(Condition, fields, **given))


def _read_initial(fields: Fields, names: Names) -> dict[str, Value]:
    """A greeting's values. One that no variable takes gets a warning, and a chat passes it over."""
    values = dict(fields.data)
    for name, value in fields.data.items():
        if (id := names.resolve(name)) is None:
            message = phrase("there is no variable `{name}`", name=excerpt(name))
            span, advice = fields.document.key_span((*fields.path, name)), names.nearest(name)
            fields.fault(
                name,
                message,
                codes.UNKNOWN_VARIABLE,
                "warning",
                span=span,
                help=did_you_mean(advice),
            )
            continue
        variable = names.by_id[id]
        values[name] = as_editors_save(value, variable.type)
        try:
            variable.fit(values[name], variable.default)
        except Refusal as refusal:
            fields.fault(name, refusal.message, refusal.code, "warning")
    return values
